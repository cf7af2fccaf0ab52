/* What all ranks of an unfinished run wait for, as their journals tell it.
 *
 * The journals are not read at one instant. That does no harm, because counts only rise: if one
 * rank has since done what another waits for, the counts of the two show it. */
#pragma once

#include "modes/hangs/history.h"
#include "modes/hangs/stacks.h"

#define WAITS_NONE UINT32_MAX

/* A *place* is a member of a communicator: its rank there, and in the top bits its side. */
enum { PLACE_SIDE_SHIFT = 24, PLACE_RANK_MASK = (1 << PLACE_SIDE_SHIFT) - 1 };
#define PLACE(side, rank) ((uint32_t)(side) << PLACE_SIDE_SHIFT | (uint32_t)(rank))
#define PLACE_ANY(side) PLACE(side, PLACE_RANK_MASK)
#define PLACE_SIDE(place) ((place) >> PLACE_SIDE_SHIFT)
#define PLACE_IS_ANY(place) (((place)&PLACE_RANK_MASK) == PLACE_RANK_MASK)

enum { WAITS_ANY_TAG = -1 };

/* In all of these, `rank` and `communicator` are positions in the arrays of `struct waits`. */

struct member {
    uint32_t rank, place;
    uint32_t next; /* Of its communicator. */
    bool counts_collectives;
    uint64_t collectives;
};

struct seen_communicator {
    uint64_t id;
    struct communicator_label label;
    uint32_t sizes[2], present[2]; /* By side. */
    uint32_t first_member;
};

struct operation {
    enum watch_kind kind;
    uint32_t communicator, own_place, peer; /* `peer` is a place too. */
    int32_t tag;                            /* Or a lock's flags. */
    uint64_t number;                        /* Of a collective. */
    bool needs_all;                         /* See WATCH_NEEDS_ALL. */
    bool lacks_message;                     /* See shortage.h. */
    uint32_t site;
    uint32_t copies; /* Equal ones are kept as one. */
    uint32_t node;   /* See wait_graph.h. */
};

enum activity {
    THREAD_OUTSIDE,
    THREAD_IN_CALL,
    THREAD_POLLING,
    THREAD_FINALIZING,
};

struct seen_thread {
    enum activity activity;
    bool needs_all_operations; /* Else any one of them ends its wait. */
    bool is_lead;
    bool may_go_on;      /* By itself, though it is outside MPI or polls. */
    uint64_t ns, cpu_ns; /* In that activity. */
    uint32_t rank, site, stack;
    uint32_t first_operation, operation_count;
    uint32_t node;
};

struct seen_rank {
    uint32_t world_rank;
    uint32_t lost; /* As in watch_process. */
    bool has_ended, has_clock;
    bool has_unlisted_sends;    /* On communicators that are not known. */
    bool other_threads_may_act; /* Those that are not listed, or are listed as outside MPI. */
    uint64_t observed_wall_ns;
    uint32_t first_thread, thread_count;
    uint32_t worker_stack;
    uint32_t first_backlog; /* Of those that lead to it and hold messages; see waits_finish. */
    uint32_t first_sent;    /* The same for those that lead from it. */
};

/* The messages from one member to another whose tags have the same low bits. */
struct backlog {
    uint32_t communicator, from, to, tag_class;
    int64_t pending; /* Sent, less received. */
    uint64_t tag_sum;
    int32_t last_tag;
    uint32_t last_site;
    uint32_t next, next_sent; /* To the same rank, and from it. */
};

struct held_lock {
    uint32_t communicator, target, rank, site;
    bool is_exclusive;
};

/* Start from {0}. */
struct waits {
    ARRAY(struct seen_rank) ranks;
    ARRAY(struct seen_thread) threads;
    ARRAY(struct operation) operations;
    ARRAY(struct seen_communicator) communicators;
    ARRAY(struct member) members;
    ARRAY(struct backlog) backlogs;
    ARRAY(struct held_lock) locks; /* Or asked for, by a call that has returned. */
    struct map communicator_index, member_index, backlog_index;
    struct map posted; /* Has the waits_envelope_key of each receive that can take a message. */

    struct call_sites sites;
    struct stack_store stacks;
    struct histories histories;

    uint64_t run_ns, longest_stall_ns, timeout_ns;
    bool failed;
};

/* After the last journal. */
void waits_finish(struct waits *waits);
void waits_free(struct waits *waits);

static inline uint64_t waits_envelope_key(uint32_t communicator, uint32_t from, uint32_t to,
                                          int32_t tag) {
    return hash_combine(hash_combine((uint64_t)from << 32 | to, communicator), (uint32_t)tag);
}

/* WAITS_NONE if its journal is missing, or says nothing of the communicator. */
uint32_t waits_rank_at(const struct waits *waits, uint32_t communicator, uint32_t place);
/* NULL if no message ever went that way. */
const struct backlog *waits_backlog(const struct waits *waits, uint32_t communicator, uint32_t from,
                                    uint32_t to, uint32_t tag_class);
/* Whether the send's peer has a receive that could take it. */
bool waits_has_receive_for(const struct waits *waits, const struct operation *send);
/* Whether the backlog's pending messages all have one tag, which it then gives. */
bool backlog_has_one_tag(const struct backlog *backlog, int32_t *tag);
/* Whether they are the latest message and one other, whose tag it then gives. */
bool backlog_has_two_tags(const struct backlog *backlog, int32_t *earlier_tag);
