#include "modes/sampling/view/work_before.h"

#include "journal/format.h"
#include "modes/sampling/view/user_stacks.h"
#include "profile/accumulate.h"
#include "profile/stacks.h"

#include <stdlib.h>

struct work_before {
    ARRAY(struct work_sum {
        uint32_t site;        /* Its row in TABLE_CALLSITES. */
        const char *function; /* The profile's string, or NULL for the site's total. */
        uint64_t ns;
        uint64_t late_ns;
        uint64_t early_ns;
    })
    sums;
    struct map sum_of;
    uint64_t all_ns;
    bool failed;
};

/* A rank has a row for at most so many sites and so many functions: those with at least their share
 * of the time. A smaller function still counts in its site's row. */
enum { MOST_ROWS = 200 };

static void add_to_sum(struct work_before *work, struct work_sum part) {
    uint64_t key = (uintptr_t)part.function * HASH_MULTIPLIER + part.site;
    uint32_t at = map_find(&work->sum_of, key);
    if (at < work->sums.count) {
        work->sums.items[at].ns += part.ns;
        work->sums.items[at].late_ns += part.late_ns;
        work->sums.items[at].early_ns += part.early_ns;
        return;
    }

    struct work_sum *sum = ARRAY_ADD(work->sums);
    if (sum)
        *sum = part;
    work->failed |= !sum || !map_add(&work->sum_of, key, work->sums.count - 1);
}

/* Counts the time for the stack's innermost function of the user's own. `side` is 0, or
 * JOURNAL_CAME_LATE or _EARLY for a part of what another call adds. */
static void add_stack(struct work_before *work, uint32_t site, const struct sampled_stack *stack,
                      uint64_t ns, uint64_t side) {
    struct work_sum part = {.site = site};
    if (side == JOURNAL_CAME_LATE)
        part.late_ns = ns;
    else if (side == JOURNAL_CAME_EARLY)
        part.early_ns = ns;
    else
        part.ns = ns;

    add_to_sum(work, part);
    work->all_ns += part.ns;

    uint32_t innermost = user_stacks_innermost(stack);
    part.function = stack->frames[innermost < stack->depth ? innermost : 0].function;
    add_to_sum(work, part);
}

/* The row with the same path as the site's. The path is no longer than a site's frames. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static uint32_t copy_site(struct profile *profile, uint32_t site) {
    struct profile_node node = profile->nodes.items[site];
    if (node.parent == PROFILE_TABLES)
        return profile_table(profile, TABLE_WORK_BEFORE);
    return profile_node(profile, copy_site(profile, node.parent), node.attribute, node.name);
}

static void add_time(struct profile *profile, uint32_t row, const char *metric, uint32_t rank,
                     uint64_t ns) {
    if (ns)
        profile_accumulate(profile, row, profile_metric(profile, metric, "ns"), rank, ns);
}

/* Adds the larger sums to the profile, and frees them all. */
static void finish(struct work_before *work, struct profile *profile, uint32_t rank) {
    profile->failed |= work->failed;

    for (uint32_t i = 0; !profile->failed && i < work->sums.count; i++) {
        const struct work_sum *sum = &work->sums.items[i];
        if (sum->ns < work->all_ns / MOST_ROWS)
            continue;

        uint32_t row = copy_site(profile, sum->site);
        if (sum->function)
            row = profile_node(profile, row, ATTRIBUTE_FUNCTION, sum->function);
        add_time(profile, row, METRIC_SAMPLED, rank, sum->ns);
        add_time(profile, row, METRIC_SAMPLED_LATE, rank, sum->late_ns);
        add_time(profile, row, METRIC_SAMPLED_EARLY, rank, sum->early_ns);
    }

    free(work->sums.items);
    map_free(&work->sum_of);
}

void work_before_add_table(struct view_context *view) {
    const struct journal_contents *contents = view->contents;
    struct work_before work = {0};

    for (uint32_t i = 0; i < contents->work_before.count; i++) {
        const struct journal_frame *part =
            journal_frame_at(contents, contents->work_before.items[i]);
        uint64_t side = part->record.key & (JOURNAL_CAME_LATE | JOURNAL_CAME_EARLY);
        uint32_t site = map_find(&view->site_rows, part->record.key - side);

        struct sampled_stack sample;
        if (site != MAP_NONE &&
            stack_reader_read_sample(&view->stacks, part->record.parent, &sample))
            add_stack(&work, site, &sample, part->ns, side);
    }

    finish(&work, view->profile, contents->header.rank);
}
