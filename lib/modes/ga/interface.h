/* What the library offers the wrappers in wrap/. Those are linked into programs, which later run
 * with newer libraries, so this interface may only grow. All of it preserves errno. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stdint.h>

/* Those before GA_FIRST_UNSAMPLED move an array's data. */
enum ga_call {
    GA_CALL_GET,
    GA_CALL_PUT,
    GA_CALL_ACC,
    GA_CALL_NBGET,
    GA_CALL_NBPUT,
    GA_CALL_NBACC,
    GA_CALL_STRIDED_GET,
    GA_CALL_STRIDED_PUT,
    GA_CALL_STRIDED_ACC,
    GA_CALL_GATHER,
    GA_CALL_SCATTER,
    GA_CALL_SCATTER_ACC,
    GA_CALL_READ_INC,
    GA_FIRST_UNSAMPLED = 32,
    GA_CALL_NBWAIT = GA_FIRST_UNSAMPLED,
    GA_CALL_NBTEST,
    GA_CALL_BRDCST,
    GA_CALL_PGROUP_BRDCST,
    GA_CALL_GOP,
    GA_CALL_PGROUP_GOP,
    GA_CALL_SYNC,
    GA_CALL_PGROUP_SYNC,
    GA_CALL_CREATE,
    GA_CALL_DESTROY,
    GA_CALL_ZERO,
    GA_CALL_TERMINATE,
    GA_CALL_INITIALIZE,
    GA_CALLS
};

enum ga_visit { GA_UNRECORDED, GA_TIMED, GA_UNTIMED };

struct ga_name {
    uint64_t hash;
    char text[56]; /* GA keeps 31 bytes. */
};

/* The bytes of an operation that one rank holds. */
struct ga_share {
    uint64_t bytes;
    int owner; /* A world rank. */
    bool local;
};

EXPORT void ranktap_ga_linked(void);
/* A call made inside another is GA's own, and is not recorded. */
EXPORT enum ga_visit ranktap_ga_begin(enum ga_call call);

/* One of these three follows each recorded begin. `array` may be NULL if it is not known. */

/* `share` may be {0}. Returns the row to add further shares to, or 0. */
EXPORT uint32_t ranktap_ga_end_transfer(enum ga_visit visit, const struct ga_name *array,
                                        struct ga_share share);
/* `posted` is the row of the operation that was waited for, on any thread; or 0. */
EXPORT void ranktap_ga_end_wait(uint32_t posted);
EXPORT void ranktap_ga_end(uint64_t collective_bytes);

EXPORT void ranktap_ga_add_share(uint32_t row, struct ga_share share);
