#include "modes/hangs/job/signs.h"

#include "base/clock.h"
#include "job/core/repeats.h"
#include "job/core/scripts.h"
#include "modes/hangs/job/clock_reads.h"

enum { WINDOW_NS = NS_PER_SECOND, LOOKS_PER_NEW_STATE = 8 };

/* The samples are judged a window at a time. */
static struct {
    uint64_t end_ns; /* In the stall. */
    struct repeats start;
    bool has_changed; /* At this tick. */
} window;

static bool some_thread_loops(void) {
    bool loops = SHARED_LOAD(repeats.new_waits) > window.start.new_waits + 1;
    for (const struct watched_thread *at = ACQUIRE(watched.newest_thread); at; at = at->older)
        loops |= at->record->stall.polling_ns > 0;
    return loops;
}

void signs_tick(uint64_t progress, uint64_t still_ns) {
    SHARED_STORE(repeats.stall, still_ns ? progress + 1 : 0);
    if (ACQUIRE(watched.process))
        watched.process->has_clock = clock_reads_may_matter(still_ns, some_thread_loops());

    window.has_changed = false;
    if (!still_ns)
        window.end_ns = 0;
    if (still_ns < window.end_ns + WINDOW_NS)
        return;

    struct repeats now = {.looks = SHARED_LOAD(repeats.looks),
                          .new_states = SHARED_LOAD(repeats.new_states),
                          .new_waits = SHARED_LOAD(repeats.new_waits),
                          .long_sleeps = SHARED_LOAD(repeats.long_sleeps)};
    uint32_t looks = now.looks - window.start.looks;
    uint32_t new_states = now.new_states - window.start.new_states;
    bool sleeps_long = now.long_sleeps != window.start.long_sleeps;

    /* What a loop reads from a clock is often gone again by the time that it sleeps. */
    bool may_await_time = now.new_waits != window.start.new_waits && watched.process->has_clock &&
                          !ACQUIRE(script_reader);

    /* In the first window, every state is new. */
    window.has_changed = window.end_ns && (new_states * LOOKS_PER_NEW_STATE > looks ||
                                           sleeps_long || may_await_time);
    window.start = now;
    window.end_ns = still_ns;
}

/* A loop may poll in several places, each with a state of its own. An interpreter's state is on
 * its heap. */
static bool polls_have_changed(struct watched_thread *seen) {
    uint64_t state = SHARED_LOAD(seen->record->poll_state);
    if (state == WATCH_STATE_WANTED || ACQUIRE(script_reader))
        return false;

    SHARED_STORE(seen->record->poll_state, WATCH_STATE_WANTED);
    for (size_t i = 0; i < COUNT_OF(seen->poll_states); i++) {
        if (seen->poll_states[i] == state)
            return false;
    }

    seen->poll_states[seen->poll_state_count++ % COUNT_OF(seen->poll_states)] = state;
    return true;
}

bool signs_show_change(struct watched_thread *seen) {
    if (SHARED_LOAD(seen->record->clocks) != seen->seen_clocks)
        return true;
    return seen->record->stall.polling_ns ? polls_have_changed(seen) : window.has_changed;
}
