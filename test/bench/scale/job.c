#include "job.h"

#include "measure.h"
#include "modes/placement/names.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A name that is a rank's own ends in this mark and the rank. */
#define OWN "@0"

enum { CALLS = 1000, RANKS_ON_A_HOST = 64, BRANCHES = 7, FRAMES = 500, ROWS = 100 };

static void put(struct profile *profile, uint32_t node, const char *metric, const char *unit,
                uint64_t value) {
    profile_add_value(profile, node, profile_metric(profile, metric, unit), 0, value);
}

static uint64_t some_ns(uint32_t seed) { return 100000 + hash_string(seed, "") % 100000000; }

static void put_messages(struct profile *profile, uint32_t node, bool sent, uint64_t count) {
    static const struct {
        const char *suffix, *unit;
        uint64_t each, fixed;
    } parts[] = {{"", "bytes", 4096, 0},      {".count", "count", 1, 0},
                 {".size.13", "count", 1, 0}, {".min", "bytes", 0, 4096},
                 {".max", "bytes", 0, 4096},  {".peers", "count", 0, 26}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char metric[64];
        snprintf(metric, sizeof metric, "p2p.%s%s", sent ? "sent" : "received", parts[i].suffix);
        put(profile, node, metric, parts[i].unit, parts[i].each * count + parts[i].fixed);
    }
}

static void put_call(struct profile *profile, uint32_t node, uint64_t calls, uint64_t ns) {
    bool sends = strcmp(profile->nodes.items[node].name, "MPI_Isend") == 0;
    put_messages(profile, node, sends, calls);
    if (sends)
        return;
    put(profile, node, "wait.calls.13", "count", calls);
    put(profile, node, "wait.time.13", "ns", ns);
    put(profile, node, "wait.fastest.13", "ns", 90);
}

/* Two nodes in seven are MPI calls. Returns the time in them. */
static uint64_t add_tree(struct profile *profile, const struct job *job) {
    static const char *const functions[] = {"MPI_Isend", "MPI_Waitall"};
    struct {
        uint64_t ns, mpi_ns;
    } *beneath = calloc(job->nodes + 2, sizeof *beneath), in_function[2] = {{0}};
    uint32_t *regions = calloc(job->nodes + 1, sizeof *regions), count = 1, call_nodes[2] = {0};
    require(beneath && regions, "out of memory");
    for (uint32_t i = 0; i < job->nodes; i++) {
        char name[64];
        snprintf(name, sizeof name, "solve_phase_%u%s", i,
                 job->own & OWN_REGIONS && i >= BRANCHES ? OWN : "");
        if (i % BRANCHES >= BRANCHES - COUNT_OF(functions))
            profile_node(profile, regions[i / BRANCHES], ATTRIBUTE_MPI,
                         functions[i % BRANCHES % 2]);
        else
            regions[count++] = profile_node(profile, regions[i / BRANCHES], "region", name);
    }
    for (uint32_t node = profile->nodes.count; node-- > 0;) {
        if (node == PROFILE_TABLES)
            continue;
        uint64_t self_ns = some_ns(job->seed + node), ns = beneath[node].ns + self_ns;
        if (node != PROFILE_ROOT)
            put(profile, node, METRIC_CALLS, "count", CALLS);
        put(profile, node, METRIC_TIME, "ns", ns);
        put(profile, node, METRIC_SELF, "ns", self_ns);
        if (profile_is_mpi(profile, node)) {
            int function = strcmp(profile->nodes.items[node].name, functions[0]) != 0;
            if (!job->times_only)
                put_call(profile, node, CALLS, ns);
            in_function[function].ns += beneath[node].mpi_ns = ns;
            call_nodes[function]++;
        } else {
            put(profile, node, METRIC_COMPUTE, "ns", ns - beneath[node].mpi_ns);
        }
        if (job->own & OWN_METRICS)
            put(profile, node, "queue.length" OWN, "count", node);
        if (node == PROFILE_ROOT)
            break;
        beneath[profile->nodes.items[node].parent].ns += ns;
        beneath[profile->nodes.items[node].parent].mpi_ns += beneath[node].mpi_ns;
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        uint32_t row = profile_node(profile, profile_table(profile, TABLE_FUNCTIONS), ATTRIBUTE_MPI,
                                    functions[i]);
        put(profile, row, METRIC_CALLS, "count", (uint64_t)CALLS * call_nodes[i]);
        put(profile, row, METRIC_TIME, "ns", in_function[i].ns);
        if (!job->times_only)
            put_call(profile, row, (uint64_t)CALLS * call_nodes[i], in_function[i].ns);
    }
    free(beneath);
    free(regions);
    return in_function[0].ns + in_function[1].ns;
}

static void add_own_rows(struct profile *profile) {
    enum { DEPTH = 10 };
    char name[64];
    for (uint32_t i = 0, row = 0; i < FRAMES; i++) {
        snprintf(name, sizeof name, "libsolver.so+0x%x" OWN, 0x4000 + 48 * i);
        row = profile_node(profile, i % DEPTH ? row : profile_table(profile, "stacks"),
                           "source.function", name);
        put(profile, row, "sampled", "ns", some_ns(i / DEPTH) * (DEPTH - i % DEPTH));
        put(profile, row, "sampled.self", "ns", some_ns(i / DEPTH));
    }
    for (uint32_t i = 0; i < ROWS; i++) {
        snprintf(name, sizeof name, "patch_%u" OWN, i);
        put(profile, profile_node(profile, profile_table(profile, "patches"), "", name), "cells",
            "count", 4096);
    }
}

/* The ranks lie in rows and planes of a cube's width, and the ends are joined. */
static void add_neighbours(struct profile *profile) {
    int64_t size = profile->size, side = llround(cbrt(profile->size));
    for (int i = 0; i < 27; i++) {
        int64_t offset = i % 3 - 1 + side * (i / 3 % 3 - 1) + side * side * (i / 9 - 1);
        if (offset)
            profile_add_pair(profile,
                             &(struct profile_pair){0, (uint32_t)((offset + 2 * size) % size),
                                                    11000, 11000 * UINT64_C(4096)});
    }
}

static void add_columns(struct profile *profile) {
    static const char *const statistics[] = {"min", "max", "avg", "sum"};
    static const struct profile_column sources[] = {
        {"inclusive#sum#time.duration", "time/rank", "sec", METRIC_TIME, 0, PROFILE_DOUBLE, 9},
        {"scale#sum#time.duration.ns", "time/rank (exc)", "sec", METRIC_SELF, 0, PROFILE_DOUBLE, 9},
        {"sum#rc.count", "Calls/rank", "count", METRIC_CALLS, 0, PROFILE_UINT, 0}};
    for (size_t i = 0; i < COUNT_OF(sources) * COUNT_OF(statistics); i++) {
        char name[64];
        struct profile_column column = sources[i / COUNT_OF(statistics)];
        column.statistic = i % COUNT_OF(statistics);
        snprintf(name, sizeof name, "%s#%s", statistics[column.statistic], column.name);
        column.name = name;
        profile_add_column(profile, &column);
    }
}

static void add_texts(struct profile *profile, bool own) {
    struct text text = {0};
    for (int i = 0; i < 16; i++)
        text_printf(&text, "SOME_SETTING_%d=the-value-of-it\n", i);
    text_add(&text, own ? "CUDA_VISIBLE_DEVICES=GPU" OWN : "CUDA_VISIBLE_DEVICES=0");
    profile_set_rank_fact(profile, 0, FACT_SETTINGS, text_string(&text));
    profile_set_rank_fact(profile, 0, FACT_CPUS, "0");
    profile_set_rank_fact(profile, 0, FACT_THREADS, "1=0");
    profile_set_rank_fact(profile, 0, FACT_SCHEDULE, "99 0");
    text_truncate(&text, 0);
    for (int core = 0; core < RANKS_ON_A_HOST; core++)
        text_printf(&text, "%s%d=%d", core ? " " : "", core, core);
    profile_set_rank_fact(profile, 0, FACT_CORES, text_string(&text));
    for (int i = 0; own && i < 3; i++) {
        text_truncate(&text, 0);
        text_printf(&text, "region %d was ended, but the innermost open one is task" OWN, i);
        profile_add_warning(profile, &(struct profile_warning){text_string(&text), 0, 1});
    }
    if (own) {
        profile_set_rank_fact(profile, 0, "device" OWN, "present");
        profile_set_text(profile, "subdomain" OWN, "interior");
    }
    text_free(&text);
}

struct profile *job_first_rank(const struct job *job) {
    struct profile *profile = profile_new();
    require(profile, "out of memory");
    profile->size = job->size;
    uint64_t mpi_ns = add_tree(profile, job);
    const struct profile_cell *run =
        profile_find_cell(profile, PROFILE_ROOT, profile_find_metric(profile, METRIC_TIME));
    profile_add_rank(profile, &(struct profile_rank){0, "nid000000", (uint64_t)run->sum, mpi_ns});
    if (!job->times_only)
        add_neighbours(profile);
    add_columns(profile);
    add_texts(profile, job->own & OWN_TEXTS);
    if (job->own & OWN_ROWS)
        add_own_rows(profile);
    if (job->own & OWN_METRICS)
        profile_add_column(profile,
                           &(struct profile_column){"max#queue" OWN, "", "", "queue.length" OWN,
                                                    PROFILE_MAX, PROFILE_UINT, 0});
    profile_finish(profile);
    return profile;
}

struct move {
    struct profile *to;
    uint32_t by;
    long double slowdown;
    struct text name;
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

static void move_cell(struct move *move, uint32_t node, const struct profile_cell *cell) {
    struct profile *to = move->to;
    long double factor = strcmp(to->metrics.items[cell->metric].unit, "ns") ? 1 : move->slowdown;
    for (uint32_t i = 0; i < profile_cell_entries(cell); i++) {
        struct rank_value sample = profile_cell_entry(cell, i);
        profile_add_value(to, node, cell->metric, sample.rank + move->by,
                          roundl(sample.value * factor));
    }
    struct profile_cell *moved =
        profile_cell_entries(cell) ? NULL : profile_cell(to, node, cell->metric);
    if (!moved)
        return;
    *moved = *cell;
    moved->min = roundl(cell->min * factor);
    moved->max = roundl(cell->max * factor);
    moved->sum = roundl(cell->sum * factor);
    moved->min_rank += cell->min_rank == PROFILE_NONE ? 0 : move->by;
    moved->max_rank += cell->max_rank == PROFILE_NONE ? 0 : move->by;
}

static void move_trees(struct move *move, const struct profile *from) {
    for (uint32_t i = 0; i < from->metrics.count; i++)
        profile_metric(move->to, moved_name(move, from->metrics.items[i].name),
                       from->metrics.items[i].unit);
    for (uint32_t i = 0; i < from->nodes.count; i++) {
        const struct profile_node *node = &from->nodes.items[i];
        if (node->parent != PROFILE_NONE)
            profile_node(move->to, node->parent, node->attribute, moved_name(move, node->name));
        for (uint32_t j = 0; j < node->cells.count; j++)
            move_cell(move, i, &node->cells.items[j]);
    }
}

static void move_fact(struct move *move, const struct profile_rank_fact *fact, bool own) {
    uint32_t rank = fact->rank + move->by, cpu = rank % RANKS_ON_A_HOST;
    const char *value = moved_name(move, fact->value);
    char cpus[32] = "1=";
    if (strcmp(fact->name, FACT_CORES) == 0 && cpu && !own)
        return;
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
    struct move move = {profile_new(), by, 0.95L + some_ns(by) / 1e9L, {0}};
    require(move.to, "out of memory");
    move.to->size = held->size;
    move.to->has_rank_values = held->has_rank_values;
    move.to->pair_block = held->pair_block;
    move.to->unweighed_bytes = held->unweighed_bytes;
    move_trees(&move, held);
    move_ranks(&move, held, job->own & OWN_TEXTS);
    move_words(&move, held);
    text_free(&move.name);
    require(!move.to->failed, "out of memory");
    return move.to;
}
