/* The text that runtime-report and mpi-report print, in Caliper's layout. Needs libc alone, so the
 * library can link it. */
#pragma once

#include "summary/caliper_table.h"

/* Adds the report of any config that writes text, and nothing for another. */
void caliper_text_write(const struct profile *profile, const struct spec_channel *channel,
                        struct text *text);

struct caliper_tree_options {
    struct caliper_layout layout;
    bool exclusive;     /* Times less the children's too. */
    bool order_by_time; /* Siblings by falling time, not in first-visit order. */

    /* For a mode's config: other columns, in place of the usual times. */
    void (*add_headings)(struct table *table, const struct caliper_layout *layout);
    void (*add_times)(struct table *table, const struct profile *profile, uint32_t node,
                      const struct caliper_layout *layout);
};

void caliper_text_tree(const struct profile *profile, const struct caliper_tree_options *options,
                       struct text *text);
