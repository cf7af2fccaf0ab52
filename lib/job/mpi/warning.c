#include "job/mpi/warning.h"

#include "base/hash.h"
#include "job/core/runtime.h"

void call_warn(const char *text) {
    static struct map warned;
    struct guard guard;
    if (!runtime_enter_soon(&guard))
        return;

    if (map_find(&warned, (uintptr_t)text) == MAP_NONE && map_add(&warned, (uintptr_t)text, 0))
        warn_for_rank(NULL, text);

    runtime_leave(&guard);
}
