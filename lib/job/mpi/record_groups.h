/* Communicators that one place made, with the same members and name, are a *group*. Calls are timed
 * by group, so a loop that makes communicators adds nothing to the journal. Not thread-safe. */
#pragma once

#include <stdint.h>

/* What is known of a communicator. */
struct group_member {
    uint64_t key;         /* Equal on all its members, and on no other communicator. */
    uint64_t members;     /* A hash. */
    uint64_t place;       /* Stands for the call site that made it, whatever it was made from. */
    uint64_t site_key;    /* Of that call's node; 0 if it was not recorded. */
    const char *function; /* That call's name, or "". It must stay valid. */
    int size, remote_size;
};

/* These return its group's number. `name` is "" if it has none. */
uint32_t record_groups_add(const struct group_member *member, const char *name);
/* For one that was in `group`, and has a new name. */
uint32_t record_groups_move(const struct group_member *member, uint32_t group, const char *name);
