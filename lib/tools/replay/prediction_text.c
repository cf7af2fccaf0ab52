#include "tools/replay/prediction.h"

#include "table/glyphs.h"
#include "table/units.h"
#include "tools/report/text/page.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_REGIONS = 20, DEEPEST_INDENT = 20 };
#define LEAST_SHOWN_SHARE 0.001

static void add_change(struct text *text, double old, double new) {
    if (old > 0)
        text_printf(text, "%+.1f%%", round(1000 * (new / old - 1)) / 10 + 0.0); /* Never -0. */
}

static void add_heading(struct page *page, const struct prediction *prediction) {
    const struct outcome *outcome = prediction->outcomes[RUN_AS_ASKED];
    struct text line = {0};
    text_add(&line, "Predicted ");
    units_add_time(&line, outcome->seconds * UNITS_SECOND);
    text_add(&line, ", against ");
    units_add_time(&line, prediction->measured * UNITS_SECOND);
    text_add(&line, " measured, on ");
    network_describe(&line, &prediction->scenario.network);
    page_add_paragraph(page, &line);

    units_add_counted(&line, mapping_ranks(&prediction->workload.mapping), "rank");
    text_add(&line, " on ");
    if (outcome->nodes_used < outcome->nodes) {
        units_add_count(&line, outcome->nodes_used);
        text_add(&line, " of ");
    }

    units_add_counted(&line, outcome->nodes, "node");
    if (*outcome->shape)
        text_printf(&line, " (%s)", outcome->shape);
    if (prediction->changes.length)
        text_printf(&line, ", with %s", text_string(&prediction->changes));
    page_add_paragraph(page, &line);

    for (uint32_t i = 0; i < prediction->notes.count; i++) {
        text_add(&line, text_string(&prediction->notes.items[i]));
        page_add_paragraph(page, &line);
    }
}

static void add_time_columns(struct table *table, struct time_scale scale) {
    text_add(table_column(table, TABLE_RIGHT, "Measured "), scale.unit);
    text_add(table_column(table, TABLE_RIGHT, "Predicted "), scale.unit);
    table_column(table, TABLE_RIGHT, "Change");
}

static void add_times(struct table *table, struct time_scale scale, double measured,
                      double predicted) {
    units_add_scaled(table_cell(table), scale, measured * UNITS_SECOND);
    units_add_scaled(table_cell(table), scale, predicted * UNITS_SECOND);
    add_change(table_cell(table), measured, predicted);
}

static void add_jobs(struct page *page, const struct prediction *prediction,
                     struct time_scale scale) {
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, "Job");
    table_column(&table, TABLE_RIGHT, "Ranks");
    add_time_columns(&table, scale);
    table_spare_column(&table, TABLE_RIGHT, "In MPI", 1);
    table_spare_column(&table, TABLE_RIGHT, "Messages", 2);
    table_spare_column(&table, TABLE_RIGHT, "Collectives", 2);

    for (uint32_t i = 0; i < prediction->workload.jobs.count; i++) {
        const struct job *job = &prediction->workload.jobs.items[i];
        const struct job_comparison *comparison = &prediction->jobs[i];
        struct text *cell = table_cell(&table);
        if (prediction->workload.jobs.count > 1)
            text_printf(cell, "%u ", i + 1);

        text_add_printable(cell, job->name);
        units_add_count(table_cell(&table), job->trace.ranks.count);
        add_times(&table, scale, job_measured_seconds(job),
                  prediction->outcomes[RUN_AS_ASKED]->jobs[i].seconds);

        cell = table_cell(&table);
        units_add_percent(cell, comparison->measured_mpi / comparison->rows.items[0].measured);
        text_add(cell, comparison->rows.items[0].measured > 0 ? " -> " : "");
        units_add_percent(cell, comparison->predicted_mpi / comparison->rows.items[0].predicted);

        units_add_count(table_cell(&table), job->messages);
        units_add_count(table_cell(&table), job->collectives);
    }

    page_add_table(page, &table);
}

static double weight_of(const struct comparison_row *row) {
    return fmax(row->measured, row->predicted);
}

static int by_weight(const void *left, const void *right) {
    return COMPARE(*(const double *)right, *(const double *)left);
}

/* A parent never weighs less than its child, so the rows above a weight form a tree. */
static double least_shown_weight(const struct job_comparison *comparison) {
    double least = LEAST_SHOWN_SHARE * weight_of(&comparison->rows.items[0]);
    double *weights = calloc(comparison->rows.count, sizeof *weights);
    if (weights && comparison->rows.count > SHOWN_REGIONS) {
        for (uint32_t i = 0; i < comparison->rows.count; i++)
            weights[i] = weight_of(&comparison->rows.items[i]);
        array_sort(weights, comparison->rows.count, sizeof *weights, by_weight);
        least = fmax(least, weights[SHOWN_REGIONS]);
    }

    free(weights);
    return least;
}

static void add_job_heading(struct table *table, const struct prediction *prediction, uint32_t job,
                            const char *heading) {
    struct text *text = table_column(table, TABLE_NAMES, heading);
    if (prediction->workload.jobs.count > 1)
        text_printf(text, ", job %u", job + 1);
}

/* Returns how many it left out. */
static uint32_t add_regions(struct page *page, const struct prediction *prediction, uint32_t job,
                            struct time_scale scale) {
    const struct job_comparison *comparison = &prediction->jobs[job];
    const struct profile_node *nodes =
        prediction->workload.jobs.items[job].trace.paths->nodes.items;
    double least = page->options->all ? 0 : least_shown_weight(comparison);
    uint32_t shown = 0;
    struct table table = page_table(page);

    add_job_heading(&table, prediction, job, "Region (mean over ranks)");
    add_time_columns(&table, scale);

    for (uint32_t i = 1; i < comparison->rows.count; i++) {
        const struct comparison_row *row = &comparison->rows.items[i];
        if (weight_of(row) < least || (!page->options->all && shown == 2 * SHOWN_REGIONS))
            continue;

        uint32_t depth = nodes[row->path].depth;
        struct text *cell = table_cell(&table);
        table_add_spaces(cell, 2 * (size_t)(depth < DEEPEST_INDENT ? depth - 1 : DEEPEST_INDENT));
        text_add_printable(cell, nodes[row->path].name);
        add_times(&table, scale, row->measured, row->predicted);
        shown++;
    }

    page_add_table(page, &table);
    return comparison->rows.count - 1 - shown;
}

static void add_omissions(struct page *page, const struct prediction *prediction, uint32_t index) {
    const struct job *job = &prediction->workload.jobs.items[index];
    struct table table = page_table(page);
    add_job_heading(&table, prediction, index, "Not replayed");
    table_column(&table, TABLE_RIGHT, "Count");
    table_column(&table, TABLE_LEFT, "Because");

    for (uint32_t i = 0; i < job->omissions.count; i++) {
        text_add_printable(table_cell(&table), job->omissions.items[i].function);
        units_add_count(table_cell(&table), job->omissions.items[i].count);
        text_add(table_cell(&table), omission_reasons[job->omissions.items[i].reason]);
    }

    page_add_table(page, &table);
    if (job->omissions.count)
        text_add(&page->text, prediction->scenario.network.kind == NETWORK_IDEAL
                                  ? "File I/O keeps its measured time, and the rest takes none.\n"
                                  : "These calls keep their measured time.\n");
}

static void add_sweep(struct page *page, const struct prediction *prediction) {
    const struct sweep *sweep = &prediction->sweep;
    struct outcome *const *points = &prediction->outcomes[RUN_FIRST_POINT];
    uint32_t jobs = prediction->workload.jobs.count > 1 ? prediction->workload.jobs.count : 0;
    double longest = 0;
    for (uint32_t point = 0; point < sweep->count; point++)
        longest = fmax(longest, points[point]->seconds);

    struct time_scale scale = units_time_scale(longest * UNITS_SECOND);
    struct table table = page_table(page);
    table_column(&table, TABLE_RIGHT, sweep->name);
    text_add(table_column(&table, TABLE_RIGHT, "Predicted "), scale.unit);
    table_column(&table, TABLE_RIGHT, "Against measured");

    for (uint32_t job = 0; job < jobs; job++)
        text_add_u64(table_spare_column(&table, TABLE_RIGHT, "Job ", 1), job + 1);

    table_spare_column(&table, TABLE_LEFT, "", 2);
    for (uint32_t point = 0; point < sweep->count; point++) {
        quantity_add(table_cell(&table), sweep->rule.kind, sweep->values[point]);
        units_add_scaled(table_cell(&table), scale, points[point]->seconds * UNITS_SECOND);
        add_change(table_cell(&table), prediction->measured, points[point]->seconds);
        for (uint32_t job = 0; job < jobs; job++)
            units_add_scaled(table_cell(&table), scale,
                             points[point]->jobs[job].seconds * UNITS_SECOND);
        glyphs_add_bar(table_cell(&table), points[point]->seconds / longest);
    }

    page_add_table(page, &table);
    struct text line = {0};
    text_add(&line, text_string(&prediction->verdict));
    page_add_paragraph(page, &line);
}

bool prediction_write_text(FILE *out, const struct prediction *prediction,
                           const struct render_options *options) {
    struct page page = {.options = options};
    struct time_scale scale = units_time_scale(
        fmax(prediction->measured, prediction->outcomes[RUN_AS_ASKED]->seconds) * UNITS_SECOND);
    uint64_t unshown = 0;

    add_heading(&page, prediction);
    add_jobs(&page, prediction, scale);

    for (uint32_t job = 0; job < prediction->workload.jobs.count; job++) {
        unshown += add_regions(&page, prediction, job, scale);
        add_omissions(&page, prediction, job);
    }

    if (prediction->sweep.count)
        add_sweep(&page, prediction);
    page_note_cut(&page, unshown, "region");
    return page_finish(&page, out);
}
