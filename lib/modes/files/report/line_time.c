#include "modes/files/report/line_time.h"

#include "base/patterns.h"
#include "profile/stacks.h"
#include "profile/user_code.h"

#include <math.h>

/* Samples do not say which line called a function, so all of them are taken off. */
static profile_number own_ns(const struct summary *summary, uint32_t function,
                             const char *location) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    profile_number ns = 0;

    for (uint32_t row = nodes[function].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (stacks_is_function(&nodes[row]))
            ns -= summary_total(summary, row, METRIC_SAMPLED_WORK);
        else if (strcmp(nodes[row].name, location) == 0)
            ns += summary_total(summary, row, METRIC_SAMPLED_WORK);
    }

    return fmaxl(0, ns);
}

static profile_number library_ns(const struct summary *summary, uint32_t line) {
    static const char *const calls[] = {"H5D*", "nc_[pg]?t_var*", NULL};
    const struct profile_node *nodes = summary->profile->nodes.items;
    profile_number ns = 0;

    for (uint32_t row = nodes[line].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling) {
        if (patterns_match(calls, nodes[row].name) || code_is_python_indexing(nodes[row].name))
            ns += summary_total(summary, row, METRIC_SAMPLED_WORK);
    }

    return ns;
}

struct line_time line_time_of(const struct summary *summary, const char *function,
                              const char *location) {
    const struct profile *profile = summary->profile;
    uint32_t table = profile_find_table(profile, TABLE_USER_STACKS);
    struct line_time time = {0};
    if (!code_has_line(location))
        return time;

    for (uint32_t row = table; row != PROFILE_NONE; row = profile_walk(profile, table, row)) {
        const struct profile_node *node = &profile->nodes.items[row];
        if (!stacks_is_function(node) || strcmp(node->name, function) != 0)
            continue;

        uint32_t line = profile_find_node(profile, row, location);
        time.ns += own_ns(summary, row, location);
        if (line != PROFILE_NONE)
            time.library_ns += library_ns(summary, line);
    }

    return time;
}
