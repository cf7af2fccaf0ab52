#include "journal/tree.h"

#include <signal.h>
#include <sys/mman.h>

enum {
    FIRST_SLOTS = 512,
    MOST_SLOTS = 1 << 24,   /* All that tree_hash can reach. */
    MOST_GUESSES = 1 << 18, /* More would fit in no cache, and so spare no time. */
    /* Once all threads' tables take this much, they fill further before they grow. That keeps them
     * smaller than the records that they find. */
    SPARSE_TABLE_BYTES = 4 << 20,
};

static void place(struct tree *tree, uint32_t offset) {
    const struct journal_record *record = &tree_node(tree, offset)->record;
    uint32_t slot = tree_slot(tree, record->parent, record->key);
    while (tree->slots[slot])
        slot = (slot + 1) & tree->mask;
    tree->slots[slot] = offset;
}

static size_t table_bytes(uint32_t slots, uint32_t guesses) {
    return ((size_t)slots + 2 * (size_t)guesses) * sizeof(uint32_t);
}

static void free_tables(const struct tree *tree) {
    if (!tree->slots)
        return;
    size_t bytes = table_bytes(tree->mask + 1, tree->guess_mask + 1);
    munmap(tree->slots, bytes);
    __atomic_sub_fetch(&tree->journal->table_bytes, bytes, __ATOMIC_RELAXED);
}

/* Not from malloc, whose first call on a thread reserves an arena of 64 MiB. */
static bool move_tables(struct tree *tree, uint32_t size) {
    uint32_t guesses = size < MOST_GUESSES ? size : MOST_GUESSES;
    size_t bytes = table_bytes(size, guesses);
    /* Filled now, or their page faults would count for the regions that happen to touch them. */
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | (size <= MOST_GUESSES ? MAP_POPULATE : 0);
    uint32_t *slots = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (slots == MAP_FAILED)
        return false;
    __atomic_add_fetch(&tree->journal->table_bytes, bytes, __ATOMIC_RELAXED);

    struct tree old = *tree;
    tree->slots = slots;
    tree->guesses = slots + size;
    tree->child_guesses = tree->guesses + guesses;
    tree->mask = size - 1;
    tree->guess_mask = guesses - 1;

    for (uint32_t i = 0; old.slots && i <= old.mask; i++) {
        if (old.slots[i])
            place(tree, old.slots[i]);
    }
    free_tables(&old);
    return true;
}

/* Signals wait, because a handler that marks a region would find the tables half moved. */
static bool resize(struct tree *tree, uint32_t size) {
    if (size > MOST_SLOTS)
        return false;

    sigset_t all_signals, programs_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_BLOCK, &all_signals, &programs_mask);
    bool moved = move_tables(tree, size);
    pthread_sigmask(SIG_SETMASK, &programs_mask, NULL);
    return moved;
}

bool tree_init(struct tree *tree, struct journal *journal, uint32_t thread) {
    *tree = (struct tree){.base = (char *)journal->header, .thread = thread, .journal = journal};
    return resize(tree, FIRST_SLOTS);
}

void tree_free(struct tree *tree) { free_tables(tree); }

/* In a table that is under a quarter full, nearly every search ends at its first slot. */
static bool make_room(struct tree *tree) {
    if (tree->keeps_tables)
        return tree->count < tree->mask / 4 * 3;

    bool sparse = SHARED_LOAD(tree->journal->table_bytes) < SPARSE_TABLE_BYTES;
    return tree->count < tree->mask / (sparse ? 4 : 2) || resize(tree, 2 * (tree->mask + 1));
}

static void *reserve(struct tree *tree, uint32_t parent, uint64_t key, uint8_t type, size_t bytes) {
    if (!make_room(tree))
        return NULL;

    struct journal_record *record =
        journal_reserve(tree->journal, &tree->segment, tree->thread, bytes);
    if (record) {
        record->parent = parent;
        record->key = key;
        record->type = type;
    }
    return record;
}

static void publish(struct tree *tree, const struct journal_record *record) {
    journal_publish(tree->segment, record);
    place(tree, journal_offset(tree->journal, record));
    tree->count++;
}

static struct journal_node *add_node(struct tree *tree, uint32_t parent, uint64_t key,
                                     const struct tree_label *label) {
    size_t name_bytes = strlen(label->name) + 1, attribute_bytes = strlen(label->attribute) + 1;
    struct journal_node *node =
        reserve(tree, parent, key, label->type, sizeof *node + name_bytes + attribute_bytes);
    if (!node)
        return NULL;

    node->record.needs_slow_path = label->type == JOURNAL_MPI_CALL ||
                                   label->type == JOURNAL_OVERFLOW || label->type == JOURNAL_ANCHOR;
    node->depth = parent ? tree_node(tree, parent)->depth + (label->type != JOURNAL_ANCHOR) : 0;
    node->level = label->level;
    memcpy(node->name, label->name, name_bytes);
    memcpy(node->name + name_bytes, label->attribute, attribute_bytes);
    publish(tree, &node->record);
    return node;
}

struct journal_node *tree_child(struct tree *tree, uint32_t parent, uint64_t key,
                                const struct tree_label *label) {
    struct journal_node *node = tree_find(tree, parent, key);
    return node ? node : add_node(tree, parent, key, label);
}

struct journal_node *tree_named_child(struct tree *tree, uint32_t parent,
                                      const struct tree_label *label, bool add) {
    const uint64_t named = UINT64_C(1) << 63;

    /* Two names with one hash take consecutive keys. */
    for (uint64_t hash = hash_string(label->type * 8u + label->level, label->name);; hash++) {
        struct journal_node *node = tree_find(tree, parent, hash | named);
        if (!node)
            return add ? add_node(tree, parent, hash | named, label) : NULL;
        struct tree_label found = tree_label_of(node);
        if (found.type == label->type && strcmp(found.name, label->name) == 0 &&
            strcmp(found.attribute, label->attribute) == 0)
            return node;
    }
}

struct journal_node *tree_row(struct tree *tree, uint32_t parent, uint64_t hash,
                              const char *attribute, const char *name) {
    struct journal_node *row = tree_find(tree, parent, TREE_ROW_KEY(hash));
    if (row)
        return row;

    if (SHARED_LOAD(tree->journal->header->used_bytes) >= tree->journal->limit_bytes / 2) {
        name = "(overflow)";
        hash = hash_string(0, attribute);
    }

    return tree_child(tree, parent, TREE_ROW_KEY(hash),
                      &(struct tree_label){name, attribute, JOURNAL_ROW, 0});
}

void tree_guess_next(struct tree *tree, const char *name, const struct journal_node *node) {
    *tree_name_guess(tree, node->record.parent, name) = tree_offset(tree, node);
}

struct journal_value *tree_new_value(struct tree *tree, uint32_t node, uint64_t key) {
    struct journal_value *value = reserve(tree, node, key, JOURNAL_VALUE, sizeof *value);
    if (value) {
        value->min = UINT64_MAX;
        publish(tree, &value->record);
    }
    return value;
}

struct journal_frame *tree_new_frame(struct tree *tree, uint32_t parent, uint64_t key,
                                     enum journal_type type) {
    struct journal_frame *frame = reserve(tree, parent, key, type, sizeof *frame);
    if (frame)
        publish(tree, &frame->record);
    return frame;
}

/* The subtraction is atomic so that it never undoes the owning thread's additions. */
void tree_take_back(struct journal_value *total, uint64_t count, uint64_t sum) {
    if (!total)
        return;

    uint64_t count_left = __atomic_sub_fetch(&total->count, count, __ATOMIC_RELAXED);
    uint64_t sum_left = __atomic_sub_fetch(&total->sum, sum, __ATOMIC_RELAXED);

    if (total->max == JOURNAL_ALL_UNKNOWN)
        return;

    /* Where whole values go, the others stay within the old extremes. */
    bool are_equal = count && total->max != JOURNAL_EXTREMES_UNKNOWN &&
                     (sum_left == count_left * total->min || sum_left == count_left * total->max);
    if (count_left == 0) {
        SHARED_STORE(total->min, UINT64_MAX);
        SHARED_STORE(total->max, 0);
    } else if (count_left == 1 || are_equal) {
        SHARED_STORE(total->min, sum_left / count_left);
        SHARED_STORE(total->max, sum_left / count_left);
    } else if (!count || sum == total->min || sum == total->max) {
        SHARED_STORE(total->max, JOURNAL_EXTREMES_UNKNOWN);
    }
}
