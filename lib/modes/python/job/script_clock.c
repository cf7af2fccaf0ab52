#include "modes/python/job/script_clock.h"

#include "base/clock.h"
#include "job/core/repeats.h"
#include "modes/python/job/interpreter.h"
#include "os/divert.h"
#include "os/loaded.h"

#include <string.h>

typedef int clock_function(clockid_t clock, struct timespec *time);

static clock_function *original;
static uint64_t own_reads;

/* `time.sleep` reads the clock too, but only once, so its reads come at an even pace. One that
 * follows another far sooner is the script's. */
static void note_read(void) {
    enum { SOONER_FACTOR = 8 };
    static uint64_t last_ticks, last_gap;

    uint64_t ticks = clock_ticks(), gap = ticks - SHARED_LOAD(last_ticks);
    if (gap < SHARED_LOAD(last_gap) / SOONER_FACTOR)
        SHARED_STORE(own_reads, SHARED_LOAD(own_reads) + 1);

    SHARED_STORE(last_ticks, ticks);
    SHARED_STORE(last_gap, gap);
}

static int relay(clockid_t clock, struct timespec *time) {
    if (SHARED_LOAD(repeats.stall))
        note_read();
    return ACQUIRE(original)(clock, time);
}

/* Until its first call, an import leads into the interpreter itself, and is left alone. */
static bool insert_relay(const struct dl_phdr_info *interpreter, const char *name, void **slot,
                         const void *unused) {
    (void)unused;
    if (strcmp(name, "clock_gettime") != 0 || loaded_segment(interpreter, PT_LOAD, *slot))
        return false;

    PUBLISH(original, (clock_function *)*slot);
    divert_word(interpreter, (uintptr_t *)slot, (uintptr_t)relay);
    return true;
}

void script_clock_watch(void) {
    struct dl_phdr_info interpreter;
    if (!original && python_is_loaded() &&
        loaded_find_holder((const void *)python.loop_address, &interpreter) &&
        !loaded_segment(&interpreter, PT_LOAD, &original)) /* Or it is ranktap's import too. */
        loaded_visit_undefined(&interpreter, insert_relay, NULL);
}

uint64_t script_clock_reads(void) { return SHARED_LOAD(own_reads); }
