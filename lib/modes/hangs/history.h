/* What is known of the collective calls that ranks made on each communicator. Ranks that made the
 * same ones share a history, whose sites are those of the first. */
#pragma once

#include "journal/watch_format.h"
#include "modes/hangs/call_sites.h"

/* How to speak of a communicator, a window or a file. */
struct communicator_label {
    char name[WATCH_NAME_BYTES];
    uint32_t site; /* That made it. */
    uint8_t object;
};

struct history_call {
    uint64_t what, bytes;
    uint32_t site;
};

struct history_tally {
    struct history_call call;
    uint64_t count, number_sum, first_number, last_number;
};

enum history_end { HISTORY_OPEN, HISTORY_FREED, HISTORY_FINALIZED };

struct history {
    uint64_t id;
    struct communicator_label label;
    uint64_t count;
    enum history_end end;
    uint32_t finalize_site;

    uint32_t known;       /* So many of the latest calls are in `calls`, oldest first. */
    uint64_t hash_before; /* Of all calls before those. */
    struct history_call calls[WATCH_RING];

    bool has_tallies; /* Of all its calls. */
    ARRAY(struct history_tally) tallies;
};

struct history_holder {
    uint32_t history, rank;
};

/* Start from {0}. */
struct histories {
    ARRAY(struct history) all;
    ARRAY(struct history_holder) holders;
    struct map index;
    struct map deadlocked; /* Has the ids of those on which a collective call can never end. */
    bool failed;
};

/* Takes a rank's record. `finalize_site` is its watch_process's. Returns the history if that is
 * new, and so needs its tallies; it is valid until the next call. */
struct history *histories_take(struct histories *histories, const struct watch_communicator *record,
                               uint32_t rank, uint32_t finalize_site, struct site_reader *reader);
void history_add_tally(struct history *history, const struct watch_tally *tally,
                       struct site_reader *reader);

/* Returns the number of the history that equals this one, which is added if there is none, or
 * MAP_NONE. Takes over its tallies. */
uint32_t histories_add(struct histories *histories, struct history *history);
void histories_add_holder(struct histories *histories, uint32_t history, uint32_t rank);
void histories_free(struct histories *histories);

static inline uint64_t history_first_known(const struct history *history) {
    return history->count - history->known;
}

/* NULL if that call is not known. */
const struct history_call *history_call_at(const struct history *history, uint64_t number);
/* The hash of the calls before `number`, which is from history_first_known up to the count. */
uint64_t history_hash_before(const struct history *history, uint64_t number);

struct communicator_label communicator_label_of(const struct watch_communicator *record,
                                                struct site_reader *reader);
/* Adds its name, or "the communicator from MPI_Comm_dup in main (a.c:12)". */
void communicator_label_add(struct text *text, const struct communicator_label *label,
                            struct call_sites *sites);
