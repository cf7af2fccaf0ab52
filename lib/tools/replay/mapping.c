#include "tools/replay/mapping.h"

#include "tools/replay/items.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

uint32_t mapping_ranks(const struct mapping *mapping) {
    uint32_t ranks = 0;
    for (uint32_t job = 0; job < mapping->job_sizes.count; job++)
        ranks += mapping->job_sizes.items[job];
    return ranks;
}

/* UINT32_MAX unless the word is a number of up to nine digits. */
static uint32_t number_in(const char *word) {
    size_t digits = strspn(word, "0123456789");
    return digits && digits <= 9 && !word[digits] ? (uint32_t)strtoul(word, NULL, 10) : UINT32_MAX;
}

/* `words` is RANK NODE, or JOB RANK NODE. */
static bool find_rank(const struct mapping *mapping, char *const *words, int count, uint32_t *rank,
                      struct error *error) {
    uint32_t jobs = mapping->job_sizes.count, job = count == 3 ? number_in(words[0]) : 1;
    if (count == 2 && jobs > 1)
        return error_set(error, "with several jobs, write JOB RANK NODE");
    if (job < 1 || job > jobs)
        return error_set(error, "there is no job '%s'; they are 1 to %u", words[0], jobs);

    *rank = number_in(words[count - 2]);
    if (*rank >= mapping->job_sizes.items[job - 1])
        return error_set(error, "there is no rank '%s'; they are 0 to %u", words[count - 2],
                         mapping->job_sizes.items[job - 1] - 1);

    for (uint32_t earlier = 0; earlier + 1 < job; earlier++)
        *rank += mapping->job_sizes.items[earlier];
    return true;
}

static bool read_line(struct mapping *mapping, char *line, uint32_t *placed, struct error *error) {
    char *words[3];
    int count = 0;
    for (char *word; (word = strsep(&line, " \t\r,"));) {
        if (*word && count == 3)
            return error_set(error, "expected NODE, RANK NODE or JOB RANK NODE");
        if (*word)
            words[count++] = word;
    }

    if (!count)
        return true;

    uint32_t rank = *placed;
    if (count > 1 && !find_rank(mapping, words, count, &rank, error))
        return false;
    if (rank == mapping_ranks(mapping))
        return error_set(error, "all %u ranks are placed already", rank);
    if (mapping->listed[rank])
        return error_set(error, "this rank is placed twice");

    mapping->listed[rank] = words[count - 1];
    ++*placed;
    return true;
}

static bool read_file(struct mapping *mapping, struct error *error) {
    uint32_t ranks = mapping_ranks(mapping), placed = 0, number = 1;
    mapping->listed = calloc(ranks + 1, sizeof *mapping->listed);
    if (!mapping->listed)
        return error_set(error, "out of memory");
    if (!items_read_file(mapping->name, &mapping->content, error))
        return false;

    for (char *rest = mapping->content.bytes, *line; (line = strsep(&rest, "\n")); number++)
        if (!read_line(mapping, line, &placed, error))
            return items_add_context(error, "%s, line %u", mapping->name, number);

    return placed == ranks ||
           error_set(error, "%s places %u of the %u ranks", mapping->name, placed, ranks);
}

bool mapping_parse(struct mapping *mapping, const char *text, struct error *error) {
    static const char *const names[] = {"block", "round-robin", "random"};
    bool cyclic = strcasecmp(text, "roundrobin") == 0 || strcasecmp(text, "round_robin") == 0;
    int kind = cyclic ? MAPPING_ROUND_ROBIN
                      : items_choose("a file or a mapping", text, names, COUNT_OF(names), error);

    mapping->kind = kind < 0 ? MAPPING_FILE : (enum mapping_kind)kind;
    mapping->name = kind < 0 ? text : names[kind];
    return kind >= 0 || (access(text, F_OK) == 0 && read_file(mapping, error));
}

static uint32_t nodes_for(uint32_t ranks, uint32_t ranks_per_node) {
    return ranks / ranks_per_node + (ranks % ranks_per_node != 0);
}

uint32_t mapping_nodes_needed(const struct mapping *mapping, uint32_t ranks_per_node) {
    uint32_t nodes = 0;
    if (mapping->kind != MAPPING_FILE) {
        for (uint32_t job = 0; job < mapping->job_sizes.count; job++)
            nodes += nodes_for(mapping->job_sizes.items[job], ranks_per_node);
        return nodes;
    }

    for (uint32_t rank = 0, ranks = mapping_ranks(mapping); rank < ranks; rank++) {
        uint32_t number = number_in(mapping->listed[rank]);
        if (number != UINT32_MAX && number >= nodes)
            nodes = number + 1;
    }

    return nodes ? nodes : 1;
}

static int by_name(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static bool place_listed(const struct mapping *mapping, const char *const *names,
                         uint32_t node_count, uint32_t *nodes, struct error *error) {
    for (uint32_t rank = 0, ranks = mapping_ranks(mapping); rank < ranks; rank++) {
        const char *word = mapping->listed[rank];
        const char *const *named = bsearch(&word, names, node_count, sizeof *names, by_name);
        nodes[rank] = named ? (uint32_t)(named - names) : number_in(word);
        if (nodes[rank] >= node_count)
            return error_set(error, "%s names the node '%s', but the nodes are %s to %s",
                             mapping->name, word, names[0], names[node_count - 1]);
    }

    return true;
}

/* nrand48 is the same sequence on every system. */
static void shuffle(uint32_t *items, uint32_t count, unsigned short state[3]) {
    for (; count > 1; count--) {
        uint32_t other = (uint32_t)nrand48(state) % count, last = items[count - 1];
        items[count - 1] = items[other];
        items[other] = last;
    }
}

/* Where a job's node number `index` lies when the jobs take nodes in turn. */
static uint32_t dealt_node(const struct mapping *mapping, uint32_t ranks_per_node, uint32_t job,
                           uint32_t index) {
    uint32_t node = 0;
    for (uint32_t other = 0; other < mapping->job_sizes.count; other++) {
        uint32_t size = nodes_for(mapping->job_sizes.items[other], ranks_per_node);
        uint32_t turns = index + (other < job);
        node += MIN(size, turns);
    }

    return node;
}

bool mapping_place(const struct mapping *mapping, uint32_t ranks_per_node, const char *const *names,
                   uint32_t node_count, uint32_t *nodes, struct error *error) {
    if (mapping->kind == MAPPING_FILE)
        return place_listed(mapping, names, node_count, nodes, error);

    uint32_t needed = mapping_nodes_needed(mapping, ranks_per_node);
    if (needed > node_count)
        return error_set(error,
                         "the platform has %u hosts, and %u are needed; raise --ranks-per-node",
                         node_count, needed);

    uint32_t *order = malloc(node_count * sizeof *order);
    if (!order)
        return error_set(error, "out of memory");

    for (uint32_t node = 0; node < node_count; node++)
        order[node] = node;

    unsigned short state[3] = {0x330e, mapping->seed & 0xffff, mapping->seed >> 16 & 0xffff};
    if (mapping->kind == MAPPING_RANDOM)
        shuffle(order, node_count, state);

    for (uint32_t job = 0, first = 0; job < mapping->job_sizes.count; job++) {
        uint32_t size = mapping->job_sizes.items[job], own = nodes_for(size, ranks_per_node);
        for (uint32_t rank = 0; rank < size; rank++)
            nodes[rank] = mapping->kind == MAPPING_ROUND_ROBIN
                              ? dealt_node(mapping, ranks_per_node, job, rank % own)
                              : order[first + rank / ranks_per_node];

        if (mapping->kind == MAPPING_RANDOM)
            shuffle(nodes, size, state);
        nodes += size;
        first += own;
    }

    free(order);
    return true;
}

void mapping_free(struct mapping *mapping) {
    free(mapping->job_sizes.items);
    free(mapping->listed);
    text_free(&mapping->content);
}
