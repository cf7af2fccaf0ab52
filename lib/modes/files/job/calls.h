/* The steps of the wrappers: which calls count, and which file each descriptor is.
 * All of these preserve errno, and hold nothing while the real function runs. */
#pragma once

#include "base/clock.h"
#include "modes/files/job/record.h"

#include <sys/types.h>

struct file_call {
    uintptr_t floor;      /* The end of the wrapper's frame. */
    uint64_t start_ticks; /* 0 if the call does not count. */
    enum interface interface;
    struct known_file file;
};

/* Calls count while `change` has summed to more than 0. Needs the runtime's lock. */
void calls_change_recorders(int change);
bool calls_are_recorded(void);

/* Set on a thread whose calls are all MPI's own. */
extern INTERNAL THREAD_LOCAL bool calls_are_mpis_own;

void call_begin_on(struct file_call *call, int descriptor, enum interface interface,
                   uintptr_t floor);
/* Forgets the descriptor too, since a thread that is cancelled in the call never returns. */
void call_begin_close(struct file_call *call, int descriptor, enum interface interface,
                      uintptr_t floor);
/* `written` is the data of a write that has it in one piece, or NULL. */
void call_end_transfer(struct file_call *call, int descriptor, enum operation kind, ssize_t result,
                       const void *written);
void call_end_on(struct file_call *call, enum operation kind);

/* For a call whose file is known only once it has succeeded. */
void call_begin_unnamed(struct file_call *call, enum interface interface, uintptr_t floor);
/* `folder` is as for openat. `descriptor` is -1 if the call failed, and its `path` may be NULL. */
void call_end_open(struct file_call *call, int descriptor, int folder, const char *path);
void call_end_at_path(struct file_call *call, enum operation kind, int folder, const char *path);

/* For a call that reads one descriptor and writes another. Each gets half of the time. */
void call_end_copy(struct file_call *reading, struct file_call *writing, ssize_t result);

/* The descriptors may be other files from now on. */
void calls_forget(int descriptor);
void calls_forget_range(unsigned first, unsigned last);

/* Counts what stdio has accepted and not yet written. Needs the runtime's lock. */
void calls_count_unwritten(void);
