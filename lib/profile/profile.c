/* The trees: strings, metrics and nodes. */
#include "profile/profile.h"

#include "profile/recipe.h"

#include <stdlib.h>
#include <string.h>

static uint32_t fail(struct profile *profile) {
    profile->failed = true;
    return PROFILE_NONE;
}

static uint32_t append_node(struct profile *profile, uint32_t parent, const char *attribute,
                            const char *name) {
    struct profile_node *node = ARRAY_ADD(profile->nodes);
    if (!node)
        return fail(profile);

    *node = (struct profile_node){.name = name,
                                  .attribute = attribute,
                                  .parent = parent,
                                  .first_child = PROFILE_NONE,
                                  .last_child = PROFILE_NONE,
                                  .next_sibling = PROFILE_NONE};
    return profile->nodes.count - 1;
}

struct profile *profile_new(void) {
    struct profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        return NULL;

    profile->size = profile->pair_block = 1;
    profile->complete = profile->native = profile->has_rank_values = true;
    profile->output = "";
    append_node(profile, PROFILE_NONE, "", "");
    append_node(profile, PROFILE_NONE, "", "");

    if (profile->failed) {
        profile_free(profile);
        return NULL;
    }

    return profile;
}

void profile_free(struct profile *profile) {
    if (!profile)
        return;

    for (uint32_t i = 0; i < profile->nodes.count; i++)
        cells_free(&profile->nodes.items[i]);

    free(profile->compaction.expanded.items);
    free(profile->metrics.items);
    free(profile->nodes.items);
    free(profile->columns.items);
    free(profile->globals.items);
    free(profile->ranks.items);
    free(profile->positions.items);
    free(profile->pairs.items);
    free(profile->warnings.items);
    free(profile->rank_facts.items);
    free(profile->fact_pages.items);
    map_free(&profile->fact_page_index);
    map_free(&profile->merged_texts);
    recipe_free(profile->recipe);
    free(profile->interned.items);
    arena_free(&profile->strings);
    map_free(&profile->string_index);
    map_free(&profile->node_index);
    map_free(&profile->metric_index);
    map_free(&profile->global_index);
    text_free(&profile->scratch);
    free(profile);
}

/* Whether it is ASCII that needs no cleaning. Many names of rows have tabs. */
static bool is_plain(const char *string) {
    if (!string)
        return false;

    string += text_plain_length(string);
    while (*string == '\t' || *string == '\n')
        string += 1 + text_plain_length(string + 1);
    return !*string;
}

static const char *intern(struct profile *profile, const char *clean) {
    uint64_t key = hash_string(0, clean);
    for (uint32_t cursor = 0, i;
         (i = map_next(&profile->string_index, key, &cursor)) != MAP_NONE;) {
        if (strcmp(profile->interned.items[i], clean) == 0)
            return profile->interned.items[i];
    }

    const char *copy = arena_copy(&profile->strings, clean);
    const char **slot = copy ? ARRAY_ADD(profile->interned) : NULL;
    if (slot)
        *slot = copy;

    if (!slot || !map_add(&profile->string_index, key, profile->interned.count - 1)) {
        fail(profile);
        return "";
    }

    return copy;
}

const char *profile_string(struct profile *profile, const char *string) {
    if (is_plain(string))
        return intern(profile, string);
    text_truncate(&profile->scratch, 0);
    text_add_clean(&profile->scratch, string ? string : "");
    profile->failed |= profile->scratch.failed;
    return intern(profile, profile->scratch.failed ? "" : text_string(&profile->scratch));
}

uint32_t profile_find_metric(const struct profile *profile, const char *name) {
    uint64_t key = hash_string(0, name);
    uint32_t cursor = 0, metric;
    while ((metric = map_next(&profile->metric_index, key, &cursor)) != MAP_NONE &&
           strcmp(profile->metrics.items[metric].name, name) != 0) {
    }
    return metric;
}

uint32_t profile_metric(struct profile *profile, const char *name, const char *unit) {
    if (!is_plain(name))
        name = profile_string(profile, name);

    uint32_t found = profile_find_metric(profile, name);
    if (found != PROFILE_NONE)
        return found;

    struct profile_metric *metric = ARRAY_ADD(profile->metrics);
    if (!metric)
        return fail(profile);

    *metric = (struct profile_metric){intern(profile, name), profile_string(profile, unit)};
    found = profile->metrics.count - 1;
    return map_add(&profile->metric_index, hash_string(0, name), found) ? found : fail(profile);
}

static bool is_node(const struct profile *profile, uint32_t node, uint32_t parent,
                    const char *name) {
    return profile->nodes.items[node].parent == parent &&
           strcmp(profile->nodes.items[node].name, name) == 0;
}

static uint32_t find_node(const struct profile *profile, uint64_t key, uint32_t parent,
                          const char *name) {
    uint32_t cursor = 0, node;
    while ((node = map_next(&profile->node_index, key, &cursor)) != MAP_NONE &&
           !is_node(profile, node, parent, name)) {
    }
    return node;
}

uint32_t profile_find_node(const struct profile *profile, uint32_t parent, const char *name) {
    return find_node(profile, hash_string(parent, name), parent, name);
}

uint32_t profile_find_table(const struct profile *profile, const char *name) {
    return profile_find_node(profile, PROFILE_TABLES, name);
}

/* `name` is the profile's own. */
static uint32_t add_child(struct profile *profile, uint64_t key, uint32_t parent,
                          const char *attribute, const char *name) {
    /* Most nodes are of the kind of the one before. */
    const char *kind = profile->nodes.items[profile->nodes.count - 1].attribute;
    if (!attribute || !*kind || strcmp(kind, attribute) != 0)
        kind = profile_string(profile, attribute);

    uint32_t node = append_node(profile, parent, kind, name);
    if (node == PROFILE_NONE)
        return node;

    struct profile_node *nodes = profile->nodes.items, *above = &nodes[parent];
    nodes[node].depth = above->depth + 1;
    if (above->first_child == PROFILE_NONE)
        above->first_child = node;
    else
        nodes[above->last_child].next_sibling = node;

    above->last_child = node;
    return map_add(&profile->node_index, key, node) ? node : fail(profile);
}

uint32_t profile_node(struct profile *profile, uint32_t parent, const char *attribute,
                      const char *name) {
    if (parent == PROFILE_NONE)
        return PROFILE_NONE;

    /* Ranks and runs are alike, so the node after the last one found is a good guess. */
    uint32_t node = profile->last_node + 1;
    if (name && node < profile->nodes.count && is_node(profile, node, parent, name))
        return profile->last_node = node;
    if (!is_plain(name))
        name = profile_string(profile, name);

    uint64_t key = hash_string(parent, name);
    node = find_node(profile, key, parent, name);
    if (node == PROFILE_NONE)
        node = add_child(profile, key, parent, attribute, intern(profile, name));

    return profile->last_node = node;
}

uint32_t profile_table(struct profile *profile, const char *name) {
    return profile_node(profile, PROFILE_TABLES, "", name);
}

uint32_t profile_walk(const struct profile *profile, uint32_t top, uint32_t node) {
    const struct profile_node *nodes = profile->nodes.items;
    if (nodes[node].first_child != PROFILE_NONE)
        return nodes[node].first_child;
    while (node != top && nodes[node].next_sibling == PROFILE_NONE)
        node = nodes[node].parent;
    return node == top ? PROFILE_NONE : nodes[node].next_sibling;
}

bool profile_is_mpi(const struct profile *profile, uint32_t node) {
    return strcmp(profile->nodes.items[node].attribute, ATTRIBUTE_MPI) == 0;
}

bool profile_is_outside_run(const char *function) {
    return strcmp(function, "MPI_Init") == 0 || strcmp(function, "MPI_Init_thread") == 0 ||
           strcmp(function, "MPI_Finalize") == 0;
}

bool profile_is_others(const struct profile *profile, uint32_t node) {
    return strcmp(profile->nodes.items[node].name, PROFILE_OTHERS) == 0;
}
