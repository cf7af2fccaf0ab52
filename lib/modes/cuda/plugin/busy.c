#include "modes/cuda/plugin/busy.h"

#include <string.h>

uint64_t busy_add(struct busy *busy, uint64_t start, uint64_t end) {
    struct stretch *stretches = busy->stretches, joined = {start, end};

    /* When there is no room, the older half is forgotten. */
    if (busy->count == BUSY_STRETCHES) {
        busy->count /= 2;
        memmove(stretches, stretches + busy->count, busy->count * sizeof *stretches);
    }

    /* The stretches from `first` to just before `after` touch the new work, and join it. */
    uint32_t after = busy->count;
    while (after && stretches[after - 1].start > end)
        after--;

    uint32_t first = after;
    uint64_t counted = 0;
    for (; first && stretches[first - 1].end >= start; first--) {
        const struct stretch *touched = &stretches[first - 1];
        counted += touched->end - touched->start;
        if (touched->start < joined.start)
            joined.start = touched->start;
        if (touched->end > joined.end)
            joined.end = touched->end;
    }

    memmove(stretches + first + 1, stretches + after, (busy->count - after) * sizeof *stretches);
    stretches[first] = joined;
    busy->count = first + 1 + busy->count - after;
    return joined.end - joined.start - counted;
}
