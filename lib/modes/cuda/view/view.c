/* What the CUDA options add to the cost that a rank's profile states. */
#include "journal/view_mode.h"
#include "modes/cuda/names.h"
#include "modes/cuda/prices.h"

#include <string.h>

static uint64_t value_at(const struct profile *profile, uint32_t node, uint32_t metric) {
    const struct profile_cell *cell = profile_find_cell(profile, node, metric);
    return cell ? (uint64_t)cell->sum : 0;
}

static void add_own_cost(struct view_context *view) {
    struct profile *profile = view->profile;
    uint32_t calls = profile_find_metric(profile, METRIC_CALLS);
    uint64_t ns = CUDA_PRICE_OF_WORK_NS *
                  value_at(profile, PROFILE_ROOT, profile_find_metric(profile, GPU_WORK_CALLS));

    for (uint32_t node = PROFILE_ROOT; node != PROFILE_NONE;
         node = profile_walk(profile, PROFILE_ROOT, node)) {
        if (strcmp(profile->nodes.items[node].attribute, GPU_RUNTIME_CALL) == 0)
            ns += CUDA_PRICE_OF_CALL_NS * value_at(profile, node, calls);
    }

    view->priced_ns += ns;
}

const struct view_mode cuda_view = {.complete_tables = add_own_cost};
