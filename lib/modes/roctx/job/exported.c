/* Stands in front of ROCTx. Every call goes on to it, so AMD's own tools see what they did. A
 * program that merely looks for these functions finds them even without ROCTx, so they also work
 * alone, and roctxMarkA completes the set. */
#include "job/process/forwarding.h"
#include "modes/roctx/job/roctx.h"

EXPORT int roctxRangePushA(const char *name);
EXPORT int roctxRangePop(void);
EXPORT uint64_t roctxRangeStartA(const char *name);
EXPORT void roctxRangeStop(uint64_t id);
EXPORT void roctxMarkA(const char *name);

static struct phase_kind ranges = {.attribute = "roctx.range"};

/* Keeps ROCTx's small numbers apart from other frameworks'. */
static uint64_t span_id(uint64_t id) { return id ^ UINT64_C(1) << 63; }

int roctxRangePushA(const char *name) {
    static struct forwarding function = {.name = "roctxRangePushA"};
    __typeof__(&roctxRangePushA) real = FORWARDING_TARGET(function);
    int depth = real ? real(name) : 0;

    if (phases_are_wanted(&roctx_source))
        phases_begin(phase_named(&ranges, name), (uintptr_t)&ranges);
    return depth;
}

int roctxRangePop(void) {
    static struct forwarding function = {.name = "roctxRangePop"};
    __typeof__(&roctxRangePop) real = FORWARDING_TARGET(function);

    phases_end_in((uintptr_t)&ranges);
    return real ? real() : 0;
}

uint64_t roctxRangeStartA(const char *name) {
    static struct forwarding function = {.name = "roctxRangeStartA"};
    static uint64_t latest_id;
    __typeof__(&roctxRangeStartA) real = FORWARDING_TARGET(function);
    uint64_t id = real ? real(name) : __atomic_add_fetch(&latest_id, 1, __ATOMIC_RELAXED);

    if (phases_are_wanted(&roctx_source))
        phases_begin_span(phase_named(&ranges, name), span_id(id));
    return id;
}

void roctxRangeStop(uint64_t id) {
    static struct forwarding function = {.name = "roctxRangeStop"};
    __typeof__(&roctxRangeStop) real = FORWARDING_TARGET(function);

    phases_end_span(span_id(id));
    if (real)
        real(id);
}

void roctxMarkA(const char *name) {
    static struct forwarding function = {.name = "roctxMarkA"};
    __typeof__(&roctxMarkA) real = FORWARDING_TARGET(function);
    if (real)
        real(name);
}
