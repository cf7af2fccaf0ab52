/* The pieces that a run can be put together from. */
#pragma once

#include "journal/examiner.h"
#include "journal/view.h"
#include "profile/profile.h"

enum source_kind {
    SOURCE_STARTED, /* The marker that a run leaves as it begins. It has no data. */
    SOURCE_JOURNAL,
    SOURCE_PART, /* One rank's own file. */
};

struct source {
    enum source_kind kind;
    const char *path;
    const char *output; /* The absolute path of the profile that it is a piece of. */
    uint32_t rank, size;
    uint32_t channel; /* Of a journal. */
    uint32_t turn;    /* See name_turn. */
    uint64_t run_id, started_ns, ended_ns;
    bool alive;
    bool end_is_known; /* Of a journal: its process is known to have ended at `ended_ns`. */
};

/* Start from {0}. */
struct sources {
    ARRAY(struct source) all;
    struct arena strings;
};

/* Adds a source for each channel that has something to recover. */
bool sources_add_journal(struct sources *sources, const char *path, struct error *error) MUST_CHECK;
/* `profile` is what was read from `path`. */
void sources_add_profile(struct sources *sources, enum source_kind kind, const char *path,
                         const char *output, const struct profile *profile);
void sources_add(struct sources *sources, const struct source *source);
/* Adds those of `from` that are pieces of `output`. */
void sources_add_matching(struct sources *sources, const struct sources *from, const char *output);
bool sources_have(const struct sources *sources, enum source_kind kind);
void sources_free(struct sources *sources);

bool source_in_run_of(const struct source *source, const struct source *newest);

/* Loads one source after another, for profiles that are merged in that order. Start from {0}. */
struct source_reader {
    struct examined_journal journal; /* The latest source. No contents if it is no journal. */
    struct text bytes;
    struct journal_contents contents;
    struct view_cache cache;
};

/* The source's ranks as a profile, or NULL. The error begins with its path. A profile may lack the
 * globals and columns that an earlier one had. */
struct profile *source_load(struct source_reader *reader, const struct source *source,
                            struct error *error);
void source_reader_free(struct source_reader *reader);

/* Once its run is saved. A journal stays for as long as it has another output to recover. */
void source_remove(const struct source *source);
