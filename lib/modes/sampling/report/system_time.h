/* The sampled time in library calls of one use, such as sleeping or allocating. */
#pragma once

#include "modes/sampling/report/blame.h"
#include "profile/system_calls.h"

/* The calls of one use. */
struct system_time {
    struct blame costliest; /* The user's line that has most of it, and the call made there. */
    profile_number ns;      /* In all places, by the measure. */
};

/* Beneath the row `top`. */
struct system_time find_system_time(const struct measure *measure, uint32_t top,
                                    enum system_use use);

/* The same blame, or that of the caller if its function only passes allocations on. */
struct blame system_blame_past_wrapper(const struct measure *measure, struct blame blame);

/* The time of the lines that make such calls, outside any call, and at most half of the calls'. */
profile_number system_time_of_lines(const struct measure *measure, uint32_t top,
                                    enum system_use use);

/* The average rank's time in such calls, on its main thread and outside parallel regions. */
profile_number system_main_thread_ns(const struct summary *summary, enum system_use use);

/* Something that all ranks do besides their work, and that the program could avoid. */
struct side_work {
    const struct finding_kind *kind;
    enum system_use use;
    const char *name, *advice;
    /* One rank does it while another waits for the result, so the time in MPI shrinks as the work
     * does, though by no more than the side work itself takes. */
    bool causes_waits;
    /* Threads sleep in it, and only the main thread is sampled while it sleeps. So that thread's
     * own share counts, if it is more. */
    bool blocks_threads;
    /* It leaves objects that its lines then have to free, in time that is their own. */
    bool leaves_garbage;
    double needed_share; /* Of its time, what no change would save. */
};

/* Avoiding side work is taken to leave a tenth of its time. */
#define AVOIDING_SAVES 0.9

/* Adds a finding if the side work takes much of the run. */
void blame_side_work(struct diagnosis *diagnosis, const struct side_work *side_work);
