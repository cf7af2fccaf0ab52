/* A run that a search has found, and the callbacks that it is given to. See runs.h. */
#pragma once

#include "journal/run_pieces.h"
#include "profile/profile.h"

struct run {
    const char *name;        /* The file as the user would name it; it may not exist. */
    struct profile *profile; /* Freed after the visit, unless the visitor sets this to NULL. */
    bool assembled;          /* Made from journals or one-rank files, not read from `name`. */
    bool running;            /* Some rank is alive. */
    bool is_earlier;         /* A later run has the name. */
    const struct run_pieces *pieces; /* What it was assembled from. */
};

typedef struct profile *profile_reader(const char *path, struct error *error);

struct run_visitor {
    void (*run)(void *context, struct run *run);
    /* Something could not be read; the message names it. The search goes on. */
    void (*error)(void *context, const char *message);
    void *context;
    const char *journal_folder; /* Searched beside the usual ones; may be NULL. */
    /* A name means the run that was alive last. Earlier ones that left pieces are visited too if
     * this is set, and else described to `note`, which may be NULL. */
    bool visits_earlier;
    void (*note)(const char *message);
    profile_reader *read; /* For the files that the user names; NULL for cali_read_file. */
    uint32_t lanes;       /* The threads that may read a large run's journals; 0 stands for 1. */
};

/* Removes an ended run's journals and one-rank files, once its profile is written. */
void runs_remove_pieces(const struct run *run);
/* By their ids, or for ranks that never met, by their size and start. */
bool runs_are_the_same(const struct profile *one, const struct profile *other);
