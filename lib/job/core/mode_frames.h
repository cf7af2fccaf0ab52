/* The frames that modes open, around a library's calls or the program's phases. These are the
 * host's functions of ranktap/mode.h, and their steps for a built-in mode that needs more control.
 */
#pragma once

#include "job/core/marks.h"

/* A type is its place in the list of types, with this bit for a phase. */
enum { FRAME_TYPE_LIMIT = 1 << 14, FRAME_TYPE_IS_PHASE = FRAME_TYPE_LIMIT };

/* A node's key. Those below are the numbers of MPI's functions. */
#define FRAME_TYPE_KEY(type) (THREAD_FUNCTION_LIMIT + (type))

uint32_t mode_frames_type(const char *attribute, const char *name, enum ranktap_frame_role role);
bool mode_frames_enter(uint32_t type);
void mode_frames_leave(uint32_t type);

bool mode_frames_begin_named(const char *attribute, const char *name);
void mode_frames_end_named(const char *attribute);

/* Whether the thread is caught up, and no mode or tracer needs to hear of such a frame. */
HOT_INLINE bool mode_frames_are_fast(const struct ranktap_thread *thread, uint32_t type) {
    uint32_t epoch = type & FRAME_TYPE_IS_PHASE ? thread->region_epoch : thread->frame_epoch;
    return epoch == SHARED_LOAD(runtime_epoch);
}

/* The node that tree_enter may enter at once, or NULL if it takes mode_frames_enter_slowly. */
HOT_INLINE struct journal_node *mode_frames_guess(const struct ranktap_thread *thread,
                                                  uint32_t type) {
    const struct tree *tree = &thread->tree;
    if (UNLIKELY(!mode_frames_are_fast(thread, type)))
        return NULL;
    if (UNLIKELY(tree->current->record.needs_slow_path) && !thread_is_at_anchor(tree))
        return NULL;

    uint32_t parent = tree_offset(tree, tree->current), key = FRAME_TYPE_KEY(type);
    struct journal_node *node = tree_node(tree, *tree_child_guess(tree, parent, key));
    return LIKELY(node->record.parent == parent && node->record.key == key) ? node : NULL;
}

bool mode_frames_enter_slowly(uint32_t type);
