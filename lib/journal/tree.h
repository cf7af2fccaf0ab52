/* One thread's calling-context tree in the journal. Only its thread may use it.
 * Nothing locks or allocates after a node's first visit. */
#pragma once

#include "base/compiler.h"
#include "base/hash.h"
#include "journal/journal.h"

#include <string.h>

/* What a node is called, and what kind it is. */
struct tree_label {
    const char *name, *attribute;
    uint8_t type, level;
};

struct tree {
    struct journal_node *current;
    char *base;
    /* Offsets of this thread's records, by open addressing on (parent, key); 0 is empty. */
    uint32_t *slots;
    /* Guesses, by (parent, address of the name), which spare hashing the name. */
    uint32_t *guesses, *child_guesses;
    uint32_t mask, guess_mask;
    uint32_t count, thread;
    /* Set in a signal handler, where the tables must stay put: the interrupted code may be reading
     * them. Records are then added only while the tables have room. */
    bool keeps_tables;
    struct journal *journal;
    struct journal_segment *segment;
};

#define TREE_ANCHOR_KEY(offset) (UINT64_C(1) << 61 | (offset))
#define TREE_ROW_KEY(hash) (UINT64_C(1) << 60 | (hash) >> 4)

bool tree_init(struct tree *tree, struct journal *journal, uint32_t thread) MUST_CHECK;
void tree_free(struct tree *tree);

HOT_INLINE uint32_t tree_offset(const struct tree *tree, const struct journal_node *node) {
    return (uint32_t)((const char *)node - tree->base);
}

HOT_INLINE struct journal_node *tree_node(const struct tree *tree, uint32_t offset) {
    return (struct journal_node *)(tree->base + offset);
}

/* Whether it is a region that a framework has named. */
HOT_INLINE bool node_is_phase(const struct journal_node *node) {
    return node->record.key / JOURNAL_PHASE_KEY == 1 && node->record.type == JOURNAL_REGION;
}

/* The root that the thread records under now, or 0 if it does not record. */
static inline uint32_t tree_current_root(const struct tree *tree) {
    const struct journal_node *node = tree->current;
    while (node && node->record.parent)
        node = tree_node(tree, node->record.parent);
    return node ? tree_offset(tree, node) : 0;
}

HOT_INLINE uint32_t tree_hash(uint32_t parent, uint64_t key) {
    return (uint32_t)((((uint64_t)parent << 20) + key) * HASH_MULTIPLIER >> 40);
}

HOT_INLINE uint32_t tree_slot(const struct tree *tree, uint32_t parent, uint64_t key) {
    return tree_hash(parent, key) & tree->mask;
}

HOT_INLINE void *tree_find(const struct tree *tree, uint32_t parent, uint64_t key) {
    for (uint32_t slot = tree_slot(tree, parent, key);; slot = (slot + 1) & tree->mask) {
        uint32_t offset = tree->slots[slot];
        struct journal_record *record = (struct journal_record *)(tree->base + offset);
        /* An empty slot leads to the header, whose magic is no record's parent. */
        if (LIKELY(record->parent == parent && record->key == key))
            return record;
        if (!offset)
            return NULL;
    }
}

/* Where the offset of a value or a call is kept for next time. A sum is enough to spread guesses,
 * since a clash only costs a real look-up, and it keeps them in the order of the program's first
 * pass, which the processor's prefetcher can follow. */
HOT_INLINE uint32_t *tree_child_guess(const struct tree *tree, uint32_t parent, uint32_t which) {
    return &tree->child_guesses[(parent / 16 + which) & tree->guess_mask];
}

HOT_INLINE uint32_t *tree_value_guess(const struct tree *tree, uint32_t node, uint32_t metric,
                                      uint32_t size_class, int peer) {
    return tree_child_guess(tree, node, (uint32_t)peer + size_class * 8 + metric * 101);
}

HOT_INLINE uint32_t *tree_name_guess(const struct tree *tree, uint32_t parent, const char *name) {
    return &tree->guesses[tree_hash(parent, (uintptr_t)name) & tree->guess_mask];
}

/* The child that tree_guess_next last stored for this place, if it has that name. */
HOT_INLINE struct journal_node *tree_guess(const struct tree *tree, const char *name) {
    uint32_t parent = tree_offset(tree, tree->current);
    uint32_t offset = *tree_name_guess(tree, parent, name);
    struct journal_node *node = tree_node(tree, offset);
    return LIKELY(node->record.parent == parent && strcmp(node->name, name) == 0) ? node : NULL;
}

void tree_guess_next(struct tree *tree, const char *name, const struct journal_node *node);

/* These find or add a child, and return NULL when there is no room. Keys below 2^32 are the
 * caller's. With `add` false, tree_named_child only looks. */
struct journal_node *tree_child(struct tree *tree, uint32_t parent, uint64_t key,
                                const struct tree_label *label);
struct journal_node *tree_named_child(struct tree *tree, uint32_t parent,
                                      const struct tree_label *label, bool add);
/* A row is known by the hash of its name. Like regions, rows may take half of the journal; after
 * that new names share one row. */
struct journal_node *tree_row(struct tree *tree, uint32_t parent, uint64_t hash,
                              const char *attribute, const char *name);
struct journal_value *tree_new_value(struct tree *tree, uint32_t node, uint64_t key);
/* Takes `sum` and `count` values off a total, which may be NULL, or another thread's. The least and
 * the greatest are put right where what is left tells them, and marked as unknown elsewhere. */
void tree_take_back(struct journal_value *total, uint64_t count, uint64_t sum);
struct journal_frame *tree_new_frame(struct tree *tree, uint32_t parent, uint64_t key,
                                     enum journal_type type);

/* Sampled stacks may take a quarter of the journal. */
static inline bool tree_has_room_for_frames(const struct tree *tree) {
    return tree->count * sizeof(struct journal_frame) <= tree->journal->limit_bytes / 4;
}

static inline struct tree_label tree_label_of(const struct journal_node *node) {
    return (struct tree_label){node->name, node->name + strlen(node->name) + 1, node->record.type,
                               node->level};
}

/* Calls are counted on entry, so that the call a process dies in has been counted. The node is
 * current for as long as it is open, so a signal handler that marks the same region nests in it. */
HOT_INLINE void tree_enter(struct tree *tree, struct journal_node *node, uint64_t now) {
    node->calls++;
    SHARED_STORE(tree->current, node);
    SHARED_STORE(node->entered_ticks, now);
}

HOT_INLINE void tree_leave(struct tree *tree, struct journal_node *node, uint64_t now) {
    node->ticks += now - node->entered_ticks;
    SHARED_STORE(node->entered_ticks, 0);
    SHARED_STORE(tree->current, tree_node(tree, node->record.parent));
}

HOT_INLINE void tree_add_value(struct journal_value *total, uint64_t value) {
    total->count++;
    total->sum += value;
    if (UNLIKELY(value < total->min))
        total->min = value;
    if (UNLIKELY(value > total->max))
        total->max = value;
}
