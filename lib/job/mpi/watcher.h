/* Starts and ends the watching of a process and of its threads. See watch.h. */
#pragma once

#include "job/mpi/library.h"
#include "job/mpi/watch_pool.h"

#include <stdalign.h>

struct ranktap_channel;

/* A collective call's arguments, with its site and its communicator's handle. */
struct watch_arguments {
    uint32_t site, handle, type, other;
    uint64_t numbers;
};

/* What a site's latest collective call came to. Most sites repeat their arguments. */
struct watch_memo {
    struct watch_arguments arguments;
    struct watch_communicator *record;
    struct watch_tally *tally;
    uint64_t what, bytes, term;
};

enum { WATCH_MEMOS = 64 };

/* One thread's state. When the thread ends, it passes to the next that starts. */
struct watcher {
    struct watch_thread *record;

    /* Of a collective whose size is WATCH_SIZE_TO_COME. */
    struct watch_communicator *unsized; /* NULL if there is none. */
    MPI_Count unsized_count;
    MPI_Datatype unsized_type;

    alignas(sizeof(struct watch_memo)) struct watch_memo memos[WATCH_MEMOS];
    struct watch_pool flows, tallies;

    struct watched_thread shown;
    struct watcher *next_spare;
};

/* Once on, it stays on. */
extern INTERNAL bool watch_is_on;
/* NULL until the thread's first call. */
extern INTERNAL THREAD_LOCAL struct watcher *watcher;
/* The third kind of lean wrapper; NULL for a function that is not watched. */
extern INTERNAL const any_function entry_watchers[FUNCTION_COUNT];

/* Needs the runtime's lock. */
void watch_notice_channel(const struct ranktap_channel *opened);
/* As MPI_Init returns, and with MPI_THREAD_MULTIPLE as each session begins. */
void watch_begin_job(int thread_level);
/* In MPI_Finalize, once the program can communicate no more. */
void watch_end_job(void);

/* For a general wrapper of a thread that has no watcher, or whose call is not recorded. Returns
 * whether to watch the call. Preserves errno. */
bool watch_admit(enum mpi_function function, bool is_recorded);
/* For a call that cannot be watched after all. Returns false. */
bool watch_admit_none(void);
/* Stands in for MPI_Wtime: a loop of polls that looks at the clock may give up. */
double watch_wtime(void);
