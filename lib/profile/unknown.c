#include "profile/unknown.h"

#include "base/text.h"
#include "profile/profile.h"

#include <stdlib.h>
#include <string.h>

static void drop_cell(struct profile *profile, uint32_t node, uint32_t metric) {
    struct profile_cell *cell = (struct profile_cell *)profile_find_cell(profile, node, metric);
    if (!cell)
        return;

    struct profile_node *owner = &profile->nodes.items[node];
    free(cell->list);
    owner->cells.count--;
    memmove(cell, cell + 1,
            (size_t)(owner->cells.items + owner->cells.count - cell) * sizeof *cell);
}

/* The metric that `mark` says is unknown, or PROFILE_NONE. */
static uint32_t marked_metric(const struct profile *profile, uint32_t mark) {
    const char *name = profile->metrics.items[mark].name;
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, METRIC_UNKNOWN_SUFFIX) != 0)
        return PROFILE_NONE;

    struct text marked = {0};
    text_add_bytes(&marked, name, (size_t)(suffix - name));
    uint32_t metric = profile_find_metric(profile, text_string(&marked));

    text_free(&marked);
    return metric;
}

void unknown_drop_values(struct profile *profile) {
    for (uint32_t mark = 0; mark < profile->metrics.count; mark++) {
        uint32_t metric = marked_metric(profile, mark);

        for (uint32_t node = 0; metric != PROFILE_NONE && node < profile->nodes.count; node++) {
            if (profile_find_cell(profile, node, mark))
                drop_cell(profile, node, metric);
            profile_compact(profile);
        }
    }
}
