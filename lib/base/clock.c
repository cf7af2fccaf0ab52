#include "base/clock.h"

#include "base/file.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

__extension__ typedef unsigned __int128 wide;

bool clock_uses_counter;

static bool counter_is_stable(void) {
    /* The kernel compares the cores' counters, and lists the source only while they agree. */
    struct text sources = {0};
    struct error ignored;
    bool listed = file_read("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                            4096, &sources, &ignored) &&
                  (strstr(text_string(&sources), "tsc ") ||
                   strstr(text_string(&sources), "arch_sys_counter"));

    text_free(&sources);
    return listed;
}

void clock_choose(void) {
    const char *choice = getenv("RANKTAP_CLOCK");
    clock_uses_counter = !(choice && strcasecmp(choice, "monotonic") == 0) && counter_is_stable();
}

static uint64_t read_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic_ns(void) { return read_ns(CLOCK_MONOTONIC); }

uint64_t clock_wall_ns(void) { return read_ns(CLOCK_REALTIME); }

struct clock_mark clock_mark(void) {
    struct clock_mark best = {0};
    uint64_t narrowest = UINT64_MAX;

    /* An interruption between the two clocks would skew every time; keep the tightest try. */
    for (int attempt = 0; attempt < 4; attempt++) {
        uint64_t before = clock_ticks();
        uint64_t ns = clock_monotonic_ns();
        uint64_t width = clock_ticks() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct clock_mark){clock_uses_counter ? before + width / 2 : ns, ns};
        }
    }

    return best;
}

uint64_t clock_rate(struct clock_mark earlier, struct clock_mark later) {
    if (later.ticks <= earlier.ticks)
        return UINT64_C(1) << 32;
    return (uint64_t)(((wide)(later.ns - earlier.ns) << 32) / (later.ticks - earlier.ticks));
}

uint64_t clock_ticks_to_ns(uint64_t ticks, uint64_t rate) {
    return (uint64_t)((wide)ticks * rate >> 32);
}

uint64_t clock_time_pairs(void) {
    enum { TRIES = 4 };
    uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        uint64_t start = clock_ticks(), end = start;
        for (int i = 0; i < 2 * CLOCK_TIMED_PAIRS; i++)
            end = clock_ticks();
        least = end - start < least ? end - start : least;
    }

    return least;
}

uint64_t clock_pair_ns(uint64_t rate) {
    return (clock_ticks_to_ns(clock_time_pairs(), rate) + CLOCK_TIMED_PAIRS / 2) /
           CLOCK_TIMED_PAIRS;
}

struct timespec clock_wall_deadline(unsigned ms) {
    uint64_t due_ns = clock_wall_ns() + ms * (NS_PER_SECOND / 1000);
    return (struct timespec){(time_t)(due_ns / NS_PER_SECOND), (long)(due_ns % NS_PER_SECOND)};
}
