/* The first half of the view. Journal nodes are merged by path, over roots and threads, into an
 * outline. The filters then choose which of the outline's nodes the profile gets. */
#pragma once

#include "journal/contents.h"
#include "journal/frame_names.h"

/* About one journal node. */
struct visit {
    uint64_t children_ticks;
    uint32_t path; /* In the outline; PROFILE_NONE until placed. */
    bool recorded; /* Its root names our channel. */
    bool in_run, in_mpi;
};

/* A node of the outline. Parents come before their children, and the first is PROFILE_ROOT. */
struct path {
    uint64_t calls;
    uint64_t ticks; /* Of the thread that spent longest in it. */
    uint64_t thread_ticks;
    uint64_t mpi_ticks, visible_children_ticks;
    uint32_t thread;
    uint32_t parent;
    uint32_t entry; /* The first journal node with this path, which gives its name and kind. */
    uint32_t shown; /* In the profile: itself if `visible`, else its nearest visible ancestor. */
    uint8_t level;
    bool is_mpi, recorded, in_branch, visible;
    bool is_continued; /* It holds the rest of visits that are counted elsewhere. */
    bool is_estimated;
    bool unwanted; /* A frame of a mode that only another channel has. */
};

struct view {
    const struct journal_contents *contents;
    const struct listed_node *nodes;
    struct channel_notes notes;
    struct frame_names *known_names; /* May be NULL. */
    struct profile *profile;
    struct visit *visits;
    uint64_t *ticks; /* Of each journal node, with its open visit. */
    struct path *paths;
    uint32_t path_count;
    struct map path_index;      /* From the hash of a parent and a name. */
    uint32_t *order;            /* Journal nodes, thread by thread, the lead first. */
    struct map outermost_names; /* Of the workers' regions. */
    uint32_t channel, lead;
    uint64_t end_ticks, run_ticks, mpi_ticks;
    uint64_t modes_cost_ns; /* See struct view_context. */
    bool has_run;
};

/* Fills `visits`, `ticks`, `paths` and `order`. With `keep_open`, no filter hides a node that a
 * thread is still in. */
void view_build_outline(struct view *view, bool keep_open);
/* Frees all of those but `ticks`. */
void view_free_outline(struct view *view);

static inline uint8_t type_of(const struct view *view, uint32_t entry) {
    return view->nodes[entry].node->record.type;
}

/* These two are not for the root. */
static inline const char *name_of(const struct view *view, uint32_t path) {
    return view->nodes[view->paths[path].entry].node->name;
}

static inline const char *attribute_of(const struct view *view, uint32_t path) {
    return view->nodes[view->paths[path].entry].attribute;
}

static inline bool is_open(const struct view *view, uint32_t entry) {
    return view->nodes[entry].node->entered_ticks && view->visits[entry].path != PROFILE_NONE;
}
