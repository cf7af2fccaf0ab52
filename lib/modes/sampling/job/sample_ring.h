/* One thread's samples, on their way from its signal handler to the journal. */
#pragma once

#include "job/core/teams.h"
#include "os/unwind.h"

#include <ranktap/mode.h>

enum { RING_WORDS = 1 << 15, RING_DEPTH_LIMIT = 128 };

struct sample_ring {
    uint64_t written, taken; /* Words so far. The handler raises one and the reader the other. */
    uint64_t origin;  /* The count at words[0]. An empty ring restarts there, to touch few pages. */
    uint64_t lost_ns; /* Of samples that found the ring full. */
    uint64_t paused_until_ticks; /* Until then, signals take no sample. */
    uint64_t carried_ns; /* Of samples that were skipped; the next one stands for them too. */
    bool has_stack;      /* The thread that has the ring now has added a sample to it. */
    bool latest_waits;   /* That sample found the thread waiting. */
    struct journal_frame *latest; /* The reader's: where it counted the last sample. */
    bool in_use; /* By the thread's handler, or by the watcher on the thread's behalf. */

    /* Places seen before. Reading the tables again would be most of the cost of a sample. */
    struct known_place {
        uintptr_t address;
        uint64_t code;
        struct frame_layout layout;
    } known[256];
    uint64_t words[RING_WORDS];
};

/* A thread whose stack is about to be walked. */
struct sample_source {
    struct unwind walk;
    const struct ranktap_thread *thread; /* NULL if it has never recorded. */
    /* For a thread that waits, the CPU time that it had used then; else 0. If it has used more
     * after the walk, its stack may have changed, and the sample is refused. */
    uint64_t waiting_cpu_ns;
    struct team_member member;
    uintptr_t busy_frame; /* See busy.h; 0 if that is not known. */
};

/* Takes no lock and allocates nothing. Fills in the sample's time, stack and in_mpi. Returns false,
 * having done nothing, if another call is adding to the ring or a waiting thread has woken. */
bool ring_add_sample(struct sample_ring *ring, struct sample_source *source,
                     struct ranktap_sample sample);
/* For time that no further sample will stand for. It goes to the thread's latest stack, or without
 * one to "(unsampled)". Returns false if another call is adding to the ring. */
bool ring_add_rest(struct sample_ring *ring, const struct ranktap_thread *thread,
                   struct ranktap_sample sample);
/* Gives the time to the latest stack if that is a wait's, and returns whether it did. */
bool ring_extend_wait(struct sample_ring *ring, const struct ranktap_thread *thread,
                      struct ranktap_sample sample);
/* The samples so far say nothing of the time that is to come. */
void ring_forget_stack(struct sample_ring *ring);
/* Counts the samples in the journal, and passes each to `visit`. Only one thread at a time may
 * drain, even different rings. */
void ring_drain(struct sample_ring *ring, void (*visit)(const struct ranktap_sample *sample));
/* After all rings. `wait_count` is what next_wait_count was before the first. */
void ring_finish_draining(uint32_t wait_count);
