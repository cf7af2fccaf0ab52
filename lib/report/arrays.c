#include "report/arrays.h"

#include "base/mode_names.h"
#include "report/units.h"

#include <math.h>
#include <stdlib.h>

enum { SHOWN_ARRAYS = 6 };

/* Totals over the ranks in view. */
struct array_use {
    uint32_t row;
    const char *name;
    profile_number operations, timed, local_bytes, remote_bytes;
    profile_number latency_ns, wait_ns; /* The first is a mean, and NaN if none was timed. */
    profile_number time_ns;             /* Estimated, if not all were timed. */
    struct owner {
        uint32_t first, last; /* Ranks, which large jobs group. */
        profile_number bytes;
    } busiest;
};

typedef ARRAY(struct array_use) array_uses;

static profile_number bytes_of(const struct array_use *use) {
    return use->local_bytes + use->remote_bytes;
}

static struct owner owner_at(const struct summary *summary, uint32_t node) {
    uint32_t size = summary->profile->size;
    if (profile_is_others(summary->profile, node))
        return (struct owner){0};
    uint32_t first = (uint32_t)strtoul(summary->profile->nodes.items[node].name, NULL, 10);
    uint32_t last = first < size ? first + GA_OWNER_BLOCK(size) - 1 : first;
    return (struct owner){first, first < size && last >= size ? size - 1 : last,
                          summary_total(summary, node, GA_LOCAL_BYTES) +
                              summary_total(summary, node, GA_REMOTE_BYTES)};
}

static struct array_use use_of(const struct summary *summary, uint32_t row) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    struct array_use use = {.row = row,
                            .name = nodes[row].name,
                            .operations = summary_total(summary, row, GA_OPERATIONS),
                            .timed = summary_total(summary, row, GA_LATENCY ".count"),
                            .local_bytes = summary_total(summary, row, GA_LOCAL_BYTES),
                            .remote_bytes = summary_total(summary, row, GA_REMOTE_BYTES),
                            .wait_ns = summary_total(summary, row, GA_WAIT)};
    use.latency_ns = use.timed > 0 ? summary_total(summary, row, GA_LATENCY) / use.timed : NAN;
    use.time_ns = use.latency_ns * use.operations + use.wait_ns;
    for (uint32_t node = nodes[row].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling) {
        struct owner owner = owner_at(summary, node);
        if (owner.bytes > use.busiest.bytes)
            use.busiest = owner;
    }
    return use;
}

static int compare_uses(const void *left_item, const void *right_item) {
    const struct array_use *left = left_item, *right = right_item;
    int by_time = COMPARE(spread_or_zero(right->time_ns), spread_or_zero(left->time_ns));
    return by_time ? by_time : COMPARE(left->row, right->row);
}

/* The costliest first. Free them even after a failure. */
static bool list_uses(array_uses *uses, const struct summary *summary) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    uint32_t table = profile_find_node(summary->profile, PROFILE_TABLES, GA_ARRAY);
    *uses = (array_uses){0};
    for (uint32_t row = table == PROFILE_NONE ? table : nodes[table].first_child;
         row != PROFILE_NONE; row = nodes[row].next_sibling) {
        struct array_use use = use_of(summary, row);
        if (!(use.operations > 0))
            continue;
        struct array_use *listed = ARRAY_ADD(*uses);
        if (!listed)
            return false;
        *listed = use;
    }
    ARRAY_SORT(*uses, compare_uses);
    return true;
}

static void add_row(struct table *table, const struct array_use *use, uint32_t ranks) {
    text_add_printable(table_cell(table), use->name);
    units_add_count(table_cell(table), spread_count(use->operations));
    units_add_bytes(table_cell(table), bytes_of(use));
    units_add_percent(table_cell(table), (double)(use->remote_bytes / bytes_of(use)));
    units_add_time(table_cell(table), use->latency_ns);
    text_add(table_cell(table), use->timed > 0 && use->timed < use->operations ? "~" : "");
    units_add_time(&table->cells, use->time_ns / ranks);
    struct text *cell = table_cell(table);
    if (!(use->busiest.bytes > 0))
        return;
    text_add_u64(cell, use->busiest.first);
    if (use->busiest.last > use->busiest.first)
        text_printf(cell, "-%u", use->busiest.last);
    text_add(cell, " (");
    units_add_percent(cell, (double)(use->busiest.bytes / bytes_of(use)));
    text_add_char(cell, ')');
}

void page_add_arrays(struct page *page, const struct summary *summary) {
    static const char *const headings[] = {"Operations", "Bytes",     "Remote",
                                           "Latency",    "Time/rank", "Top owner"};
    array_uses uses;
    page->text.failed |= !list_uses(&uses, summary);
    uint32_t shown = page->options->all || uses.count < SHOWN_ARRAYS ? uses.count : SHOWN_ARRAYS;
    struct table table = page_table(page);
    table_column(&table, TABLE_NAMES, "Global array");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        table_column(&table, TABLE_RIGHT, headings[i]);
    for (uint32_t i = 0; i < shown; i++)
        add_row(&table, &uses.items[i], summary->ranks);
    page_add_table(page, &table);
    page_note_cut(page, uses.count - shown, "array");
    free(uses.items);
}

static void write_owners(struct json_stream *json, const struct summary *summary, uint32_t row) {
    const struct profile_node *nodes = summary->profile->nodes.items;
    json_stream_open(json, "owners", '[');
    for (uint32_t node = nodes[row].first_child; node != PROFILE_NONE;
         node = nodes[node].next_sibling) {
        struct owner owner = owner_at(summary, node);
        if (!(owner.bytes > 0))
            continue;
        json_stream_open(json, NULL, '{');
        json_stream_count(json, "rank", owner.first);
        if (owner.last > owner.first)
            json_stream_count(json, "last_rank", owner.last);
        json_stream_number(json, "bytes", owner.bytes);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
}

bool json_write_arrays(struct json_stream *json, const struct summary *summary) {
    if (profile_find_node(summary->profile, PROFILE_TABLES, GA_ARRAY) == PROFILE_NONE)
        return true;
    array_uses uses;
    bool listed = list_uses(&uses, summary);
    json_stream_open_line(json, "arrays", '[');
    for (uint32_t i = 0; i < uses.count; i++) {
        const struct array_use *use = &uses.items[i];
        json_stream_open_line(json, NULL, '{');
        json_stream_string(json, "name", use->name);
        json_stream_number(json, "operations", use->operations);
        json_stream_number(json, "bytes", bytes_of(use));
        json_stream_number(json, "local_bytes", use->local_bytes);
        json_stream_number(json, "remote_bytes", use->remote_bytes);
        json_stream_number(json, "timed_operations", use->timed);
        json_stream_number(json, "latency", use->latency_ns / UNITS_SECOND);
        json_stream_number(json, "waits", summary_total(summary, use->row, GA_WAIT ".count"));
        json_stream_number(json, "wait_time", use->wait_ns / UNITS_SECOND);
        write_owners(json, summary, use->row);
        json_stream_close(json, '}');
    }
    json_stream_close(json, ']');
    free(uses.items);
    return listed;
}

static void judge(struct inquiry *inquiry, const struct array_use *use) {
    uint32_t ranks = inquiry->summary->ranks;
    profile_number time_ns = spread_or_zero(use->time_ns) / ranks;
    double remote = (double)(use->remote_bytes / bytes_of(use));
    double share = (double)(use->busiest.bytes / bytes_of(use));
    double fair = (use->busiest.last - use->busiest.first + 1.0) / ranks;
    bool lopsided = share >= fmin(0.9, fmax(0.25, 3 * fair));
    /* Either cure is taken to halve the time of the traffic that it concerns. */
    profile_number saving_ns = time_ns * (lopsided ? share : remote) / 2;
    struct finding *finding = inquiry_report(
        inquiry, lopsided ? FINDING_HOT_OWNER : FINDING_HOT_ARRAY, PROFILE_ROOT, saving_ns,
        lopsided ? "Spread the busy part over more ranks, with smaller or cyclic blocks; take "
                   "several tasks at a time from a shared counter"
                 : "Move larger patches, keep those that are used again, overlap with NbGet, or "
                   "give ranks the work whose data they own");
    if (!finding)
        return;
    inquiry_explain(inquiry, time_ns);
    finding_say(finding, "'{name}' takes {time} a rank, in {count} operations of {bytes} each. ",
                use->name, (double)time_ns, (double)use->operations,
                (double)(bytes_of(use) / use->operations));
    if (lopsided) {
        rank_set_add(&finding->ranks, use->busiest.first, use->busiest.last);
        finding_say(finding, "{share} of those bytes are held by {ranks}.", share);
    } else {
        finding_say(finding, "{share} of those bytes are remote.", remote);
    }
}

void find_hot_arrays(struct inquiry *inquiry) {
    array_uses uses;
    inquiry->failed |= !list_uses(&uses, inquiry->summary);
    for (uint32_t i = 0; i < uses.count && i < FINDINGS_LIMIT; i++) {
        if (uses.items[i].remote_bytes > 0)
            judge(inquiry, &uses.items[i]);
    }
    free(uses.items);
}
