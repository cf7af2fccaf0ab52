#include "job.h"

#include "measure.h"
#include "modes/placement/names.h"
#include "recorded.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { CALLS = 1000, BRANCHES = 7, FRAMES = 500, ROWS = 100 };

static void put(struct profile *profile, uint32_t node, const char *metric, const char *unit,
                uint64_t value) {
    profile_add_value(profile, node, profile_metric(profile, metric, unit), 0, value);
}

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

static void make_up_rank(struct profile *profile, const struct job *job) {
    uint64_t mpi_ns = add_tree(profile, job);
    const struct profile_cell *run =
        profile_find_cell(profile, PROFILE_ROOT, profile_find_metric(profile, METRIC_TIME));
    profile_add_rank(profile, &(struct profile_rank){0, "nid000000", (uint64_t)run->sum, mpi_ns});
    add_columns(profile);
}

struct profile *job_first_rank(const struct job *job) {
    struct profile *profile = profile_new();
    require(profile, "out of memory");
    profile->size = job->size;
    if (job->recorded)
        recorded_copy_first_rank(profile, job->recorded);
    else
        make_up_rank(profile, job);

    if (!job->times_only)
        add_neighbours(profile);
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
