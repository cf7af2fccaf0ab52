/* A journal's bytes, checked and listed. Nothing in them is trusted. */
#pragma once

#include "base/filter.h"
#include "journal/format.h"
#include "profile/profile.h"

struct listed_node {
    const struct journal_node *node;
    const char *attribute;
    uint32_t thread;
    uint32_t parent; /* An earlier entry of the same thread; PROFILE_NONE at a root. */
};

struct listed_value {
    const struct journal_value *value;
    uint32_t node;
};

struct journal_contents {
    const char *bytes;
    struct journal_header header; /* A copy, which the reader may bring up to date. */
    ARRAY(struct listed_node) nodes;
    ARRAY(struct listed_value) values;
    ARRAY(uint32_t) channels; /* These five hold offsets. */
    ARRAY(uint32_t) frames;
    ARRAY(uint32_t) work_before;
    ARRAY(uint32_t) notes;
    ARRAY(uint32_t) data;
    struct map node_at; /* From offsets to entries of `nodes`. */
};

/* `bytes` must be aligned to 8 and outlive the contents. Free them even after a failure. */
bool journal_list(struct journal_contents *contents, const char *bytes, size_t length,
                  bool notes_only, struct error *error) MUST_CHECK;
void journal_contents_free(struct journal_contents *contents);

/* The state in each JOURNAL_DATA record that has this key and at least that many bytes, oldest
 * first, and then NULL. `*cursor` starts at 0. */
const void *journal_next_data(const struct journal_contents *contents, uint64_t key, size_t bytes,
                              uint32_t *cursor);

/* Whether the channel was recording what is under that root. */
bool journal_root_names(const struct journal_node *root, uint32_t channel);

struct declared_metric {
    uint32_t id, keep;
    const char *name, *unit; /* The profile's strings. */
};

enum { INCLUDE_REGIONS, EXCLUDE_REGIONS, INCLUDE_BRANCHES, INCLUDE_MPI, EXCLUDE_MPI, FILTERS };

/* What a channel's notes say about turning the tree into its profile. */
struct channel_notes {
    ARRAY(struct declared_metric) metrics;
    struct filter filters[FILTERS];
    struct map in_tree, in_table; /* Hashes of the modes' own attributes that it shows. */
    uint32_t level;
    uint64_t time_period; /* 0 if it was not set. */
    bool profiles_mpi, main_thread_only;
};

/* Starts the channel's profile: all but what the tree gives. NULL if memory runs out.
 * A merge keeps the first of each global and column. With `known_notes`, which starts as {0}, those
 * that earlier calls have read are therefore left out. */
struct profile *journal_read_notes(const struct journal_contents *contents, uint32_t channel,
                                   struct channel_notes *notes, struct map *known_notes);
void channel_notes_free(struct channel_notes *notes);
/* Much quicker, and enough to tell the channel's run and name its output. */
struct profile *journal_read_identity(const struct journal_contents *contents, uint32_t channel);

static inline const struct journal_channel *
journal_channel_at(const struct journal_contents *contents, uint32_t channel) {
    return (const struct journal_channel *)(contents->bytes + channel);
}

/* `number` is a position in `notes`. */
static inline const struct journal_note *journal_note_at(const struct journal_contents *contents,
                                                         uint32_t number) {
    return (const struct journal_note *)(contents->bytes + contents->notes.items[number]);
}

static inline const struct journal_frame *journal_frame_at(const struct journal_contents *contents,
                                                           uint32_t frame) {
    return (const struct journal_frame *)(contents->bytes + frame);
}
