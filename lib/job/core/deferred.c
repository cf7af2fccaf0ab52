#include "job/core/deferred.h"

#include "base/arena.h"
#include "base/clock.h"
#include "job/core/frames.h"

#include <stdlib.h>

/* A dlopen that waits for nobody is usually over by then, and the modes lose nothing. */
enum { FIRST_WAIT_MS = 50, REGION_LIMIT = 20000 };

#define NO_REGION UINT32_MAX

struct region {
    struct tree_label label;
    uint32_t parent;
    uint64_t calls, ticks;     /* Of finished visits. */
    uint64_t entered_ticks;    /* 0 unless it is open. */
    struct journal_node *node; /* While the table is being recorded. */
};

/* One thread's regions, parents first. */
struct table {
    ARRAY(struct region) regions;
    struct map index;
    struct arena names;
    uint32_t current;
    uint32_t skipped; /* Open regions inside `current` that there was no room for. */
    struct table *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* For the list, and all that is in it. */
static struct table *tables;
static THREAD_LOCAL struct table *own;

bool deferred_config_is_blocked(void) { return runtime_config_is_blocked(own ? 0 : FIRST_WAIT_MS); }

bool deferred_exist(void) { return ACQUIRE(tables) != NULL; }

static void add_own_table(void) {
    own = calloc(1, sizeof *own);
    if (!own)
        return;

    clock_choose();
    own->current = NO_REGION;
    own->next = tables;
    PUBLISH(tables, own);
}

/* Finds or adds a child of the current region. NO_REGION if there is no room. */
static uint32_t find_child(const struct tree_label *label) {
    uint64_t key = hash_string(hash_string(own->current, label->attribute), label->name);
    uint32_t found = map_find(&own->index, key);
    if (found != MAP_NONE)
        return found;
    if (own->regions.count == REGION_LIMIT)
        return NO_REGION;

    char *name =
        arena_copy_bytes(&own->names, label->name, strnlen(label->name, JOURNAL_NAME_LIMIT));
    struct region *region = name ? ARRAY_ADD(own->regions) : NULL;
    if (!region)
        return NO_REGION;

    *region = (struct region){.label = *label, .parent = own->current};
    region->label.name = name;
    return map_add(&own->index, key, own->regions.count - 1) ? own->regions.count - 1 : NO_REGION;
}

static void begin(const struct tree_label *label) {
    uint32_t child = own->skipped ? NO_REGION : find_child(label);
    if (child == NO_REGION) {
        own->skipped++;
        runtime_skipped_while_waiting();
        return;
    }

    own->current = child;
    own->regions.items[child].entered_ticks = clock_ticks();
}

void deferred_begin(const struct tree_label *label) {
    struct guard guard;
    guard_enter(&guard);
    pthread_mutex_lock(&lock);

    if (!own)
        add_own_table();
    if (own)
        begin(label);

    pthread_mutex_unlock(&lock);
    guard_leave(&guard);
}

static bool matches(const struct region *region, const char *name, const char *attribute) {
    if (name)
        return strncmp(region->label.name, name, JOURNAL_NAME_LIMIT) == 0;
    return strcmp(region->label.attribute, attribute) == 0;
}

static void end(const char *name, const char *attribute) {
    struct region *regions = own->regions.items;
    uint64_t now = clock_ticks();
    if (own->skipped) {
        own->skipped--;
        return;
    }

    uint32_t ended = own->current;
    while (ended != NO_REGION && !matches(&regions[ended], name, attribute))
        ended = regions[ended].parent;

    while (ended != NO_REGION && own->current != regions[ended].parent) {
        struct region *region = &regions[own->current];
        region->calls++;
        region->ticks += now - region->entered_ticks;
        region->entered_ticks = 0;
        own->current = region->parent;
    }
}

void deferred_end(const char *name, const char *attribute) {
    struct guard guard;
    guard_enter(&guard);
    pthread_mutex_lock(&lock);

    if (own)
        end(name, attribute);

    pthread_mutex_unlock(&lock);
    guard_leave(&guard);
}

/* Moves the finished visits into the tree, beneath `top`. */
static void record(struct table *table, struct tree *tree, struct journal_node *top) {
    struct region *regions = table->regions.items;

    for (uint32_t i = 0; i < table->regions.count; i++) {
        struct region *region = &regions[i];
        struct journal_node *parent =
            region->parent == NO_REGION ? top : regions[region->parent].node;

        region->node =
            parent ? tree_named_child(tree, tree_offset(tree, parent), &region->label, true) : NULL;
        if (region->node) {
            region->node->calls += region->calls;
            region->node->ticks += region->ticks;
        }
        region->calls = region->ticks = 0;
    }
}

static void free_own_table(void) {
    struct table **link = &tables;
    while (*link != own)
        link = &(*link)->next;
    PUBLISH(*link, own->next);

    free(own->regions.items);
    map_free(&own->index);
    arena_free(&own->names);
    free(own);
    own = NULL;
}

void deferred_adopt(struct ranktap_thread *thread) {
    if (!own)
        return;

    pthread_mutex_lock(&lock);
    frames_follow_lead(&thread->tree);
    record(own, &thread->tree, thread->tree.current);

    for (uint32_t i = 0; i < own->regions.count; i++) {
        const struct region *region = &own->regions.items[i];
        struct journal_node *node =
            region->entered_ticks ? frames_begin(thread, &region->label, FRAMES_BY_NAME) : NULL;
        if (node)
            node->entered_ticks = region->entered_ticks;
    }

    thread->tree.current->skipped += own->skipped;
    free_own_table();
    pthread_mutex_unlock(&lock);
}

/* Counts the open visits up to now. */
static void finish_visits(struct table *table) {
    uint64_t now = clock_ticks();

    for (uint32_t at = table->current; at != NO_REGION; at = table->regions.items[at].parent) {
        struct region *region = &table->regions.items[at];
        region->calls++;
        region->ticks += now - region->entered_ticks;
        region->entered_ticks = now;
    }
}

void deferred_record_others(const struct journal_node *root) {
    struct tree_label label = {root->name, "", JOURNAL_ROOT, 0};
    pthread_mutex_lock(&lock);

    for (struct table *table = tables; table; table = table->next) {
        struct ranktap_thread *substitute = thread_make();
        finish_visits(table);
        if (substitute)
            record(table, &substitute->tree, tree_named_child(&substitute->tree, 0, &label, true));
    }
    pthread_mutex_unlock(&lock);
}
