#include "modes/files/report/usage.h"

#include "modes/files/pattern.h"
#include "modes/files/report/text_time.h"
#include "table/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool file_usage_was_measured(const struct summary *summary) {
    return profile_find_metric(summary->profile, METRIC_FILES_TIME) != PROFILE_NONE;
}

profile_number file_totals_rate(const struct file_totals *totals) {
    profile_number ns = file_totals_cost_ns(totals), bytes = file_totals_bytes(totals);
    return ns > 0 && bytes > 0 ? bytes / ns * UNITS_SECOND : NAN;
}

bool used_site_is_mpi(const struct used_site *site) { return strstr(site->interface, "MPI"); }

void file_totals_add(struct file_totals *sum, const struct file_totals *more) {
    sum->ns += more->ns;
    sum->text_ns += more->text_ns;
    sum->lines += more->lines;
    sum->bytes[OPERATION_READ] += more->bytes[OPERATION_READ];
    sum->bytes[OPERATION_WRITE] += more->bytes[OPERATION_WRITE];

    for (enum operation kind = 0; kind < OPERATIONS; kind++) {
        sum->counts[kind] += more->counts[kind];
        sum->times_ns[kind] += more->times_ns[kind];
    }
}

static struct file_totals totals_at(const struct summary *summary, uint32_t row) {
    static const char *const byte_metrics[] = {METRIC_FILES_READ, METRIC_FILES_WRITTEN};
    struct file_totals totals = {.ns = summary_total(summary, row, METRIC_FILES_TIME),
                                 .lines = summary_total(summary, row, METRIC_FILES_LINES)};

    for (enum operation kind = 0; kind < OPERATIONS; kind++) {
        bool moves_bytes = kind <= OPERATION_WRITE;
        char count[48];
        snprintf(count, sizeof count, "%s.count",
                 moves_bytes ? byte_metrics[kind] : operation_metrics[kind]);

        totals.counts[kind] = summary_total(summary, row, count);
        totals.times_ns[kind] = summary_total(summary, row, operation_metrics[kind]);
        if (moves_bytes)
            totals.bytes[kind] = summary_total(summary, row, byte_metrics[kind]);
    }

    return totals;
}

static struct spread number_at(const struct summary *summary, uint32_t row, uint32_t place,
                               const char *statistic) {
    char metric[48];
    snprintf(metric, sizeof metric, METRIC_FILES_NUMBER "%u.%s", place, statistic);
    return summary_measured(summary, row, profile_find_metric(summary->profile, metric));
}

static void add_name(struct text *text, const struct summary *summary, uint32_t row) {
    struct pattern_numbers numbers = {.count = PATTERN_NUMBERS};
    for (uint32_t i = 0; i < PATTERN_NUMBERS; i++) {
        profile_number least = number_at(summary, row, i, "min").min;
        if (least == number_at(summary, row, i, "max").max)
            numbers.each[i] = spread_count(least);
    }

    pattern_restore(text, summary->profile->nodes.items[row].name, &numbers);
}

/* NULL unless all the ranks in view ran in one folder. */
static const char *common_folder(const struct summary *summary) {
    const struct profile *profile = summary->profile;
    const char *folder = NULL;

    for (uint32_t i = 0; i < profile->rank_facts.count; i++) {
        const struct profile_rank_fact *fact = &profile->rank_facts.items[i];
        bool is_in_view = summary->rank == PROFILE_NONE || summary->rank == fact->rank;
        if (!is_in_view || strcmp(fact->name, FACT_FOLDER) != 0)
            continue;
        if (folder && folder != fact->value) /* A profile's equal strings share one address. */
            return NULL;
        folder = fact->value;
    }

    return folder;
}

static char *keep(struct file_usage *usage, const char *string) {
    static char nothing[1];
    char *copy = arena_copy(&usage->strings, string);
    usage->failed |= !copy;
    return copy ? copy : nothing;
}

static void name_file(struct file_usage *usage, struct used_file *file,
                      const struct summary *summary, const char *folder) {
    struct text name = {0}, path = {0};
    add_name(&name, summary, file->row);

    bool is_relative =
        *text_string(&name) != '/' && strcmp(text_string(&name), PROFILE_OTHERS) != 0;
    if (folder && is_relative)
        text_printf(&path, "%s/", folder);
    text_add(&path, text_string(&name));

    file->name = keep(usage, text_string(&name));
    file->path = keep(usage, text_string(&path));
    usage->failed |= name.failed || path.failed;
    text_free(&name);
    text_free(&path);
}

static const char *next_field(char **rest) {
    const char *field = strsep(rest, "\t");
    return field ? field : "";
}

static void add_site(struct file_usage *usage, const struct used_file *file,
                     const struct summary *summary, uint32_t row) {
    struct file_totals totals = totals_at(summary, row);
    bool is_used = totals.ns > 0 || file_totals_bytes(&totals) > 0;
    struct used_site *site = is_used ? ARRAY_ADD(usage->sites) : NULL;
    usage->failed |= is_used && !site;
    if (!site)
        return;

    char *rest = keep(usage, summary->profile->nodes.items[row].name);
    *site =
        (struct used_site){.row = row, .name = file->name, .path = file->path, .totals = totals};
    site->function = next_field(&rest);
    site->location = next_field(&rest);
    site->interface = next_field(&rest);
    site->library = next_field(&rest);
}

static void add_file(struct file_usage *usage, const struct summary *summary, uint32_t row,
                     const char *folder) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    struct file_totals totals = totals_at(summary, row);
    bool is_used = totals.ns > 0 || file_totals_bytes(&totals) > 0;
    struct used_file *file = is_used ? ARRAY_ADD(usage->files) : NULL;
    usage->failed |= is_used && !file;
    if (!file)
        return;

    *file = (struct used_file){.row = row, .totals = totals};
    name_file(usage, file, summary, folder);
    for (uint32_t site = nodes[row].first_child; site != PROFILE_NONE;
         site = nodes[site].next_sibling)
        add_site(usage, file, summary, site);
}

/* Shares a function's time among its sites, by the bytes that each moved in that direction. Sampled
 * time beyond what was measured is the most that can have gone to text. */
static void share_text_time(struct file_usage *usage, const struct text_time *text) {
    struct file_totals all = {0};
    for (uint32_t i = 0; i < usage->sites.count; i++) {
        const struct used_site *site = &usage->sites.items[i];
        if (!used_site_is_mpi(site) && strcmp(site->function, text->function) == 0)
            file_totals_add(&all, &site->totals);
    }

    profile_number sampled_ns = text->ns[OPERATION_READ] + text->ns[OPERATION_WRITE];
    profile_number kept = fminl(1, fmaxl(0, text->all_files_ns - all.ns) / sampled_ns);

    for (uint32_t i = 0; i < usage->sites.count; i++) {
        struct used_site *site = &usage->sites.items[i];
        if (used_site_is_mpi(site) || strcmp(site->function, text->function) != 0)
            continue;

        for (enum operation kind = OPERATION_READ; kind <= OPERATION_WRITE; kind++) {
            if (all.bytes[kind] > 0)
                site->totals.text_ns +=
                    roundl(kept * text->ns[kind] * site->totals.bytes[kind] / all.bytes[kind]);
        }
    }
}

/* The sites still follow the order of their files. */
static void add_text_times(struct file_usage *usage, const struct summary *summary) {
    text_times times = {0};
    usage->failed |= !text_times_list(&times, summary);
    for (uint32_t i = 0; i < times.count; i++) {
        if (times.items[i].ns[OPERATION_READ] + times.items[i].ns[OPERATION_WRITE] > 0)
            share_text_time(usage, &times.items[i]);
    }
    free(times.items);

    struct used_file *file = usage->files.items;
    for (uint32_t i = 0; i < usage->sites.count; i++) {
        while (file->row != summary->profile->nodes.items[usage->sites.items[i].row].parent)
            file++;
        file->totals.text_ns += usage->sites.items[i].totals.text_ns;
    }
}

static int compare_files(const void *left_item, const void *right_item) {
    const struct used_file *left = left_item, *right = right_item;
    int by_cost = COMPARE(file_totals_cost_ns(&right->totals), file_totals_cost_ns(&left->totals));
    return by_cost ? by_cost : COMPARE(left->row, right->row);
}

static int compare_sites(const void *left_item, const void *right_item) {
    const struct used_site *left = left_item, *right = right_item;
    int by_cost = COMPARE(file_totals_cost_ns(&right->totals), file_totals_cost_ns(&left->totals));
    return by_cost ? by_cost : COMPARE(left->row, right->row);
}

struct file_usage file_usage_read(const struct summary *summary) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t table = profile_find_table(summary->profile, TABLE_FILES);
    struct file_usage usage = {0};
    if (!file_usage_was_measured(summary) || table == PROFILE_NONE ||
        nodes[table].first_child == PROFILE_NONE)
        return usage;

    const char *folder = common_folder(summary);
    for (uint32_t row = nodes[table].first_child; row != PROFILE_NONE;
         row = nodes[row].next_sibling)
        add_file(&usage, summary, row, folder);

    if (usage.sites.count)
        add_text_times(&usage, summary);
    ARRAY_SORT(usage.files, compare_files);
    ARRAY_SORT(usage.sites, compare_sites);
    return usage;
}

void file_usage_free(struct file_usage *usage) {
    free(usage->files.items);
    free(usage->sites.items);
    arena_free(&usage->strings);
    *usage = (struct file_usage){0};
}
