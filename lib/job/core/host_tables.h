/* The host's `table`: keeps a mode's description of a table for the reports. */
#pragma once

#include <ranktap/table.h>

struct ranktap_channel;

/* Also has the channel keep the table's rows, as `show` with RANKTAP_IN_TABLE does. It copies what
 * it needs. A faulty description earns a warning, and the table is shown as if it had none. */
void host_declare_table(struct ranktap_channel *channel, const struct ranktap_table *table);
