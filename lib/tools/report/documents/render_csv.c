#include "tools/report/render.h"

#include "profile/paths.h"
#include "summary/extras.h"
#include "summary/unfinished.h"
#include "table/units.h"

#include <math.h>
#include <string.h>

const char *const render_table_names[CSV_TABLES] = {
    [CSV_REGIONS] = "regions", [CSV_MPI] = "mpi", [CSV_RANKS] = "ranks", [CSV_MATRIX] = "matrix"};

/* Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first. */
static void add_quoted(struct text *row, const char *string) {
    text_add(row, *string && strchr("=+-@\t\r", *string) ? "\"'" : "\"");
    for (const char *quote; (quote = strchr(string, '"')); string = quote + 1) {
        text_add_bytes(row, string, (size_t)(quote + 1 - string));
        text_add_char(row, '"');
    }

    text_add(row, string);
    text_add_char(row, '"');
}

static void add_string(struct text *row, const char *string) {
    text_add_char(row, ',');
    add_quoted(row, string);
}

static void add_number(struct text *row, profile_number value) {
    text_add_char(row, ',');
    units_add_exact(row, value);
}

static void begin_row(struct text *row, const struct render_run *run) {
    struct text name = {0};
    text_add_clean(&name, run->name);
    text_truncate(row, 0);
    add_quoted(row, text_string(&name));
    add_number(row, run->summary->profile->size);
    text_add(row, run_is_complete(run->summary->profile) ? ",true" : ",false");
    row->failed |= name.failed;
    text_free(&name);
}

static void end_row(struct text *row, FILE *out) {
    text_add_char(row, '\n');
    fwrite(text_string(row), 1, row->length, out);
}

static void add_value_headings(struct text *row, const struct render_options *options) {
    static const char *const statistics[] = {"min", "avg", "max", "sum"};
    text_add(row, ",entered,calls,share,time_min,time_avg,time_max,time_max_rank,self_time_avg");

    for (int field = 0; field < TRAFFIC_FIELDS; field++)
        text_printf(row, ",%s_%s", traffic_group_keys[traffic_sources[field].group],
                    traffic_sources[field].key);

    for (uint32_t i = 0; i < options->metrics.count; i++) {
        for (size_t j = 0; j < COUNT_OF(statistics); j++) {
            struct text heading = {0};
            text_add_clean(&heading, options->metrics.items[i]);
            text_printf(&heading, "_%s", statistics[j]);
            add_string(row, text_string(&heading));
            text_free(&heading);
        }
    }
}

static void write_begin(FILE *out, const struct render_options *options) {
    static const char *const headings[CSV_TABLES] = {
        [CSV_REGIONS] = "path,name,kind,depth",
        [CSV_MPI] = "function",
        [CSV_RANKS] = "rank,host,time,mpi_time",
        [CSV_MATRIX] = "from,to,block,messages,bytes",
    };
    struct text row = {0};

    text_printf(&row, "file,ranks,complete,%s", headings[options->table]);
    if (options->table == CSV_REGIONS || options->table == CSV_MPI)
        add_value_headings(&row, options);
    end_row(&row, out);
    text_free(&row);
}

static void add_values(struct text *row, const struct summary *summary, uint32_t node,
                       const struct render_options *options) {
    struct spread time = summary_spread(summary, node, summary->time_metric);
    bool counted = (options->table == CSV_REGIONS || summary->profile->native) &&
                   !summary->profile->entered_unknown;

    add_number(row, counted ? (profile_number)summary_entered(summary, node) : NAN);
    add_number(row, summary_spread(summary, node, summary->calls_metric).sum);
    add_number(row, summary_share(summary, node));
    add_number(row, time.min / UNITS_SECOND);
    add_number(row, time.avg / UNITS_SECOND);
    add_number(row, time.max / UNITS_SECOND);
    add_number(row, time.max_rank == PROFILE_NONE ? NAN : (profile_number)time.max_rank);
    add_number(row, summary_spread(summary, node, summary->self_metric).avg / UNITS_SECOND);

    const struct traffic *traffic = traffic_at(&summary->traffic, node);
    for (int field = 0; field < TRAFFIC_FIELDS; field++) {
        enum traffic_group group = traffic_sources[field].group;
        bool known = summary->traffic.measured[group] || traffic_has(traffic, group);
        add_number(row, known ? (profile_number)traffic->values[field] : NAN);
    }

    for (uint32_t i = 0; i < options->metrics.count; i++) {
        struct extra extra = extra_find(summary->profile, options->metrics.items[i]);
        struct spread spread = summary_measured(summary, node, extra.metric);
        add_number(row, spread.min);
        add_number(row, spread.avg);
        add_number(row, spread.max);
        add_number(row, spread.sum);
    }
}

static void add_path_step(struct text *path, const char *name) {
    for (; *name; name++) {
        if (*name == '/' || *name == '\\')
            text_add_char(path, '\\');
        text_add_char(path, *name);
    }
}

static void add_path(struct text *row, const struct profile *profile, uint32_t node) {
    struct path_names path;
    struct text joined = {0};
    path_find_names(&path, profile, node);
    for (uint32_t i = 0; i < path.count; i++) {
        text_add(&joined, i ? "/" : "");
        add_path_step(&joined, path.names[i]);
    }

    add_string(row, text_string(&joined));
    row->failed |= joined.failed;
    text_free(&joined);
}

static void write_node(FILE *out, struct text *row, const struct render_run *run, uint32_t node,
                       const struct render_options *options) {
    const struct profile *profile = run->summary->profile;
    const struct profile_node *at = &profile->nodes.items[node];
    bool tree = options->table == CSV_REGIONS;

    begin_row(row, run);
    if (tree)
        add_path(row, profile, node);
    add_string(row, at->name);

    if (tree) {
        add_string(row, at->attribute);
        add_number(row, at->depth);
    }

    add_values(row, run->summary, node, options);
    end_row(row, out);
}

static void write_nodes(FILE *out, struct text *row, const struct render_run *run,
                        const struct render_options *options) {
    const struct summary *summary = run->summary;
    bool tree = options->table == CSV_REGIONS;
    struct outline_options cuts = tree ? options->outline : render_function_order(options);
    struct outline outline;
    row->failed |=
        !outline_build(&outline, summary, tree ? PROFILE_ROOT : summary->functions, &cuts);

    /* Without regions, a metric's values are at the root, which otherwise has no row. */
    if (tree && options->metrics.count && summary->ranks && !summary_has_regions(summary))
        write_node(out, row, run, PROFILE_ROOT, options);
    for (uint32_t i = 0; i < outline.nodes.count && !ferror(out); i++)
        write_node(out, row, run, outline.nodes.items[i], options);
    outline_free(&outline);
}

static void write_ranks(FILE *out, struct text *row, const struct render_run *run) {
    const struct profile *profile = run->summary->profile;
    for (uint32_t i = 0; i < profile->ranks.count; i++) {
        const struct profile_rank *rank = &profile->ranks.items[i];
        if (!summary_has_rank(run->summary, rank->rank))
            continue;

        begin_row(row, run);
        add_number(row, rank->rank);
        add_string(row, rank->host);
        add_number(row, rank->run_ns / UNITS_SECOND);
        add_number(row, rank->mpi_ns == PROFILE_UNMEASURED ? NAN : rank->mpi_ns / UNITS_SECOND);
        end_row(row, out);
    }
}

static void write_matrix(FILE *out, struct text *row, const struct render_run *run) {
    const struct profile *profile = run->summary->profile;
    for (uint32_t i = 0; i < profile->pairs.count; i++) {
        const struct profile_pair *pair = &profile->pairs.items[i];
        if (!summary_has_pair(run->summary, pair))
            continue;

        begin_row(row, run);
        add_number(row, pair->from);
        add_number(row, pair->to);
        add_number(row, profile->pair_block);
        add_number(row, pair->messages);
        add_number(row, pair->bytes);
        end_row(row, out);
    }
}

static bool write_run(FILE *out, const struct render_run *run, uint32_t index,
                      const struct render_options *options) {
    (void)index;
    struct text row = {0};
    if (options->table == CSV_RANKS)
        write_ranks(out, &row, run);
    else if (options->table == CSV_MATRIX)
        write_matrix(out, &row, run);
    else
        write_nodes(out, &row, run, options);

    bool done = !row.failed;
    text_free(&row);
    return done;
}

const struct renderer render_csv = {.name = "csv", .begin = write_begin, .run = write_run};
