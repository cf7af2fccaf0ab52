#include "job/core/host_tables.h"

#include "job/core/runtime.h"
#include "table/declaration.h"

static void store(struct ranktap_channel *channel, const struct ranktap_table *table) {
    struct text name = {0}, value = {0};
    text_printf(&name, DECLARATION_FACT_PREFIX "%s", table->name);
    declaration_write(&value, table);

    if (!name.failed && !value.failed)
        runtime_note(channel, "fact", text_string(&name), text_string(&value), NULL);

    text_free(&name);
    text_free(&value);
}

void host_declare_table(struct ranktap_channel *channel, const struct ranktap_table *table) {
    const char *name = table->name ? table->name : "";
    runtime_note(channel, "view", "in_table", name, NULL);

    struct error fault, warning;
    if (declaration_check(table, &fault)) {
        store(channel, table);
        return;
    }

    error_format(&warning, "the description of table '%.200s' is ignored: %.500s", name,
                 fault.text);
    warn_for_job(channel, warning.text);
}
