#include "job/core/mode_frames.h"

#include "base/arena.h"
#include "base/clock.h"

enum { PHASE_LEVEL = 4 };

/* A label never changes once its type has been handed out, so it is read without the lock. */
static struct {
    pthread_mutex_t lock;
    struct tree_label labels[FRAME_TYPE_LIMIT];
    uint32_t count; /* Type 0 stands for none, so the first is labels[1]. */
    struct map by_name;
    struct arena strings;
} types; /* All zero, the mutex too, so that it takes no room in the file. */

static const struct tree_label *label_of(uint32_t type) {
    return &types.labels[type % FRAME_TYPE_LIMIT];
}

static uint32_t find_type(uint64_t hash, const struct tree_label *label) {
    uint32_t cursor = 0;
    for (uint32_t type; (type = map_next(&types.by_name, hash, &cursor)) != MAP_NONE;) {
        const struct tree_label *known = label_of(type);
        if (known->type == label->type && strcmp(known->name, label->name) == 0 &&
            strcmp(known->attribute, label->attribute) == 0)
            return type;
    }
    return 0;
}

static uint32_t add_type(uint64_t hash, struct tree_label label) {
    uint32_t type = types.count + 1;
    if (type == FRAME_TYPE_LIMIT)
        return 0;
    if (label.type == JOURNAL_REGION)
        type |= FRAME_TYPE_IS_PHASE;

    label.name = arena_copy(&types.strings, label.name);
    label.attribute = arena_copy(&types.strings, label.attribute);
    if (!label.name || !label.attribute || !map_add(&types.by_name, hash, type))
        return 0;

    types.labels[++types.count] = label;
    return type;
}

uint32_t mode_frames_type(const char *attribute, const char *name, enum ranktap_frame_role role) {
    struct tree_label label = {name, attribute, JOURNAL_MODE_FRAME, 0};
    if (role == RANKTAP_PHASE)
        label = (struct tree_label){name, attribute, JOURNAL_REGION, PHASE_LEVEL};
    if (runtime.forked)
        return 0;

    int saved_errno = errno;
    uint64_t hash = hash_string(hash_string(0, attribute), name);

    pthread_mutex_lock(&types.lock);
    uint32_t type = find_type(hash, &label);
    if (!type)
        type = add_type(hash, label);
    pthread_mutex_unlock(&types.lock);

    errno = saved_errno;
    return type;
}

static bool is_call_of(const struct journal_node *node, const char *attribute) {
    return node->record.type == JOURNAL_MODE_FRAME &&
           strcmp(tree_label_of(node).attribute, attribute) == 0;
}

OUT_OF_LINE bool mode_frames_enter_slowly(uint32_t type) {
    const struct tree_label *label = label_of(type);
    struct ranktap_thread *thread = type ? marks_thread() : NULL;
    if (!thread)
        return false;

    struct tree *tree = &thread->tree;
    if (label->type == JOURNAL_MODE_FRAME && is_call_of(tree->current, label->attribute))
        return false;

    uint32_t key = FRAME_TYPE_KEY(type);
    struct journal_node *node = frames_begin(thread, label, key);
    if (node)
        *tree_child_guess(tree, node->record.parent, key) = tree_offset(tree, node);
    return true;
}

bool mode_frames_enter(uint32_t type) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = mode_frames_guess(thread, type);
    if (UNLIKELY(!node))
        return mode_frames_enter_slowly(type);

    tree_enter(&thread->tree, node, node_counter(node));
    return true;
}

/* It may hold regions that were skipped, or have begun under an earlier root. */
HOT_INLINE bool needs_general_end(const struct journal_node *node) {
    return node->skipped | node->carried_ticks;
}

void mode_frames_leave(uint32_t type) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->tree.current;

    if (LIKELY(mode_frames_are_fast(thread, type) && node->record.key == FRAME_TYPE_KEY(type) &&
               !needs_general_end(node)))
        tree_leave(&thread->tree, node, node_counter(node));
    else
        marks_end(label_of(type)->name, label_of(type)->attribute);
}

OUT_OF_LINE static bool begin_named_slowly(const char *attribute, const char *name) {
    struct ranktap_thread *thread = marks_thread();
    if (!thread)
        return false;

    struct tree_label label = {name ? name : "", attribute, JOURNAL_MODE_FRAME, 0};
    struct journal_node *node = frames_begin(thread, &label, FRAMES_BY_NAME);
    if (node)
        tree_guess_next(&thread->tree, label.name, node);
    return true;
}

bool mode_frames_begin_named(const char *attribute, const char *name) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct tree *tree = &thread->tree;
    bool is_fast = mode_frames_are_fast(thread, 0) && name &&
                   (!tree->current->record.needs_slow_path || thread_is_at_anchor(tree));

    struct journal_node *node = is_fast ? tree_guess(tree, name) : NULL;
    if (UNLIKELY(!node || !is_call_of(node, attribute)))
        return begin_named_slowly(attribute, name);

    tree_enter(tree, node, clock_counter());
    return true;
}

void mode_frames_end_named(const char *attribute) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *node = thread->tree.current;

    if (LIKELY(mode_frames_are_fast(thread, 0) && !needs_general_end(node) &&
               is_call_of(node, attribute)))
        tree_leave(&thread->tree, node, clock_counter());
    else
        marks_end(NULL, attribute);
}
