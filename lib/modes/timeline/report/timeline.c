#include "modes/timeline/report/timeline.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The ns that a row is named by, or 0 if that is no width of bins. */
static uint64_t width_of(const struct profile_node *row) {
    uint64_t ns = strtoull(row->name, NULL, 10), factor = ns / TIMELINE_FIRST_WIDTH_NS;
    return ns % TIMELINE_FIRST_WIDTH_NS == 0 && (factor & (factor - 1)) == 0 ? ns : 0;
}

static struct spread stored(const struct summary *summary, uint32_t row, const char *metric) {
    return summary_measured(summary, row, profile_find_metric(summary->profile, metric));
}

/* Returns whether the row has any such value. */
static bool read_bins(struct bin_values *bins, const struct summary *summary, uint32_t row,
                      const char *prefix, uint32_t ranks) {
    bool any = false;
    for (uint32_t i = 0; i < TIMELINE_BINS; i++) {
        char metric[64 + TIMELINE_PART_KEY_BYTES];
        snprintf(metric, sizeof metric, "%s%u", prefix, i);
        struct spread us = stored(summary, row, metric);

        bins[i] = (struct bin_values){.sum = 1000 * (double)spread_or_zero(us.sum),
                                      .max = 1000 * (double)spread_or_zero(us.max),
                                      .max_rank = us.max_rank};
        if (us.ranks == ranks)
            bins[i].min = 1000 * (double)spread_or_zero(us.min);
        any |= us.ranks > 0;
    }

    return any;
}

/* If different ranks have the two maxima, the joint one is not known. It is then given as the least
 * that it can be, so that no imbalance is made up. */
static struct bin_values join_in_time(struct bin_values first, struct bin_values second) {
    struct bin_values both = {.sum = first.sum + second.sum, .min = first.min + second.min};

    if (first.max_rank == second.max_rank) {
        both.max = first.max + second.max;
        both.max_rank = first.max_rank;
    } else if (first.max + second.min >= first.min + second.max) {
        both.max = first.max + second.min;
        both.max_rank = first.max_rank;
    } else {
        both.max = first.min + second.max;
        both.max_rank = second.max_rank;
    }

    return both;
}

static void double_width(struct bin_values *bins) {
    for (uint32_t i = 0; i < TIMELINE_BINS; i += 2) {
        struct bin_values both = join_in_time(bins[i], bins[i + 1]);
        bins[i] = bins[i + 1] = (struct bin_values){.max_rank = PROFILE_NONE};
        bins[i / 2] = both;
    }
}

static void add_ranks(struct bin_values *into, const struct bin_values *from, bool is_first) {
    for (uint32_t i = 0; i < TIMELINE_BINS; i++) {
        into[i].sum += from[i].sum;
        into[i].min = is_first ? from[i].min : fmin(into[i].min, from[i].min);
        if (is_first || from[i].max > into[i].max) {
            into[i].max = from[i].max;
            into[i].max_rank = from[i].max_rank;
        }
    }
}

struct stored_row {
    const struct summary *summary;
    uint32_t row, ranks;
    uint64_t width_ns;
};

/* Adds one kind of a row's bins, at the timeline's width. Returns whether it has any. */
static bool add_bins(struct bin_values *into, const struct timeline *timeline,
                     const struct stored_row *from, const char *prefix, bool is_first) {
    struct bin_values bins[TIMELINE_BINS];
    bool any = read_bins(bins, from->summary, from->row, prefix, from->ranks);
    for (double ns = (double)from->width_ns; ns < timeline->width_ns;) {
        double_width(bins);
        ns *= 2;
    }

    add_ranks(into, bins, is_first);
    return any;
}

/* The parts are known only by the names of their metrics. */
static void list_parts(struct timeline *timeline, const struct profile *profile) {
    for (uint32_t i = 0; i < profile->metrics.count && timeline->part_count < TIMELINE_PARTS; i++) {
        const char *name = profile->metrics.items[i].name;
        if (!has_prefix(name, METRIC_BIN_PART))
            continue;

        name += strlen(METRIC_BIN_PART);
        char *key = timeline->part_keys[timeline->part_count];
        snprintf(key, TIMELINE_PART_KEY_BYTES, "%.*s", (int)strcspn(name, "."), name);

        uint32_t same = 0;
        while (strcmp(timeline->part_keys[same], key) != 0)
            same++;
        timeline->part_count += same == timeline->part_count;
    }
}

static void read_group(struct timeline *timeline, const struct summary *summary, uint32_t row,
                       uint64_t width_ns) {
    const char *name = summary->profile->nodes.items[row].name;
    unsigned long number = strtoul(name, NULL, 10) / timeline->ranks_per_group;
    struct spread span = stored(summary, row, METRIC_SPAN);
    if (*name < '0' || *name > '9' || number >= TIMELINE_GROUPS || !(span.max > 0))
        return;

    struct timeline_group *group = &timeline->groups[number];
    struct stored_row from = {summary, row, span.ranks, width_ns};
    add_bins(group->work, timeline, &from, METRIC_BIN_WORK, !group->ranks);
    timeline->has_queueing |=
        add_bins(group->queued, timeline, &from, METRIC_BIN_QUEUED, !group->ranks);

    for (uint32_t i = 0; i < timeline->part_count; i++) {
        char prefix[32 + TIMELINE_PART_KEY_BYTES];
        snprintf(prefix, sizeof prefix, METRIC_BIN_PART "%s.", timeline->part_keys[i]);
        add_bins(group->parts[i], timeline, &from, prefix, !group->ranks);
    }

    group->first_rank = (uint32_t)number * timeline->ranks_per_group;
    group->ranks += span.ranks;
    group->span_sum_ns += (double)spread_or_zero(span.sum);

    timeline->ranks += span.ranks;
    timeline->span_ns = fmax(timeline->span_ns, (double)span.max);
}

static void read_groups(struct timeline *timeline, const struct summary *summary, uint32_t table) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t first = nodes[table].first_child;

    for (uint32_t row = first; row != PROFILE_NONE; row = nodes[row].next_sibling)
        timeline->width_ns = fmax(timeline->width_ns, (double)width_of(&nodes[row]));

    for (uint32_t row = first; row != PROFILE_NONE; row = nodes[row].next_sibling) {
        uint64_t width_ns = width_of(&nodes[row]);
        for (uint32_t group = nodes[row].first_child; width_ns && group != PROFILE_NONE;
             group = nodes[group].next_sibling)
            read_group(timeline, summary, group, width_ns);
    }
}

struct timeline *timeline_read(const struct summary *summary, bool *failed) {
    uint32_t table = profile_find_table(summary->profile, TABLE_TIMELINE);
    if (table == PROFILE_NONE || !summary->profile->size)
        return NULL;

    struct timeline *timeline = calloc(1, sizeof *timeline);
    *failed |= !timeline;
    if (!timeline)
        return NULL;

    timeline->ranks_per_group = timeline_ranks_per_group(summary->profile->size);
    list_parts(timeline, summary->profile);
    read_groups(timeline, summary, table);
    if (!timeline->ranks) {
        free(timeline);
        return NULL;
    }

    timeline->bins = (uint32_t)fmin(ceil(timeline->span_ns / timeline->width_ns), TIMELINE_BINS);
    return timeline;
}

double timeline_bin_ns(const struct timeline *timeline, uint32_t bin) {
    return fmin(timeline->width_ns, timeline->span_ns - bin * timeline->width_ns);
}

double timeline_average_work(const struct timeline *timeline, uint32_t bin) {
    double sum = 0;
    for (uint32_t i = 0; i < TIMELINE_GROUPS; i++)
        sum += timeline->groups[i].work[bin].sum;
    return sum / timeline->ranks;
}

const struct timeline_group *timeline_busiest(const struct timeline *timeline, uint32_t bin) {
    const struct timeline_group *busiest = timeline->groups;
    for (uint32_t i = 1; i < TIMELINE_GROUPS; i++) {
        if (timeline->groups[i].work[bin].max > busiest->work[bin].max)
            busiest = &timeline->groups[i];
    }

    return busiest;
}

double timeline_mpi_share(const struct timeline *timeline, uint32_t first_bin) {
    double time_ns = -(first_bin * timeline->width_ns), work_ns = 0;
    for (uint32_t i = 0; i < TIMELINE_GROUPS; i++)
        time_ns += timeline->groups[i].span_sum_ns / timeline->ranks;
    for (uint32_t bin = first_bin; bin < timeline->bins; bin++)
        work_ns += timeline_average_work(timeline, bin);

    return time_ns > work_ns ? 1 - work_ns / time_ns : 0;
}

double timeline_queueing_in_mpi(const struct timeline *timeline) {
    double all_ns = 0, in_mpi_ns = 0;

    for (uint32_t i = 0; i < TIMELINE_GROUPS; i++) {
        const struct timeline_group *group = &timeline->groups[i];
        for (uint32_t bin = 0; group->ranks && bin < timeline->bins; bin++) {
            double work_share =
                group->work[bin].sum / group->ranks / timeline_bin_ns(timeline, bin);
            all_ns += group->queued[bin].sum;
            in_mpi_ns += group->queued[bin].sum * fmax(0, 1 - work_share);
        }
    }

    return all_ns > 0 ? in_mpi_ns / all_ns : 0;
}
