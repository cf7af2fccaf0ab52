/* What a watched process keeps in its journal: the calls that its threads wait in, and enough of
 * what they did before to tell whether anything can end the wait. These are JOURNAL_DATA records;
 * job/mpi/watch.h writes them.
 *
 * Peers are numbered as their communicator numbers them. A `site` is the offset of a call's node.
 * A `communicator` is the `serial` of one of this process's, or 0 for one that is not known. */
#pragma once

#include "base/hash.h"

/* The records' keys. The last three hold arrays of WATCH_BATCH items. */
enum {
    WATCH_PROCESS = 1,
    WATCH_THREAD,
    WATCH_COMMUNICATOR,
    WATCH_REQUESTS, /* Operations: receives that were posted, and persistent requests. */
    WATCH_FLOWS,
    WATCH_TALLIES,
};

enum { WATCH_BATCH = 16 };

/* What a process could not follow. No conclusion may rest on that. */
enum {
    WATCH_LOST_CALLS = 1, /* Anything: nothing else of it can be trusted. */
    WATCH_LOST_FLOWS = 2,
    WATCH_LOST_RECEIVES = 4, /* Some may be posted that are not listed. */
    WATCH_LOST_LOCKS = 8,
    WATCH_LOST_TALLIES = 16,
    WATCH_LOST_OUTCOMES = 32, /* Errors return, so whether a call under way will count. */
};

enum watch_threading {
    WATCH_ONE_CALLER,    /* Only one thread may call MPI. */
    WATCH_ONE_AT_A_TIME, /* MPI_THREAD_SERIALIZED */
    WATCH_MANY_CALLERS,
};

struct watch_process {
    int32_t any_source, any_tag, no_process; /* This MPI's constants. */
    uint32_t threading, lost;
    uint32_t finalize_site; /* Set once MPI_Finalize has run the program's last callback. */

    /* An observer sets the rest, and each thread's `stall`. */
    uint64_t observed_wall_ns;
    uint64_t longest_stall_ns; /* Of those that have ended. */
    /* No thread can act but those that are in MPI or poll, if this is the sum of their marks. */
    uint64_t others_are_parked_at;
    uint64_t timeout_ns; /* How long the user lets the job stand still, once it has. */
    uint64_t has_clock;  /* The program may be telling the time by other means than MPI_Wtime. */
};

enum watch_kind {
    WATCH_NOTHING, /* It needs no other rank. */
    WATCH_UNKNOWN,
    WATCH_SEND,
    WATCH_RECEIVE,
    WATCH_PROBE,
    WATCH_COLLECTIVE,
    WATCH_LOCK, /* The peer is the target, or any_source for all. The tag has the flags below. */

    /* Nothing is counted for these, so only time tells that they are not under way. */
    WATCH_PARTITIONS, /* A partitioned send or receive. */
    WATCH_EPOCH,      /* Its tag is one of those below. The peer is any_source. */

    WATCH_BUFFER, /* The delivery of buffered sends. */
};

enum { WATCH_EXCLUSIVE = 1, WATCH_ACQUIRING = 2 };
enum { WATCH_STARTS, WATCH_COMPLETES, WATCH_AWAITS_END }; /* MPI_Win_start, _complete and _wait. */

struct watch_operation {
    uint64_t stamp; /* The position of the thread that last waited for it, or polled it. */
    union {
        struct {
            int32_t peer, tag;
        };
        uint64_t number; /* Of a collective, among its communicator's, from 0. */
    };
    uint32_t communicator, site;
    uint32_t handle; /* The low bits of a post's request. */
    uint16_t kind;
    uint16_t is_active; /* Only for WATCH_REQUESTS. */
};

/* In place of a true `is_active`: it may end without any other rank. */
enum { WATCH_CANCELLED = 2 };

/* The low byte of a thread's position. */
enum watch_state {
    WATCH_OUTSIDE,
    WATCH_IN_MESSAGE, /* It waits for both of the thread's `own`, and the next two for the first. */
    WATCH_IN_COLLECTIVE,
    WATCH_IN_CALL, /* One that may run the program's callbacks, or that takes a lock. */
    /* These two wait for the operations that have the position as their stamp. */
    WATCH_IN_WAIT_ALL,
    WATCH_IN_WAIT_ANY,
    WATCH_IN_OTHER, /* What it waits for is not known. */
};

enum { WATCH_STATE_MASK = 0xff, WATCH_THREAD_SHIFT = 48 };
enum { WATCH_PROBES = 8, WATCH_LOCKS = 8, WATCH_POST_BITS = 7 };

/* How long a thread has been seen at one position. */
struct watch_stall {
    uint64_t position, ns, cpu_ns;
    uint64_t polling_ns;  /* The end of that in which it has done nothing but poll. */
    uint64_t busy_ns;     /* Above 0 for some seconds after it has read or written. */
    uint64_t changing_ns; /* The same after another sign that it will go on by itself. */
};

enum { WATCH_STATE_WANTED = 1 };

struct watch_thread {
    /* Rises as the thread enters or leaves a call that communicates; a poll that fails is no such
     * call. Its top bits are the thread's number, so no two threads ever have the same. */
    uint64_t position;
    uint32_t site;    /* Of the call that it is in, or of the latest. */
    uint32_t id;      /* The kernel's; 0 once it has ended. */
    uint64_t polls;   /* Those that failed. */
    uint64_t clocks;  /* Calls of MPI_Wtime. */
    uint64_t unknown; /* The stamp of the operations that are listed nowhere. */
    /* The position of its latest poll, and whether all its polls there were one MPI_Testall. */
    uint64_t polled_at, polls_for_all;
    /* See job/core/repeats.h. The next poll that fails stores it, if it is WATCH_STATE_WANTED. */
    uint64_t poll_state;
    struct watch_operation own[2];

    struct watch_stall stall;
    struct watch_operation probes[WATCH_PROBES];
    struct watch_operation locks[WATCH_LOCKS]; /* Held, or asked for. */
    /* Its latest nonblocking sends and collectives, by a hash of their requests. */
    struct watch_operation posts[1 << WATCH_POST_BITS];
};

/* Changes when the thread moves, or starts or stops polling. */
static inline uint64_t watch_mark(uint64_t position, uint64_t polling_ns) {
    return 2 * position + (polling_ns > 0);
}

/* What all members must agree on in a collective call, beside its size. The function's number
 * means something only within a job. A root of -1 and an operation of 0 stand for none. */
#define WATCH_WHAT(function, operation, root) \
    ((uint64_t)(function) << 48 | (uint64_t)(operation) << 40 | (uint32_t)(root))
#define WATCH_WHAT_FUNCTION(what) ((uint32_t)((what) >> 48))
#define WATCH_WHAT_OPERATION(what) ((uint32_t)((what) >> 40) & 0xff)
#define WATCH_WHAT_ROOT(what) ((int32_t)(what))
/* A flag in that: no member can leave the call before all have entered it. */
#define WATCH_NEEDS_ALL (UINT64_C(1) << 32)

/* Numbered from 1 in this order. The number after the last stands for all of the program's own. */
/* clang-format off */
#define WATCH_OPERATIONS(X) \
    X(SUM) X(MAX) X(MIN) X(PROD) X(LAND) X(BAND) X(LOR) X(BOR) X(LXOR) X(BXOR) X(MAXLOC) X(MINLOC)
/* clang-format on */

#define WATCH_NO_SIZE UINT64_MAX            /* The members' sizes may differ. */
#define WATCH_SIZE_TO_COME (UINT64_MAX - 1) /* It will be known once the call has succeeded. */

struct watch_collective {
    uint64_t what, bytes;
    uint64_t hash; /* Of this call and all before it. */
    uint32_t site, padding;
};

static inline uint64_t watch_call_term(uint64_t what, uint64_t bytes) {
    return hash_combine(what, bytes);
}

/* A reader can check each call in a ring by this, so that one which was being written, or which a
 * later call or communicator has left there, is never believed. */
static inline uint64_t watch_next_hash(uint64_t before, uint64_t number, uint64_t term) {
    return (before + number) * HASH_MULTIPLIER + term;
}

enum { WATCH_RING = 32, WATCH_NAME_BYTES = 64, WATCH_WORLD_ID = 1 };

enum watch_object { WATCH_OF_COMMUNICATOR, WATCH_OF_WINDOW, WATCH_OF_FILE };

/* Windows and files have one too. A freed one's record stays for a while, and then serves again. */
struct watch_communicator {
    uint32_t serial; /* 0 while it is being filled. */
    uint32_t site;   /* Of the call that made it. */
    uint64_t id;     /* The same on all members, and on no other communicator. */
    int32_t rank, size, remote_size;
    uint8_t side; /* 0 or 1, in an intercommunicator. */
    uint8_t object;
    uint8_t is_unreliable; /* A collective failed, so the members may count them differently. */

    uint64_t freed_mark; /* Once it is freed, its id plus its collectives; before that, 0. */
    uint64_t collectives;
    /* The latest, by their numbers. Before the first, the hash is the id. */
    struct watch_collective ring[WATCH_RING];
    char name[WATCH_NAME_BYTES];
};

/* The messages that one thread has sent to a peer, or received from it, with tags that have the
 * same low bits. The difference of the two ranks' flows is what has yet to be received. */
struct watch_flow {
    uint64_t key; /* 0 if it is not in use. */
    uint64_t count;
    uint64_t tag_sum; /* Of watch_tag_term. */
    union {
        struct { /* Of the latest send. */
            int32_t tag;
            uint32_t site;
        };
        uint64_t position; /* After the latest receive. */
    };
};

enum { WATCH_TAG_CLASSES = 16, WATCH_FLOW_RECEIVED = 0x10, WATCH_FLOW_IN_USE = 0x20 };

/* The keys of flows and of tallies have the communicator in their high half. */
#define WATCH_KEY_COMMUNICATOR(key) ((uint32_t)((key) >> 32))
#define WATCH_FLOW_KEY(communicator, peer, tag, direction)                                        \
    ((uint64_t)(communicator) << 32 | (uint32_t)(peer) << 8 | ((tag) & (WATCH_TAG_CLASSES - 1)) | \
     (direction) | WATCH_FLOW_IN_USE)
#define WATCH_FLOW_PEER(key) ((uint32_t)(key) >> 8)
#define WATCH_FLOW_CLASS(key) ((uint32_t)(key) & (WATCH_TAG_CLASSES - 1))

/* A sum of these shows whether the tags in it are all the same, and if so which. */
static inline uint64_t watch_tag_term(int32_t tag) {
    return (uint64_t)((uint32_t)tag * (uint32_t)tag) << 32 | (uint32_t)tag;
}

/* The collective calls that were made alike at one site. These find a mismatch that has left the
 * ring. */
struct watch_tally {
    uint64_t key; /* 0 if it is not in use. */
    uint64_t count, number_sum, last_number;
    uint64_t first_number, what, bytes;
    uint32_t site, padding;
};
