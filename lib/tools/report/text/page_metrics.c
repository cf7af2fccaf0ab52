/* The values of --metric that belong to the run, and so have no row in the tree. */
#include "tools/report/text/page.h"

#include "summary/extras.h"
#include "table/units.h"

#include <math.h>

static bool is_in_tree(const struct summary *summary, uint32_t metric) {
    const struct profile *profile = summary->profile;
    for (uint32_t node = profile_walk(profile, PROFILE_ROOT, PROFILE_ROOT); node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        if (profile_find_cell(profile, node, metric))
            return true;
    }

    return false;
}

void page_add_run_metrics(struct page *page, const struct summary *summary) {
    const struct profile *profile = summary->profile;
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, "Metric, at the top level");
    table_column(&table, TABLE_RIGHT, "Value");
    table_column(&table, TABLE_RIGHT, "Max");

    for (uint32_t i = 0; i < page->options->metrics.count; i++) {
        const char *name = page->options->metrics.items[i];
        struct extra extra = extra_find(profile, name);
        profile_number value = extra_value(summary, PROFILE_ROOT, extra);
        if (isnan(value) || (summary_has_regions(summary) && is_in_tree(summary, extra.metric)))
            continue;

        const char *unit =
            extra.column ? extra.column->unit : profile->metrics.items[extra.metric].unit;
        text_add_printable(table_cell(&table), name);
        units_add_amount(table_cell(&table), value, unit);
        units_add_amount(table_cell(&table), extra_max(summary, PROFILE_ROOT, extra), unit);
    }

    page_add_table(page, &table);
}
