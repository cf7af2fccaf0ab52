#include "journal/view_cost.h"

#include "base/clock.h"
#include "base/extremes.h"
#include "journal/view_estimates.h"
#include "profile/accumulate.h"
#include "profile/prices.h"
#include "profile/stacks.h"

#include <stdlib.h>

static uint64_t price_of(const struct journal_node *node, bool counts_bytes) {
    struct call_work work = {counts_bytes, node->record.key & JOURNAL_SITE_KEY};
    if (node->record.type == JOURNAL_ROW)
        return node->price;
    if (node->record.type == JOURNAL_MPI_CALL)
        return node->calls * price_of_call(!node->is_estimated, work);
    if (node->record.type < JOURNAL_ROOT)
        return node->calls * price_of_region(!node->is_estimated);
    return 0;
}

typedef uint64_t pricing(const struct journal_node *node, bool counts_bytes);

/* Threads pay for their visits at the same time, so this is the price of the one that paid most. */
static uint64_t price_of_visits(struct profile *profile, const struct journal_contents *contents,
                                uint32_t channel, uint32_t lead, pricing *price) {
    const struct listed_node *nodes = contents->nodes.items;
    uint64_t *beneath = calloc(contents->nodes.count + 1, sizeof *beneath);
    profile->failed |= !beneath;

    bool counts_bytes = profile_find_metric(profile, "p2p.sent") != PROFILE_NONE;
    uint64_t of_lead = 0, of_workers = 0;
    for (uint32_t i = beneath ? contents->nodes.count : 0; i-- > 0;) {
        const struct journal_node *node = nodes[i].node;
        if (nodes[i].parent != PROFILE_NONE)
            beneath[nodes[i].parent] += beneath[i] + price(node, counts_bytes);
        else if (journal_root_names(node, channel) && nodes[i].thread == lead)
            of_lead += beneath[i];
        else if (journal_root_names(node, channel) && beneath[i] > of_workers)
            of_workers = beneath[i];
    }

    free(beneath);
    return of_lead > of_workers ? of_lead : of_workers;
}

/* Samples also see what has no price, such as finding a Python line. 0 if they are too few. */
static uint64_t sampled_ns(struct profile *profile, const struct journal_contents *contents) {
    enum { LEAST_SAMPLES = 10 };
    uint32_t table = profile_find_table(profile, TABLE_SAMPLED);
    uint32_t row = profile_find_node(profile, table, ROW_RANKTAP);
    uint32_t metric = profile_find_metric(profile, METRIC_SAMPLED_SELF);
    if (row == PROFILE_NONE || metric == PROFILE_NONE)
        return 0;

    const struct profile_cell *cell = profile_cell(profile, row, metric);
    uint64_t ns = cell ? (uint64_t)cell->sum : 0;
    return ns >= LEAST_SAMPLES * contents->header.sample_weight_ns ? ns : 0;
}

/* The part of a visit's price that samples cannot tell from the program's time. That is one reading
 * of the clock inside an MPI call, and about half of a row's price, which is paid in frames that
 * stand for a library's. */
static uint64_t unseen_price_of(const struct journal_node *node, bool counts_bytes) {
    if (node->record.type == JOURNAL_MPI_CALL && !node->is_estimated)
        return node->calls * PRICE_OF_PAIR / 2;
    return node->record.type == JOURNAL_ROW ? price_of(node, counts_bytes) / 2 : 0;
}

/* The helpers work on while a channel is stopped, and that part is not the channel's. */
static uint64_t measured_ns(const struct journal_header *header, uint64_t run_ticks,
                            uint64_t outside_ticks) {
    uint64_t whole_ticks = ticks_less(header->seen_ticks, header->start_ticks + outside_ticks);
    if (run_ticks >= whole_ticks)
        return header->own_time_ns;
    return (uint64_t)((profile_number)header->own_time_ns * run_ticks / whole_ticks);
}

void view_add_own_cost(struct profile *profile, const struct journal_contents *contents,
                       uint32_t channel, uint32_t lead, uint64_t run_ticks, uint64_t outside_ticks,
                       uint64_t modes_ns) {
    const struct profile_global *pair = profile_find_global(profile, GLOBAL_CLOCK_PAIR);
    if (!pair || !contents->header.own_time_ns)
        return;

    uint64_t pair_ns = strtoull(pair->value, NULL, 10);
    uint64_t priced_ns =
        price_of_visits(profile, contents, channel, lead, price_of) / PRICE_OF_PAIR * pair_ns;
    uint64_t seen_ns = sampled_ns(profile, contents);

    /* The prices are too high for a quick processor, so samples have the last word. */
    if (seen_ns) {
        uint64_t unseen = price_of_visits(profile, contents, channel, lead, unseen_price_of);
        priced_ns = smaller(priced_ns, seen_ns + unseen / PRICE_OF_PAIR * pair_ns);
    }

    uint64_t rate = contents->header.rate;
    uint64_t cost_ns = measured_ns(&contents->header, run_ticks, outside_ticks) +
                       larger(priced_ns, seen_ns) + modes_ns;
    profile_accumulate(profile, PROFILE_ROOT, profile_metric(profile, METRIC_OWN_COST, "ns"),
                       contents->header.rank, smaller(cost_ns, clock_ticks_to_ns(run_ticks, rate)));
}
