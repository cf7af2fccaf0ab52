/* What the sampler needs to know of a thread in a team. A mode that follows parallel regions keeps
 * it up to date. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Never freed, so that any thread may read it at any time. */
struct team_start {
    /* The registers of the frame that started the region; `instruction` is 0 if they are not known.
     * That frame and its callers cannot change while any thread of the team is at work. */
    uintptr_t instruction, stack_pointer, frame_pointer;
    pid_t thread;
    uint64_t sampled_mpi_ns; /* The sampler adds what it sees of the team in MPI calls. Atomic. */
};

struct team_member {
    struct team_start *team; /* NULL outside a team. */
    bool is_worker;          /* Another thread started the team. */
    bool is_idle;            /* It waits for the team's other threads. */
};

extern INTERNAL THREAD_LOCAL struct team_member team_member;

/* A copy of one that its own thread may be changing. */
static inline struct team_member team_member_read(const struct team_member *member) {
    return (struct team_member){SHARED_LOAD(member->team), SHARED_LOAD(member->is_worker),
                                SHARED_LOAD(member->is_idle)};
}
