/* What one rank's journal says of its communicators. job/mpi/record_groups.h writes it. */
#pragma once

#include "journal/contents.h"

/* The communicators that one place made, with the same members and name. */
struct noted_group {
    uint64_t first_key; /* Of the first of them. */
    uint64_t made;      /* How many there were. With 0, all were renamed and went to `heir`. */
    uint64_t site_key;  /* Of the call that made them, or 0: see code_notes.site_index. */
    uint32_t number, heir;
    uint32_t size;               /* With both sides of an intercommunicator; 0 if it varies. */
    const char *function, *name; /* Either may be "". */
};

struct communicator_notes {
    ARRAY(struct noted_group) groups;
    struct map group_index;
    struct map site_groups; /* From the key of a call's node to its group's number. */
    struct arena strings;
    bool failed; /* Memory ran out. */
};

void communicator_notes_read(struct communicator_notes *notes,
                             const struct journal_contents *contents);
/* NULL if there is none, as for JOURNAL_GROUP_UNKNOWN. */
const struct noted_group *communicator_notes_group(const struct communicator_notes *notes,
                                                   uint32_t number);
void communicator_notes_free(struct communicator_notes *notes);
