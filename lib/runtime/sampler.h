/* Call-stack sampling. Each thread has a timer, whose signal writes the stack into that thread's
 * ring; a helper thread empties the rings into the journal. */
#pragma once

#include "base/compiler.h"

#include <ranktap/mode.h>
#include <signal.h>

/* Ignored by default, so one that arrives after exec or a reset of handlers cannot kill. */
#define SAMPLER_SIGNAL SIGURG

/* These four need the runtime's lock. */
void sampler_notice_channel(struct ranktap_channel *channel);
/* Runs the timers exactly while a channel that samples is started. */
void sampler_update(void);
/* The host's take_samples. */
void sampler_add_listener(struct ranktap_channel *channel,
                          void (*take)(void *state, const struct ranktap_sample *sample));
/* Brings the journal up to date. */
void sampler_drain(void);

/* While this is set, the thread's samples are dropped. */
extern INTERNAL THREAD_LOCAL volatile sig_atomic_t sampler_is_muted;

/* For the wrappers of libc, which only the shared library has. */
extern INTERNAL bool sampler_running;
/* Frames that end at or below this address are left out of this thread's samples. */
extern INTERNAL THREAD_LOCAL uintptr_t sampler_floor;
/* Whether a thread that this one creates now would be MPI's own. */
bool sampler_creates_for_mpi(void);
void sampler_thread_began(bool belongs_to_mpi);
/* Whether the program's calls reach those wrappers. */
__attribute__((weak, visibility("hidden"))) bool libc_wrappers_in_force(void);
