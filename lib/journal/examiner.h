/* Lets a mode compare the ranks' journals, as a run is put together from them. What it finds must
 * go in the profile, which is all that reports and `ranktap recover` have afterwards. */
#pragma once

#include "journal/contents.h"

struct examined_journal {
    const struct journal_contents *contents; /* Valid during the call. */
    uint32_t channel;
    bool is_running;
    /* This rank's, before it is merged. It may lack the globals that a lower rank's had. */
    struct profile *profile;
};

struct examiner {
    size_t state_bytes; /* Of the state that the others get. It starts as zeroes. */
    /* Once for each rank that has a journal, from the lowest. */
    void (*take)(void *state, const struct examined_journal *journal);
    /* With all ranks merged, including those that left a file of their own. */
    void (*conclude)(void *state, struct profile *profile);
    /* Frees what the state points to. */
    void (*clear)(void *state);
};

/* All modes' examiners at work on one run. */
struct examination {
    ARRAY(struct running_examiner {
        const struct examiner *examiner;
        void *state;
    })
    all;
    bool failed;
};

struct examination examination_begin(void);
void examination_take(struct examination *examination, const struct examined_journal *journal);
/* `profile` is NULL if nothing could be read. */
void examination_end(struct examination *examination, struct profile *profile);
