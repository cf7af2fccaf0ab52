#include "job/core/open_frames.h"

#include "cali/cali.h"
#include "os/pages.h"

enum { FRAMES_TO_WALK = 16, BUCKETS = 1 << 15 };
enum key { BY_NAME, BY_ATTRIBUTE, KEYS };

/* The frames that were open at the last search, by their depth, and hash chains through them from
 * the innermost out. Depth 0 ends a chain. */
struct open_frames {
    uint32_t depth;
    uint32_t innermost[KEYS][BUCKETS];
    struct indexed_frame {
        uint32_t node, bucket[KEYS], next[KEYS];
    } frames[CALI_DEPTH_LIMIT];
};

bool open_frames_match(const struct journal_node *node, const char *name, const char *attribute) {
    if (node->record.type == JOURNAL_OVERFLOW)
        return true;
    if (node->record.type == JOURNAL_MPI_CALL || !node_is_frame(node) || node_is_phase(node))
        return false;
    return name ? strncmp(node->name, name, JOURNAL_NAME_LIMIT) == 0
                : strcmp(tree_label_of(node).attribute, attribute) == 0;
}

/* Names are compared only up to their limit, so that is all that counts here. */
static uint32_t bucket_of(const char *text) {
    uint64_t hash = 0;
    for (size_t i = 0; i < JOURNAL_NAME_LIMIT && text[i]; i++)
        hash = (hash + (unsigned char)text[i]) * HASH_MULTIPLIER;
    return (uint32_t)(hash >> 40) % BUCKETS;
}

static void pop(struct open_frames *index) {
    const struct indexed_frame *frame = &index->frames[index->depth--];
    for (int key = 0; key < KEYS; key++)
        index->innermost[key][frame->bucket[key]] = frame->next[key];
}

static void push(struct open_frames *index, const struct tree *tree) {
    struct indexed_frame *frame = &index->frames[++index->depth];
    struct tree_label label = tree_label_of(tree_node(tree, frame->node));

    frame->bucket[BY_NAME] = bucket_of(label.name);
    frame->bucket[BY_ATTRIBUTE] = bucket_of(label.attribute);
    for (int key = 0; key < KEYS; key++) {
        frame->next[key] = index->innermost[key][frame->bucket[key]];
        index->innermost[key][frame->bucket[key]] = index->depth;
    }
}

/* A node's ancestors never change, so the work ends at the first that is indexed already. */
static void bring_up_to_date(struct open_frames *index, const struct tree *tree) {
    while (index->depth > tree->current->depth)
        pop(index);

    for (const struct journal_node *node = tree->current; node_is_frame(node);
         node = tree_node(tree, node->record.parent)) {
        bool is_indexed = node->depth == index->depth;
        if (is_indexed && index->frames[node->depth].node == tree_offset(tree, node))
            break;
        if (is_indexed)
            pop(index);
        index->frames[node->depth].node = tree_offset(tree, node);
    }

    while (index->depth < tree->current->depth)
        push(index, tree);
}

static struct open_frames *index_of(struct ranktap_thread *thread) {
    if (!thread->open_frames)
        thread->open_frames = pages_allocate(sizeof *thread->open_frames);
    return thread->tree.current->depth < CALI_DEPTH_LIMIT ? thread->open_frames : NULL;
}

static struct journal_node *search_index(struct open_frames *index, const struct tree *tree,
                                         const char *name, const char *attribute) {
    enum key key = name ? BY_NAME : BY_ATTRIBUTE;
    bring_up_to_date(index, tree);

    for (uint32_t depth = index->innermost[key][bucket_of(name ? name : attribute)]; depth;
         depth = index->frames[depth].next[key]) {
        struct journal_node *node = tree_node(tree, index->frames[depth].node);
        if (open_frames_match(node, name, attribute))
            return node;
    }
    return NULL;
}

struct journal_node *open_frames_find(struct ranktap_thread *thread, const char *name,
                                      const char *attribute) {
    struct journal_node *node = thread->tree.current;

    for (unsigned walked = 0; node_is_frame(node); walked++) {
        if (open_frames_match(node, name, attribute))
            return node;
        if (walked == FRAMES_TO_WALK && index_of(thread))
            return search_index(thread->open_frames, &thread->tree, name, attribute);
        node = tree_node(&thread->tree, node->record.parent);
    }
    return NULL;
}
