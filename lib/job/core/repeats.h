/* Tells a loop that makes progress from one that repeats itself. A thread's *state* is its
 * registers and the top of its stack. Work keeps leading to new states, if only by a counter or the
 * time. */
#pragma once

#include "os/unwind.h"

#include <sys/types.h>

/* The counts only rise. */
struct repeats {
    uint64_t stall; /* Stands for the stall that is being studied; 0 if samples are not wanted. */
    uint32_t looks, new_states;
    uint32_t new_waits; /* Those looks that found the lead thread waiting. */
    uint32_t
        long_sleeps; /* Samples that found the lead thread in a wait that will end by itself. */
};

extern INTERNAL struct repeats repeats;

/* For a sample of one of the program's threads outside MPI. Safe in a signal handler; may change
 * errno. */
void repeats_note_running(const struct unwind *walk);
/* For a sample of the lead thread, by another, when it waits after using `cpu_ns` in all. */
void repeats_note_waiting(const struct unwind *walk, pid_t id, uint64_t cpu_ns);

/* A hash of the state in which the program made the call whose wrapper has that frame. Preserves
 * errno. */
uint64_t repeats_state_of_caller(const void *wrapper_stack);
