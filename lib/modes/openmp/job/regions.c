#include "modes/openmp/job/regions.h"

#include "job/core/modules.h"
#include "job/core/rows.h"
#include "modes/openmp/job/sites.h"
#include "profile/packed.h"
#include "profile/teams.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name, *unit;
    unsigned keep;
} totals[REGION_TOTALS] = {
    [TOTAL_THREADS] = {METRIC_TEAM_THREADS, "count", RANKTAP_KEEP_MAX},
    [TOTAL_ALONE] = {METRIC_TEAM_ALONE, RANKTAP_TICKS, RANKTAP_KEEP_SUM},
    [TOTAL_TOGETHER] = {METRIC_TEAM_TOGETHER, RANKTAP_TICKS, RANKTAP_KEEP_SUM},
    [TOTAL_PHASES] = {METRIC_TEAM_PHASES, "count", RANKTAP_KEEP_SUM},
    [TOTAL_THREAD_TIME] = {METRIC_TEAM_THREAD_TIME, RANKTAP_TICKS, RANKTAP_KEEP_SUM},
    [TOTAL_IMBALANCE] = {METRIC_TEAM_IMBALANCE, RANKTAP_TICKS, RANKTAP_KEEP_SUM},
    [TOTAL_OVERHEAD] = {METRIC_TEAM_OVERHEAD, RANKTAP_TICKS, RANKTAP_KEEP_SUM},
    [TOTAL_MPI] = {METRIC_TEAM_MPI, "ns", RANKTAP_KEEP_SUM},
    [TOTAL_ONE_BUSY] = {METRIC_TEAM_ONE_BUSY, RANKTAP_TICKS, RANKTAP_KEEP_SUM},
    [TOTAL_WITH_TASKS] = {METRIC_TEAM_WITH_TASKS, RANKTAP_TICKS, RANKTAP_KEEP_SUM},
    [TOTAL_LOCKS] = {METRIC_TEAM_LOCKS, RANKTAP_TICKS, RANKTAP_KEEP_SUM},
    [TOTAL_TASKS] = {METRIC_TEAM_TASKS, "count", RANKTAP_KEEP_SUM},
};

static uint32_t metrics[REGION_TOTALS];

void regions_declare(const struct ranktap_host *host, struct ranktap_channel *channel) {
    for (int i = 0; i < REGION_TOTALS; i++)
        SHARED_STORE(metrics[i],
                     host->shared_metric(channel, totals[i].name, totals[i].unit, totals[i].keep));
    host->show(channel, TABLE_TEAMS, RANKTAP_IN_TABLE);
}

static uint64_t row_hash(uint64_t region_code, uintptr_t barrier) {
    return (region_code * HASH_MULTIPLIER + barrier + 1) * HASH_MULTIPLIER;
}

static uint64_t code_of_call(uintptr_t return_address) {
    uint64_t code = return_address ? modules_code(return_address - 1) : 0;
    modules_note(code);
    return code;
}

/* Returns the row's offset, or that of the root if there is no room. */
OUT_OF_LINE static uint32_t make_row(struct tree *tree, uint32_t root, const struct site *site,
                                     uintptr_t barrier) {
    struct guard guard;
    guard_enter(&guard);

    /* clang's bodies need not have their function's name, or their pragma's line. */
    uint64_t naming = site->code, other = code_of_call(SHARED_LOAD(site->starter));
    if (site->call == CALL_FORK && other) {
        naming = other;
        other = site->code;
    }

    char name[64];
    snprintf(name, sizeof name, "%" PRIx64 " %" PRIx64 " %" PRIx64, naming, code_of_call(barrier),
             other);
    modules_note(site->code);

    uint32_t row = rows_make(tree, root, row_hash(site->code, barrier),
                             barrier ? TABLE_TEAM_BARRIERS : TABLE_TEAMS, name);

    guard_leave(&guard);
    return row;
}

HOT_INLINE uint32_t find_row(struct tree *tree, uint32_t root, const struct site *site,
                             uintptr_t barrier) {
    struct journal_node *row = tree_find(tree, root, TREE_ROW_KEY(row_hash(site->code, barrier)));
    return LIKELY(row) ? tree_offset(tree, row) : make_row(tree, root, site, barrier);
}

/* Visits add straight to a total's sum. Its one value tells the view that it is in use. */
static struct journal_value *find_total(struct ranktap_thread *thread, uint32_t row,
                                        enum region_total total) {
    uint64_t key = thread_value_key(SHARED_LOAD(metrics[total]), 0);
    if (!tree_find(&thread->tree, row, key))
        thread_add_slowly(thread, row, key, total == TOTAL_THREADS);
    return tree_find(&thread->tree, row, key);
}

bool region_prepare(struct region *region, struct ranktap_thread *thread, const struct site *site) {
    struct tree *tree = &thread->tree;
    uint32_t root = tree_current_root(tree), row = find_row(tree, root, site, 0);
    if (row == root)
        return false;

    struct journal_value *found[REGION_TOTALS];
    for (enum region_total total = 0; total < REGION_TOTALS; total++) {
        found[total] = find_total(thread, row, total);
        if (!found[total])
            return false;
    }

    memcpy(region->totals, found, sizeof found);
    region->row = tree_node(tree, row);
    region->site = site;
    region->epoch = thread->epoch;
    return true;
}

void region_add_wait(const struct region *region, const void *address, enum region_total total,
                     uint64_t ticks) {
    if (!address)
        return;

    struct ranktap_thread *thread = thread_locals.thread;
    uint32_t root = region->row->record.parent;
    uint32_t row = find_row(&thread->tree, root, region->site, (uintptr_t)address);
    if (LIKELY(row != root))
        thread_add_value(thread, row, SHARED_LOAD(metrics[total]), RANKTAP_NO_PEER, ticks);
}

void regions_note_team_size(uint32_t threads) {
    struct guard guard;
    guard_enter(&guard);

    char value[48];
    snprintf(value, sizeof value, "%u %ld", threads, sysconf(_SC_NPROCESSORS_ONLN));

    struct text row = {0};
    packed_row(&row, "fact");
    packed_string(&row, FACT_TEAM_SIZE);
    packed_string(&row, value);
    runtime_add_note(NULL, &row);

    guard_leave(&guard);
}
