#include "tools/report/mode.h"

#include "mode_list.h"

#include <string.h>

#define DECLARE(name) extern const struct report_mode name##_report;
#define ADDRESS(name) &name##_report,

EACH_REPORT_MODE(DECLARE)

static int compare_modes(const void *left_item, const void *right_item) {
    const struct report_mode *left = *(const struct report_mode *const *)left_item;
    const struct report_mode *right = *(const struct report_mode *const *)right_item;
    if (left->order != right->order)
        return COMPARE(left->order, right->order);
    return strcmp(left->name, right->name);
}

const struct report_mode *const *report_modes(void) {
    static const struct report_mode *modes[] = {EACH_REPORT_MODE(ADDRESS) NULL};
    static bool sorted;

    if (!sorted)
        array_sort(modes, COUNT_OF(modes) - 1, sizeof(const struct report_mode *), compare_modes);
    sorted = true;
    return modes;
}

static bool is_listed(const char *const *list, const char *name) {
    for (; list && *list; list++) {
        if (strcmp(*list, name) == 0)
            return true;
    }

    return false;
}

bool modes_show_table(const char *stored_name) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if (is_listed((*mode)->stored_tables, stored_name))
            return true;
    }

    return false;
}

bool modes_show_fact(const char *name) {
    if (has_prefix(name, FACT_LEFT_OUT_PREFIX))
        return true; /* The note on the findings has these. */

    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if (is_listed((*mode)->facts, name))
            return true;
    }

    return false;
}

bool modes_show_metric(const char *name) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        for (const char *const *prefix = (*mode)->metric_prefixes; prefix && *prefix; prefix++) {
            if (has_prefix(name, *prefix))
                return true;
        }
    }

    return false;
}

bool modes_hide_metric(const char *name) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if ((*mode)->private_metric_prefix && has_prefix(name, (*mode)->private_metric_prefix))
            return true;
    }

    return false;
}

bool report_has_key_for(const char *metric) {
    if (summary_covers(metric))
        return true;

    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if (is_listed((*mode)->keyed_metrics, metric))
            return true;
    }

    return false;
}

bool modes_is_library_call(const struct profile_node *node) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        const char *attribute = (*mode)->library_attribute;
        if (attribute && strcmp(attribute, node->attribute) == 0)
            return true;
    }

    return false;
}

bool modes_is_library_setup(const struct profile_node *node) {
    for (const struct report_mode *const *mode = report_modes(); *mode; mode++) {
        if (is_listed((*mode)->library_setup_calls, node->name))
            return true;
    }

    return false;
}

bool report_table_write(struct sheet *sheet, const struct report_table *table,
                        const struct summary *summary, const struct render_options *options) {
    table->fill(sheet, &(struct table_request){table, summary, options});
    return sheet_finish(sheet);
}
