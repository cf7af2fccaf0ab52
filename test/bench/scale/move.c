/* Copies of a profile, as other ranks of the job would hold it. */
#include "job.h"

#include "measure.h"
#include "modes/files/names.h"
#include "modes/groups/communicator_table.h"
#include "modes/placement/names.h"
#include "modes/timeline/names.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

struct move {
    struct profile *to;
    uint32_t by;
    long double slowdown;
    struct text name;
    uint32_t *node_of;
};

static const char *moved_name(struct move *move, const char *name) {
    const char *mark = strrchr(name, OWN[0]);
    if (!mark)
        return name;
    text_truncate(&move->name, 0);
    text_add_bytes(&move->name, name, (size_t)(mark + 1 - name));
    text_add_u64(&move->name, strtoull(mark + 1, NULL, 10) + move->by);
    return profile_string(move->to, text_string(&move->name));
}

/* A file's name ends in the number of its rank. */
static bool holds_rank(const struct profile_metric *metric) {
    return strcmp(metric->name, METRIC_MEMBER) == 0 ||
           has_prefix(metric->name, METRIC_FILES_NUMBER "0.");
}

static void move_cell(struct move *move, uint32_t node, const struct profile_cell *cell) {
    struct profile *to = move->to;
    const struct profile_metric *metric = &to->metrics.items[cell->metric];
    bool is_time = strcmp(metric->unit, "ns") == 0 || strcmp(metric->unit, "us") == 0;
    long double factor = is_time ? move->slowdown : 1;
    long double shift = holds_rank(metric) ? move->by : 0;

    for (uint32_t i = 0; i < profile_cell_entries(cell); i++) {
        struct rank_value sample = profile_cell_entry(cell, i);
        profile_add_value(to, node, cell->metric, sample.rank + move->by,
                          roundl(sample.value * factor) + shift);
    }
    struct profile_cell *moved =
        profile_cell_entries(cell) ? NULL : profile_cell(to, node, cell->metric);
    if (!moved)
        return;
    *moved = *cell;
    moved->min = roundl(cell->min * factor) + shift;
    moved->max = roundl(cell->max * factor) + shift;
    moved->sum = roundl(cell->sum * factor) + shift * cell->ranks;
    moved->min_rank += cell->min_rank == PROFILE_NONE ? 0 : move->by;
    moved->max_rank += cell->max_rank == PROFILE_NONE ? 0 : move->by;
}

/* The timeline's rows are named by the first rank of a group. */
static const char *moved_row_name(struct move *move, const struct profile *from, uint32_t row) {
    const struct profile_node *nodes = from->nodes.items, *node = &nodes[row];
    uint32_t table = profile_find_table(from, TABLE_TIMELINE);
    if (node->depth != 3 || nodes[node->parent].parent != table)
        return moved_name(move, node->name);

    uint64_t rank = strtoull(node->name, NULL, 10) + move->by;
    text_truncate(&move->name, 0);
    text_add_u64(&move->name, rank - rank % timeline_ranks_per_group(from->size));
    return text_string(&move->name);
}

static void move_trees(struct move *move, const struct profile *from) {
    for (uint32_t i = 0; i < from->metrics.count; i++)
        profile_metric(move->to, moved_name(move, from->metrics.items[i].name),
                       from->metrics.items[i].unit);

    for (uint32_t i = 0; i < from->nodes.count; i++) {
        const struct profile_node *node = profile_expand(from, i);
        move->node_of[i] = i;
        if (node->parent != PROFILE_NONE)
            move->node_of[i] = profile_node(move->to, move->node_of[node->parent], node->attribute,
                                            moved_row_name(move, from, i));

        for (uint32_t j = 0; j < node->cells.count; j++)
            move_cell(move, move->node_of[i], &node->cells.items[j]);
        profile_compact(move->to);
    }
}

static void move_fact(struct move *move, const struct profile_rank_fact *fact, bool own) {
    uint32_t rank = fact->rank + move->by, cpu = rank % RANKS_ON_A_HOST;
    const char *value = moved_name(move, fact->value);
    char cpus[32] = "1=";
    if (has_prefix(fact->name, "topology.") && cpu && !own)
        return;

    if (strcmp(fact->name, FACT_SCHEDULE) == 0) {
        snprintf(cpus, sizeof cpus, "%u %u", 99 - (unsigned)(some_ns(rank) % 10), rank % 3);
        value = cpus;
    }

    if (strcmp(fact->name, FACT_CPUS) == 0 || strcmp(fact->name, FACT_THREADS) == 0) {
        snprintf(cpus + 2, sizeof cpus - 2, own ? "%u,%u" : "%u", cpu, rank / RANKS_ON_A_HOST + 64);
        value = strcmp(fact->name, FACT_CPUS) == 0 ? cpus + 2 : cpus;
    }
    profile_set_rank_fact(move->to, rank, moved_name(move, fact->name), value);
}

static void move_ranks(struct move *move, const struct profile *from, bool own) {
    for (uint32_t i = 0; i < from->ranks.count; i++) {
        struct profile_rank rank = from->ranks.items[i];
        char host[16];
        rank.rank += move->by;
        rank.run_ns = (uint64_t)(rank.run_ns * move->slowdown);
        rank.mpi_ns = (uint64_t)(rank.mpi_ns * move->slowdown);
        snprintf(host, sizeof host, "nid%06u", own ? rank.rank : rank.rank / RANKS_ON_A_HOST);
        rank.host = host;
        profile_add_rank(move->to, &rank);
    }
    for (uint32_t i = 0; i < from->rank_facts.count; i++)
        move_fact(move, &from->rank_facts.items[i], own);
    for (uint32_t i = 0; i < from->pairs.count; i++) {
        struct profile_pair pair = from->pairs.items[i];
        pair.from += move->by;
        pair.to = (pair.to + move->by) % from->size;
        profile_add_pair(move->to, &pair);
    }
}

static void move_words(struct move *move, const struct profile *from) {
    for (uint32_t i = 0; i < from->columns.count; i++) {
        struct profile_column column = from->columns.items[i];
        column.name = moved_name(move, column.name);
        column.metric = moved_name(move, column.metric);
        profile_add_column(move->to, &column);
    }
    for (uint32_t i = 0; i < from->globals.count; i++)
        profile_set_text(move->to, moved_name(move, from->globals.items[i].name),
                         from->globals.items[i].value);
    for (uint32_t i = 0; i < from->warnings.count; i++) {
        struct profile_warning warning = from->warnings.items[i];
        warning.text = moved_name(move, warning.text);
        warning.first_rank += warning.ranks ? move->by : 0;
        profile_add_warning(move->to, &warning);
    }
}

struct profile *job_move(const struct job *job, const struct profile *held, uint32_t by) {
    struct move move = {profile_new(),
                        by,
                        0.95L + some_ns(by) / 1e9L,
                        {0},
                        calloc(held->nodes.count, sizeof *move.node_of)};
    require(move.to && move.node_of, "out of memory");
    move.to->compaction.enabled = held->compaction.enabled;
    move.to->limit_bytes = held->limit_bytes;
    move.to->size = held->size;
    move.to->has_rank_values = held->has_rank_values;
    move.to->pair_block = held->pair_block;
    move.to->unweighed_bytes = held->unweighed_bytes;
    move_trees(&move, held);
    move_ranks(&move, held, job->own & OWN_TEXTS);
    move_words(&move, held);
    text_free(&move.name);
    free(move.node_of);
    require(!move.to->failed, "out of memory");
    return move.to;
}
