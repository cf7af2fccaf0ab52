/* One process's part of a trace. */
#pragma once

#include "modes/trace/plugin/definitions.h"

#include <pthread.h>

/* Never freed, since idle threads keep their streams. */
struct recording {
    struct tracer_settings settings;
    struct clocks clocks;
    uint64_t queued_before_ns; /* Time spent waiting for a CPU before the recording began. */
    uint64_t chunk_bytes;      /* Of all locations. Atomic. */

    pthread_mutex_t lock; /* Guards the rest. A stream's lock comes first. */
    struct text asked;    /* The folder that the user named; empty until the rank is known. */
    struct text folder;   /* The one that was taken. */
    bool taken;           /* Taking a folder has been tried, whether or not it worked. */
    bool made_folder, begun, ended, finished;
    bool meets_late;   /* The ranks meet only at the end, and some may have begun to write. */
    bool wrote_apart;  /* The ranks finished without meeting. */
    int folder_number; /* See folder_take. */
    uint32_t rank, size;
    uint32_t location_count; /* Not counting the main thread's. */
    struct definitions definitions;
    struct stream *streams, *lead;
    struct tracks *tracks;
    struct error trouble;            /* Why there is no folder. */
    const char *cut_short;           /* Why a location ended early, or NULL. */
    const char *missing;             /* What else is missing, or NULL. These two need no lock. */
    struct recording *closed_before; /* In the list that keeps closed recordings reachable. */
};

#define OUT_OF_MEMORY "memory ran out"

/* Keeps the first reason. Takes no lock. */
static inline void recording_cut_short(struct recording *recording, const char *reason) {
    const char *none = NULL;
    __atomic_compare_exchange_n(&recording->cut_short, &none, reason, false, __ATOMIC_RELAXED,
                                __ATOMIC_RELAXED);
}
