/* The communicator and datatypes that each thread's call was given.
 *
 * Wrappers ask MPI about handles only after the call, when they are known to be valid. By then
 * another thread, or a callback, may have freed them, and MPI may have given them to new objects.
 * So a wrapper notes its handles here before the call. Whoever frees a noted handle first saves
 * what the wrapper might ask, and takes the note away: see frees.c.
 *
 * A call that succeeds leaves its notes behind, since taking them away would cost more than saving
 * answers that nobody reads. */
#pragma once

#include "base/array.h"
#include "base/hash.h"
#include "job/core/thread.h"
#include "job/mpi/communicator_types.h"

#include <pthread.h>

/* Not valid in any MPI, unlike MPI_COMM_NULL a constant, and what calloc gives. */
#define NO_COMM ((MPI_Comm)0)
#define NO_TYPE ((MPI_Datatype)0)

enum { NOTED_TYPES = 2, TYPE_CACHE_BITS = 7 };

struct type_size {
    MPI_Datatype type;
    uint64_t bytes;
};

struct request_share {
    uint16_t group;
    bool has_share;
};

/* See mixed_requests.h. */
struct mixed_requests {
    struct journal_node *node; /* The call's; NULL if there is none. */
    uint32_t group;            /* That of the node. */
    uint64_t ticks_before;
    const MPI_Request *requests;
    ARRAY(struct request_share) each;
};

/* A thread has one of these for its outermost call, and one for each depth of callback. */
struct handles {
    /* The notes. Their thread writes them without the lock; others only take them away. */
    MPI_Comm comm;
    MPI_Datatype types[NOTED_TYPES];

    /* What their thread has learned. Others only take types away. */
    struct communicator_cache communicators;
    struct type_size sizes[1 << TYPE_CACHE_BITS];

    /* Held to ask MPI about a noted handle, so that it is not freed meanwhile, and for the rest. */
    pthread_mutex_t lock;
    struct communicator freed_comm;
    struct type_size freed_types[NOTED_TYPES];
    /* An array of types cannot be read before MPI has accepted it, so it notes every type. */
    bool notes_every_type;
    ARRAY(uint64_t) freed_bytes;
    struct map freed_places; /* From a type to its place in freed_bytes. */

    struct mixed_requests several; /* Only the outermost has one. */
    struct handles *outermost, *inner;
    struct handles *next; /* Among all threads'. They are never freed. */
};

/* Gives the thread its outermost one. Returns false if memory runs out. */
bool handles_attach(struct ranktap_thread *thread) MUST_CHECK;
/* For the thread's current call, if that lies within another. NULL if memory runs out. */
struct handles *handles_of_nested_call(const struct ranktap_thread *thread);
/* The first among all threads'. */
struct handles *handles_first(void);

void handles_lock(struct handles *handles);
void handles_unlock(struct handles *handles);

void handles_note_every_type(struct handles *handles, bool noted);
/* For a call that failed, whose handles may be invalid, and for one that frees a handle. */
void handles_drop_notes(struct handles *handles);

/* Those of the call that is being counted. */
HOT_INLINE struct handles *handles_current(void) { return thread_locals.thread->handles; }

HOT_INLINE struct type_size *handles_size_slot(struct handles *handles, MPI_Datatype type) {
    uint32_t hash = (uint32_t)(uintptr_t)type * (uint32_t)(HASH_MULTIPLIER >> 32);
    return &handles->sizes[hash >> (32 - TYPE_CACHE_BITS)];
}
