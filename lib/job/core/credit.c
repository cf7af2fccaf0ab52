#include "job/core/credit.h"

#include "job/core/thread.h"

#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct tree tree;

static struct journal_node *find_link(uint32_t place) {
    if (!tree.slots && !tree_init(&tree, &runtime.journal, JOURNAL_CREDIT_THREAD))
        return NULL;

    struct journal_node *root =
        tree_child(&tree, 0, 0, &(struct tree_label){"", "", JOURNAL_ROOT, 0});
    return root ? tree_child(&tree, tree_offset(&tree, root), place,
                             &(struct tree_label){"", "", JOURNAL_LINK, 0})
                : NULL;
}

static struct journal_node *find_row(const struct journal_node *link,
                                     const struct ranktap_credit *credit) {
    char cut[JOURNAL_NAME_LIMIT + 1];
    *(char *)mempcpy(cut, credit->name, strnlen(credit->name, JOURNAL_NAME_LIMIT)) = '\0';
    return tree_row(&tree, tree_offset(&tree, link),
                    hash_string(hash_string(0, credit->attribute), cut), credit->attribute, cut);
}

static bool add(const struct ranktap_credit *credit) {
    struct journal_node *node = find_link(credit->place);
    if (node && credit->name)
        node = find_row(node, credit);
    if (!node)
        return false;

    uint64_t key = thread_value_key(credit->metric, credit->value);
    struct journal_value *total = tree_find(&tree, tree_offset(&tree, node), key);
    if (!total)
        total = tree_new_value(&tree, tree_offset(&tree, node), key);
    if (total)
        tree_add_value(total, credit->value);

    return total != NULL;
}

bool credit_add(const struct ranktap_credit *credit) {
    if (runtime.forked)
        return false;

    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    bool added = add(credit);
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
    return added;
}
