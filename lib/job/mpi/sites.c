#include "job/mpi/sites.h"

#include "job/backends/backends.h"
#include "job/core/channel.h"
#include "job/core/modules.h"
#include "job/core/next_wait.h"
#include "job/core/scripts.h"
#include "os/unwind.h"
#include "profile/packed.h"

#include <stdio.h>

enum { STEP_LIMIT = 64 };

uint32_t site_depth;
any_function site_targets[FUNCTION_COUNT];
uint64_t site_bindings[FUNCTION_COUNT][SITE_BINDING_FRAMES];

struct site {
    uint64_t codes[JOURNAL_SITE_DEPTH_LIMIT];
    uint32_t depth;
    uintptr_t address; /* The return address in the first frame. */
};

/* The sites that the journal describes. */
static struct {
    pthread_mutex_t lock;
    struct map by_key;
    ARRAY(struct site) all;
} described = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t hashed_key(enum mpi_function function, const uint64_t *codes, uint32_t depth) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < depth; i++)
        hash = (hash ^ hash >> 29 ^ codes[i]) * HASH_MULTIPLIER;
    return site_key(function, hash >> (64 - SITE_ADDRESS_BITS)) | JOURNAL_SITE_KEY >> 1;
}

/* NULL unless the call is from a script's line that has made it before. */
static struct journal_node *find_script_site(struct tree *tree, enum mpi_function function,
                                             const void *caller, uint32_t group) {
    const struct script_reader *scripts = ACQUIRE(script_reader);
    uint64_t line = scripts && SHARED_LOAD(site_depth) == 1 ? scripts->recall_site(caller) : 0;
    if (!line)
        return NULL;

    uint64_t key = hashed_key(function, &line, 1) ^ site_salt(group);
    return tree_find(tree, tree_offset(tree, tree->current), key);
}

static struct journal_node *find_native_site(struct tree *tree, enum mpi_function function,
                                             uintptr_t address) {
    uint32_t parent = tree_offset(tree, tree->current);
    struct journal_node *node = tree_find(tree, parent, site_key(function, address));
    if (node)
        *tree_child_guess(tree, parent, (uint32_t)address) = tree_offset(tree, node);
    return node;
}

static any_function make_recent(enum mpi_function function, const void *caller, const void *stack,
                                uint32_t group) {
    struct ranktap_thread *thread = thread_locals.thread;
    struct journal_node *parent = thread->tree.current, *node = NULL;
    if (UNLIKELY(!parent || parent->record.needs_slow_path))
        return entry_wrappers[function];

    if (LIKELY(thread->mpi_epoch == SHARED_LOAD(runtime_epoch))) {
        uintptr_t address = site_address(function, caller, stack, SITE_BINDING_FRAMES);
        node = find_script_site(&thread->tree, function, caller, group);
        if (!node)
            node = find_native_site(&thread->tree, function, address ^ site_salt(group));
    }

    thread->recent[function] = (struct recent_call){node ? parent : NULL, node};
    return node ? SHARED_LOAD(site_targets[function]) : entry_wrappers[function];
}

any_function site_make_recent(enum mpi_function function, const void *caller, const void *stack) {
    return make_recent(function, caller, stack, 0);
}

any_function site_make_labelled_recent(enum mpi_function function, const void *caller,
                                       const void *stack, uint32_t label) {
    call_label = label;
    any_function wrapper = make_recent(function, caller, stack, LABEL_GROUP(label));
    return label & LABEL_MIXED ? entry_wrappers[function] : wrapper;
}

/* The shape of the frame that began at `bottom`, and that the walk has just left; or 0. */
static uint64_t shape_of(const struct unwind *walk, uintptr_t bottom) {
    uint64_t words = (walk->registers[UNWIND_SP] - bottom) / sizeof bottom;
    uint64_t return_word = (walk->return_place - bottom) / sizeof bottom;
    if (!walk->fixed_size || words >> SITE_SIZE_BITS || return_word >= words)
        return 0;
    if (CPU_CALLS_PUSH_RETURN)
        return words;

    uint64_t shape = return_word << SITE_SIZE_BITS | words;
    return shape >> SITE_SHAPE_BITS ? 0 : shape;
}

/* Walks out of our own frames and those of Fortran's bindings, into the program's. */
static void walk_to_site(struct site *site, enum mpi_function function, const void *stack,
                         uint32_t depth) {
    struct unwind walk;
    unsigned skipped = 0;
    unwind_from_here(&walk);

    for (int steps = 0, more = 1; more && site->depth < depth && steps < STEP_LIMIT; steps++) {
        uintptr_t address = walk.registers[UNWIND_PC], bottom = walk.registers[UNWIND_SP];
        uint64_t code = bottom < (uintptr_t)stack ? 0 : modules_code(unwind_address(&walk));
        more = unwind_step(&walk);

        uint64_t shape = shape_of(&walk, bottom);
        if (bottom < (uintptr_t)stack)
            continue;

        if (site->depth || !modules_is_fortran_binding(code)) {
            if (!site->depth)
                site->address = address;
            site->codes[site->depth++] = code;
        } else if (more && skipped < SITE_BINDING_FRAMES && shape && modules_owns_addresses(code)) {
            SHARED_STORE(site_bindings[function][skipped++], shape << SITE_ADDRESS_BITS | address);
        }
    }
}

/* A small cache of the keys that this thread has already described. */
static uint64_t *described_key(uint64_t key) {
    return &backends_site_keys[key * HASH_MULTIPLIER >> 60];
}

/* Returns false if it was there already. */
static bool add_described(uint64_t key, const struct site *site) {
    pthread_mutex_lock(&described.lock);
    bool is_known = map_find(&described.by_key, key) != MAP_NONE;
    struct site *copy = is_known ? NULL : ARRAY_ADD(described.all);
    if (copy)
        *copy = *site;

    bool is_new = copy && map_add(&described.by_key, key, described.all.count - 1);
    pthread_mutex_unlock(&described.lock);
    return is_new;
}

static void describe_once(uint64_t key, const struct site *site, uint32_t group) {
    if (*described_key(key) == key)
        return;

    *described_key(key) = key;
    if (!add_described(key, site))
        return;

    struct guard guard;
    struct text row = {0};
    guard_enter(&guard);
    packed_row(&row, "site");
    packed_integer(&row, key);
    packed_integer(&row, site->depth);

    for (uint32_t i = 0; i < site->depth; i++) {
        modules_note(site->codes[i]);
        packed_integer(&row, site->codes[i]);
    }

    if (group) {
        packed_row(&row, "site_group");
        packed_integer(&row, key);
        packed_integer(&row, group);
    }

    runtime_add_note(NULL, &row);
    guard_leave(&guard);
}

OUT_OF_LINE static uint64_t find_and_describe(enum mpi_function function, const void *caller,
                                              const void *stack, uint32_t depth, uint32_t group) {
    int saved_errno = errno;
    struct site site = {{modules_code((uintptr_t)caller - 1)}, 0, (uintptr_t)caller};
    const struct script_reader *scripts = ACQUIRE(script_reader);
    if (scripts)
        site.depth = scripts->find_site(caller, stack, site.codes, depth);

    bool from_script = site.depth > 0;
    if (!from_script && (depth > 1 || modules_is_fortran_binding(site.codes[0])))
        walk_to_site(&site, function, stack, depth);

    if (!site.depth) /* No walk was made, or it found nothing: the caller is the site. */
        site.depth = 1;

    /* The address alone identifies a site only if one frame is kept, and no other library can ever
     * be loaded there. Otherwise the key is a hash of the frames. */
    uint64_t key = site_key(function, site.address);
    if (depth > 1 || from_script || !modules_owns_addresses(site.codes[0]))
        key = hashed_key(function, site.codes, site.depth);

    key ^= site_salt(group);
    describe_once(key, &site, group);
    errno = saved_errno;
    return key;
}

uint64_t site_find_key(enum mpi_function function, const void *caller, const void *stack) {
    uint32_t depth = SHARED_LOAD(site_depth);
    uint32_t group = entry_labelled_sites[function] ? LABEL_GROUP(call_label) : 0;
    if (depth > 1)
        return find_and_describe(function, caller, stack, depth, group);

    const struct script_reader *scripts = ACQUIRE(script_reader);
    uint64_t line = scripts ? scripts->recall_site(caller) : 0;
    uint64_t key =
        line ? hashed_key(function, &line, 1)
             : site_key(function, site_address(function, caller, stack, SITE_BINDING_FRAMES));
    key ^= site_salt(group);
    if (*described_key(key) == key)
        return key;
    if (!line)
        return find_and_describe(function, caller, stack, depth, group);

    int saved_errno = errno;
    describe_once(key, &(struct site){.codes = {line}, .depth = 1}, group);
    errno = saved_errno;
    return key;
}

static struct journal_node *add_sibling(struct tree *tree, const struct journal_node *node,
                                        uint64_t key, uint32_t group) {
    struct site site = {0};
    pthread_mutex_lock(&described.lock);
    uint32_t found = map_find(&described.by_key, node->record.key);
    if (found != MAP_NONE)
        site = described.all.items[found];
    pthread_mutex_unlock(&described.lock);
    if (!site.depth)
        return NULL;

    struct tree_label label = tree_label_of(node);
    describe_once(key, &site, group);
    return tree_child(tree, node->record.parent, key, &label);
}

struct journal_node *site_sibling(const struct journal_node *node, uint32_t from, uint32_t to) {
    struct tree *tree = &thread_locals.thread->tree;
    uint64_t key = node->record.key ^ site_salt(from) ^ site_salt(to);
    struct journal_node *sibling = tree_find(tree, node->record.parent, key);
    if (sibling)
        return sibling;

    struct guard guard;
    guard_enter(&guard);
    sibling = add_sibling(tree, node, key, to);
    guard_leave(&guard);
    return sibling;
}

void site_notice_channel(const struct ranktap_channel *channel) {
    uint32_t depth = channel->site_depth;
    char digits[16];
    if (depth && !UNWIND_WORKS)
        warn_of_unserved(channel, "mpi.callsites", "mpi.callsites is off: it needs " UNWIND_NEEDS);
    if (!depth || !UNWIND_WORKS)
        return;

    snprintf(digits, sizeof digits, "%u", depth);
    runtime_note(channel, "callsites", digits, NULL);
    next_wait_enable();
    SHARED_STORE(labels_are_on, labels_are_on || channel->follows_communicators);
    SHARED_STORE(site_depth, depth > site_depth ? depth : site_depth);
}
