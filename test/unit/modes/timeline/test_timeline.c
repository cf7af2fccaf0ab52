/* Bins, and what the report makes of runs whose work over time is known exactly. */
#include "report/planted.h"

#include "cali/cali.h"
#include "modes/timeline/bins.h"
#include "modes/timeline/report/timeline.h"
#include "unit.h"

TEST(bins_keep_every_nanosecond_however_long_the_run) {
    struct bins bins = {.width_ns = TIMELINE_FIRST_WIDTH_NS};
    uint64_t span_ns = 0, work_ns = 0;

    for (uint64_t length_ns = 7; length_ns < 1000000000 * MS; length_ns += length_ns / 3) {
        bins_append(&bins, length_ns, (struct bin){length_ns / 3, 1});
        span_ns += length_ns;
        work_ns += length_ns / 3;
    }

    for (uint32_t i = 0; i < TIMELINE_BINS; i++)
        work_ns -= bins.each[i].work_ns;
    assert_int_equal(work_ns, 0);
    assert_int_equal(bins.span_ns, span_ns);
    assert_in_range(bins_used(&bins), TIMELINE_BINS / 2, TIMELINE_BINS);
}

TEST(work_stays_in_its_place_when_bins_merge) {
    struct bins bins = {.width_ns = 10 * MS};
    bins_append(&bins, 30 * MS, (struct bin){30 * MS, 3 * MS});
    bins_append(&bins, 970 * MS, (struct bin){0});

    assert_int_equal(bins.width_ns, 20 * MS);
    assert_int_equal(bins.each[0].work_ns, 20 * MS);
    assert_int_equal(bins.each[1].work_ns, 10 * MS);
    assert_int_equal(bins.each[1].queued_ns, MS);
    assert_int_equal(bins.each[2].work_ns, 0);
}

enum { STEPS = 100, STEP_MS = 100 };

/* The share of a step for which a rank works. It waits in MPI for the rest. */
typedef double pattern(uint32_t rank, uint32_t step);

static void add_bins(struct profile *profile, uint32_t rank, const struct bins *bins) {
    char name[32];
    snprintf(name, sizeof name, "%llu", (unsigned long long)bins->width_ns);
    uint32_t row = profile_node(profile, profile_table(profile, TABLE_TIMELINE), "", name);
    snprintf(name, sizeof name, "%u", rank - rank % timeline_ranks_per_group(profile->size));
    row = profile_node(profile, row, "", name);

    put(profile, row, METRIC_SPAN, rank, bins->span_ns);
    for (uint32_t i = 0; i < bins_used(bins); i++) {
        uint64_t work_us = bins->each[i].work_ns / 1000;
        snprintf(name, sizeof name, METRIC_BIN_WORK "%u", i);
        put(profile, row, name, rank, work_us);
    }
}

static struct profile *run_of(uint32_t size, pattern *work) {
    struct profile *profile = profile_new();
    profile->size = size;
    profile->has_rank_values = size < 100;

    for (uint32_t rank = 0; rank < size; rank++) {
        struct bins bins = {.width_ns = TIMELINE_FIRST_WIDTH_NS};
        uint64_t work_ns = 0;
        for (uint32_t step = 0; step < STEPS; step++) {
            uint64_t ns = spread_count(work(rank, step) * STEP_MS * MS);
            bins_append(&bins, STEP_MS * MS, (struct bin){ns, 0});
            work_ns += ns;
        }

        uint64_t mpi_ns = bins.span_ns - work_ns;
        visit(profile, node_at(profile, "MPI_Barrier"), rank, STEPS, mpi_ns, mpi_ns);
        visit(profile, function_row(profile, "MPI_Barrier"), rank, STEPS, mpi_ns, mpi_ns);
        profile_add_rank(profile, &(struct profile_rank){rank, "a", bins.span_ns, mpi_ns});
        add_bins(profile, rank, &bins);
    }

    return profile;
}

static void assert_first_finding(uint32_t size, pattern *work, const char *title,
                                 const char *evidence) {
    struct profile *profile = run_of(size, work);
    struct summary summary = summary_of(profile, PROFILE_NONE);
    struct findings findings;
    assert_true(findings_build(&findings, &summary));

    assert_string_equal(findings.all.count ? findings.all.items[0].kind->title : "", title);
    if (findings.all.count)
        assert_contains(text_string(&findings.all.items[0].evidence), evidence);

    findings_free(&findings);
    summary_free(&summary);
    profile_free(profile);
}

static double reads_alone(uint32_t rank, uint32_t step) { return step < 32 && rank ? 0 : 1; }

static double reads_then_lags(uint32_t rank, uint32_t step) {
    return rank ? reads_alone(rank, step) * 0.6 : 1;
}

static double writes_at_intervals(uint32_t rank, uint32_t step) {
    return step % 30 < 10 && step < 70 && rank ? 0 : 1;
}

static double writes_at_the_end(uint32_t rank, uint32_t step) { return step >= 70 && rank ? 0 : 1; }

static double always_lags(uint32_t rank, uint32_t step) {
    (void)step;
    return rank == 1 ? 1 : 0.5;
}

static double gathers_work(uint32_t rank, uint32_t step) {
    return rank == 1 ? 1 : 1 - step / 100.0;
}

/* Rank 1 starts with twice the others' work, and ends with ten times. */
static double gathers_from_far_ahead(uint32_t rank, uint32_t step) {
    return rank == 1 ? 1 : 1 / (2 + step * 0.08);
}

/* An even solve takes half of the run, and one rank then does most of the output. */
static double ends_unevenly(uint32_t rank, uint32_t step) {
    return rank == 1 || step < 50 ? 1 : 0.1;
}

/* Its lead over them grows by half, as when its core slows down. */
static double drifts_far_ahead(uint32_t rank, uint32_t step) {
    return rank == 1 ? 1 : 1 / (2 + step * 0.009);
}

/* All ranks take as long to open their GPU. The others' little work then varies by chance. */
static double starts_evenly(uint32_t rank, uint32_t step) {
    return rank == 1 || step < 8 ? 1 : step < 64 ? 0.06 : 0.05;
}

/* A script's imports are even. Its fixed imbalance then drifts a little by chance. */
static double sets_up_evenly(uint32_t rank, uint32_t step) {
    if (rank == 1 || step < 26)
        return 1;
    return step < 64 ? 0.7 : 0.66;
}

static double passes_work_on(uint32_t rank, uint32_t step) {
    return rank == (step >= 48) ? 1 : 0.4;
}

/* Every few bins, the wait dips below what would count by itself. */
static double passes_work_on_in_waves(uint32_t rank, uint32_t step) {
    if (rank == (step >= 48))
        return 1;
    return step % 6 < 3 ? 0.76 : 0.4;
}

static double takes_short_turns(uint32_t rank, uint32_t step) {
    return rank == step / 2 % 2 ? 1 : 0.1;
}

static double stumbles(uint32_t rank, uint32_t step) {
    return step % 10 == 0 && rank == step / 10 % 2 ? 0.5 : 0.99;
}

TEST(start_up_is_kept_apart_from_the_steady_state) {
    assert_first_finding(2, reads_alone, "Start-up imbalance", "within the first 3.20 s");
    assert_first_finding(1000, reads_alone, "Start-up imbalance", "within the first 3.20 s");
    assert_first_finding(2, reads_then_lags, "Load imbalance",
                         "960 ms is start-up, which does not grow with the run; after the first "
                         "3.20 s it costs 20% of the time");

    char *text = render(&render_text, run_of(2, reads_alone), (struct render_options){0});
    assert_contains(text, "uneven for the first 3.20 s; after that, 0.0% of the time is in MPI");
    free(text);
}

TEST(other_uneven_work_is_neither_start_up_nor_growth) {
    assert_first_finding(2, writes_at_intervals, "Load imbalance", "");
    assert_first_finding(2, writes_at_the_end, "Load imbalance", "");
    assert_first_finding(2, ends_unevenly, "Load imbalance", "");
    assert_first_finding(2, always_lags, "Load imbalance", "");
    assert_first_finding(2, drifts_far_ahead, "Load imbalance", "");
    assert_first_finding(2, starts_evenly, "Load imbalance", "");
    assert_first_finding(2, sets_up_evenly, "Load imbalance", "");
    assert_first_finding(2, stumbles, "", "");
}

TEST(an_imbalance_that_grows_is_called_that) {
    assert_first_finding(2, gathers_work, "Growing load imbalance", "from 8% of the time");
    assert_first_finding(1000, gathers_work, "Growing load imbalance", "to 83% in the last");
    assert_first_finding(2, gathers_from_far_ahead, "Growing load imbalance", "");
}

TEST(an_imbalance_that_moves_is_found_though_totals_hide_it) {
    assert_finds(run_of(2, passes_work_on), "moving_imbalance  [0-1] 3000");
    assert_first_finding(2, passes_work_on, "Moving load imbalance", "from 4.80 s rank 1");
    assert_finds(run_of(2, passes_work_on_in_waves), "moving_imbalance  [0-1] 2082");
    assert_first_finding(2, takes_short_turns, "Time lost in collectives", "");
}

static struct profile *unfinished_run_that_queued(uint64_t queued_ms) {
    struct profile *profile = run_of(2, takes_short_turns);
    uint32_t usage = profile_table(profile, TABLE_USAGE);
    profile->complete = false;

    for (uint32_t rank = 0; rank < 2; rank++) {
        put(profile, usage, METRIC_WATCHED, rank, 1000 * MS);
        put(profile, usage, METRIC_QUEUED, rank, queued_ms * MS);
    }

    return profile;
}

TEST(a_killed_run_that_queued_for_cpus_does_not_blame_mpi) {
    char *text = render(&render_text, unfinished_run_that_queued(10), (struct render_options){0});
    assert_contains(text, "Time lost in collectives");
    free(text);

    text = render(&render_text, unfinished_run_that_queued(500), (struct render_options){0});
    assert_contains(text, "Cores were shared");
    assert_null(strstr(text, "Time lost in collectives"));
    free(text);
}

TEST(ranks_whose_bins_differ_in_width_line_up) {
    struct profile *profile = bare_profile(2, 2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        struct bins bins = {.width_ns = TIMELINE_FIRST_WIDTH_NS};
        bins_append(&bins, 100 * MS, (struct bin){100 * MS, 0});
        bins_append(&bins, (rank ? 2000 : 500) * MS, (struct bin){0});
        add_bins(profile, rank, &bins);
    }

    struct summary summary = summary_of(profile, PROFILE_NONE);
    bool failed = false;
    struct timeline *timeline = timeline_read(&summary, &failed);
    assert_near(timeline->width_ns, 40 * MS);
    for (uint32_t rank = 0; rank < 2; rank++) {
        assert_near(timeline->groups[rank].work[1].max, 40 * MS);
        assert_near(timeline->groups[rank].work[2].max, 20 * MS);
    }

    free(timeline);
    summary_free(&summary);
    profile_free(profile);
}

TEST(the_timeline_of_100000_ranks_is_small) {
    struct bins bins = {.width_ns = TIMELINE_FIRST_WIDTH_NS};
    bins_append(&bins, 600000 * MS, (struct bin){400000 * MS, 0});

    struct profile *profile = bare_profile(0, 100000);
    for (uint32_t rank = 0; rank < profile->size; rank += 20)
        add_bins(profile, rank, &bins);
    profile_finish(profile);

    struct text file = {0};
    cali_write(profile, &file);
    assert_int_equal(profile->nodes.count, 2 + 2 + TIMELINE_GROUPS);
    assert_in_range(file.length, 1, 400000);

    text_free(&file);
    profile_free(profile);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bins_keep_every_nanosecond_however_long_the_run),
        cmocka_unit_test(work_stays_in_its_place_when_bins_merge),
        cmocka_unit_test(start_up_is_kept_apart_from_the_steady_state),
        cmocka_unit_test(other_uneven_work_is_neither_start_up_nor_growth),
        cmocka_unit_test(an_imbalance_that_grows_is_called_that),
        cmocka_unit_test(an_imbalance_that_moves_is_found_though_totals_hide_it),
        cmocka_unit_test(a_killed_run_that_queued_for_cpus_does_not_blame_mpi),
        cmocka_unit_test(ranks_whose_bins_differ_in_width_line_up),
        cmocka_unit_test(the_timeline_of_100000_ranks_is_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
