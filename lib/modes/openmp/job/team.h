/* Times the visits of parallel regions, whichever runtime tells us of them.
 *
 * Each thread of a team adds up its own work between two barriers, in a slot of its own. After each
 * barrier the thread that started the team compares the slots, and adds to its journal. So workers
 * take no lock and have no tree. Nothing here changes errno. */
#pragma once

#include "base/clock.h"
#include "job/core/teams.h"
#include "modes/openmp/job/regions.h"
#include "os/cpu.h"

enum { TEAM_THREAD_LIMIT = 4096, TEAM_DEPTH_LIMIT = 8, TEAM_CACHED_REGIONS = 512 };

/* Of a thread's work in one phase, that in waits for locks: see lock_waits.h. */
struct lock_waits {
    uint64_t ticks;
    const void *address; /* Where most of that was, */
    uint64_t lead_ticks; /* by this much. */
};

/* A thread may be one phase ahead of the one that is being compared, but no more. */
struct slot {
    alignas(CACHE_LINE) uint64_t work_ticks[2];
    uint64_t tasks[2];
    bool ran_task[2]; /* While it waited. */
    struct lock_waits locks[2];
};

struct visit {
    struct journal_node *row;
    struct journal_value *alone;
    uint64_t began_ticks, earlier_ticks; /* The second is the team's `finished_ticks` then. */
};

/* What a thread needs in order to start teams. Never freed. */
struct team {
    struct team_start start;
    const struct ranktap_thread *owner;
    struct region *region; /* The innermost that is open. */
    uint32_t threads, depth;
    uint64_t phase_ticks;    /* When the current phase began. */
    uint64_t finished_ticks; /* In all visits that have ended. */
    uint64_t check_ticks;    /* When to look for new libraries again. */

    /* Other threads read these, for the timeline. The first is 0 outside a team. */
    uint64_t together_since_ticks, together_ticks, imbalance_ticks, overhead_ticks;
    uint32_t most_threads;

    /* Only a region with one thread can have others that are timed inside it. */
    struct visit visits[TEAM_DEPTH_LIMIT];
    struct region regions[TEAM_CACHED_REGIONS];
    struct slot slots[TEAM_THREAD_LIMIT];
};

/* How a thread has fared at some of the places that take locks, in this phase. */
struct lock_habit {
    uint8_t short_waits;
    uint8_t skipped, to_skip; /* The gap between two timed waits, and what is left of it. */
};

enum { TEAM_LOCK_HABITS = 8 };

/* The calling thread's part in all this. */
struct team_self {
    struct team *own;
    struct team *team; /* That it last joined, or NULL. */
    struct slot *slot;
    uint64_t since_ticks; /* It has worked since then; 0 while it waits, and outside a team. */
    uint64_t work_ticks;  /* In this phase, before that. */
    uint64_t tasks;       /* Those that it has run since it last paused. */
    uint32_t phase;
    uint32_t untimed; /* Open regions that are not timed. What is inside them is plain work. */
    struct lock_habit locks[TEAM_LOCK_HABITS];
    bool hears_from_ompt;
    bool is_in_wrapper; /* A wrapper is starting a region that OMPT must not count again. */
};

extern INTERNAL THREAD_LOCAL struct team_self team_self;
/* How many channels that have the mode are started. */
extern INTERNAL uint32_t team_channels;
/* A slot is left as it is while its thread's work is this near to what it says. */
enum { TEAM_TOLERANCE_NS = 100 };
extern INTERNAL uint64_t team_tolerance_ticks;

/* Whether the thread runs the program's code directly inside a region that libgomp's wrappers time.
 * LLVM's runtime has those functions too, but in a region that OMPT
 * told us of, it also tells of the waits and tasks. */
HOT_INLINE bool team_works_for_gomp(void) {
    return team_self.since_ticks && !team_self.untimed && !team_self.hears_from_ompt;
}

HOT_INLINE void team_resume(void) {
    team_self.since_ticks = clock_ticks();
    SHARED_STORE(team_member.is_idle, false);
}

HOT_INLINE void team_pause(void) {
    team_self.work_ticks += clock_ticks() - team_self.since_ticks;
    team_self.since_ticks = 0;
    SHARED_STORE(team_member.is_idle, true);

    /* Writing the slot moves it between two caches, twice. That takes longer than the tolerance. */
    uint64_t *stored = &team_self.slot->work_ticks[team_self.phase % 2];
    uint64_t tolerance = SHARED_LOAD(team_tolerance_ticks);
    if (team_self.work_ticks - SHARED_LOAD(*stored) + tolerance > 2 * tolerance)
        SHARED_STORE(*stored, team_self.work_ticks);

    if (UNLIKELY(team_self.tasks)) {
        uint64_t *tasks = &team_self.slot->tasks[team_self.phase % 2];
        SHARED_STORE(*tasks, SHARED_LOAD(*tasks) + team_self.tasks);
        team_self.tasks = 0;
    }
}

/* For a task that the thread takes up while it waits. */
HOT_INLINE void team_resume_for_task(void) {
    SHARED_STORE(team_self.slot->ran_task[team_self.phase % 2], true);
    team_resume();
}

/* The call with which the program starts a region. */
struct program_call {
    void *const
        *frame;        /* Holds the caller's frame pointer, and then the return address; or NULL. */
    const void *stack; /* The caller's stack pointer. */
};

/* For the function that the program has called. */
#define PROGRAM_CALL() ((struct program_call){__builtin_frame_address(0), __builtin_dwarf_cfa()})

/* Tells the sampler where the stacks of the team's workers go on. */
HOT_INLINE void team_set_start(struct team *team, struct program_call call) {
    if (!call.frame) {
        SHARED_STORE(team->start.instruction, 0);
        return;
    }

    SHARED_STORE(team->start.instruction, cpu_plain_address((uintptr_t)call.frame[1]));
    SHARED_STORE(team->start.frame_pointer, (uintptr_t)call.frame[0]);
    SHARED_STORE(team->start.stack_pointer, (uintptr_t)call.stack);
}

/* For each thread of a team of several, as it begins the region's body. Only thread 0's
 * `threads` is read. */
void team_join(struct team *team, uint32_t number, uint32_t threads);
/* After a barrier that the thread paused for. `address` is where the barrier's call returns to. */
void team_pass_barrier(const void *address);

/* Returns NULL if the region is not timed. Call team_end either way. `site` may be NULL. */
struct region *team_begin(const struct site *site);
void team_end(void);

/* For the timeline: the lead thread's totals, in wall time. */
uint64_t team_together_ticks(void);
uint64_t team_imbalance_ticks(void);
uint64_t team_overhead_ticks(void);
