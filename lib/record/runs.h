/* Turns the names that a user gives into runs: finished profiles, one-rank files merged, or the
 * journals of a run that died or is still going. */
#pragma once

#include "profile/profile.h"

struct run {
    const char *name;        /* The file as the user would name it; it may not exist. */
    struct profile *profile; /* Freed after the visit, unless the visitor sets this to NULL. */
    bool assembled;          /* Made from journals or one-rank files, not read from `name`. */
    bool running;            /* Some rank is alive on this machine. */
};

typedef struct profile *profile_reader(const char *path, struct error *error);

struct run_visitor {
    void (*run)(void *context, struct run *run);
    /* Something could not be read; the message names it. The search goes on. */
    void (*error)(void *context, const char *message);
    void *context;
    const char *journal_folder; /* Searched beside the usual ones; may be NULL. */
    profile_reader *read;       /* For the files that the user names; NULL for cali_read_file. */
};

/* Each path is a profile, an output that was never written, a journal, or a folder of those.
 * Runs are visited one at a time, in the order given; a folder's in version order of their names.
 */
void runs_visit(char *const *paths, size_t count, const struct run_visitor *visitor);

/* Removes the journals and one-rank files of ended runs with this output, once it is written. */
void runs_remove_sources(const char *output, const char *journal_folder);
