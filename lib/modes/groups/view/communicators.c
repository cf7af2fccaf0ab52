/* Totals a rank's MPI calls by communicator. */
#include "base/clock.h"
#include "journal/view_mode.h"
#include "journal/view_rows.h"
#include "modes/groups/communicator_table.h"
#include "modes/groups/view/communicator_notes.h"
#include "profile/accumulate.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_to(const struct view_context *view, uint32_t row, const char *metric,
                   const char *unit, uint64_t value) {
    profile_accumulate(view->profile, row, profile_metric(view->profile, metric, unit),
                       view->contents->header.rank, value);
}

/* "FUNCTION\tLOCATION" of the innermost frame of the call that made the group. */
static const char *creator_of(const struct view_context *view, const struct noted_group *group) {
    enum { INNERMOST_DEPTH = 3 }; /* Beneath the table and the MPI function. */
    const struct profile_node *nodes = view->profile->nodes.items;
    uint32_t row = map_find(&view->site_rows, group->site_key);
    if (row == MAP_NONE || nodes[row].depth < INNERMOST_DEPTH)
        return "\t";

    while (nodes[row].depth > INNERMOST_DEPTH)
        row = nodes[row].parent;
    return nodes[row].name;
}

static uint32_t group_row(const struct view_context *view, const struct noted_group *group) {
    struct profile *profile = view->profile;
    const struct journal_header *header = &view->contents->header;
    bool has_key = (uint64_t)group->size * COMMUNICATOR_PARTS_LISTED >= header->size;
    struct text name = {0};

    text_printf(&name, "%" PRIx64 "\t%u\t", has_key ? group->first_key : 0, group->size);
    text_add_printable(&name, group->name);
    text_add_char(&name, '\t');
    text_add_printable(&name, group->function);
    text_printf(&name, "\t%s", creator_of(view, group));

    uint32_t row =
        profile_node(profile, profile_table(profile, TABLE_COMMUNICATORS), "", text_string(&name));
    profile->failed |= name.failed;
    text_free(&name);

    uint32_t member = profile_metric(profile, METRIC_MEMBER, "count");
    if (!profile_find_cell(profile, row, member))
        profile_add_value(profile, row, member, header->rank, header->rank);
    return row;
}

/* The row that a group's calls count in. */
static uint32_t row_of_calls(const struct view_context *view,
                             const struct communicator_notes *notes, uint32_t number) {
    static const struct noted_group unknown = {.name = ROW_UNKNOWN_COMMUNICATORS, .function = ""};
    const struct noted_group *group = communicator_notes_group(notes, number);

    /* The count of steps only guards against a damaged journal. */
    for (uint32_t steps = 0; group && !group->made && steps < notes->groups.count; steps++)
        group = communicator_notes_group(notes, group->heir);
    return group_row(view, group ? group : &unknown);
}

/* The row of the node's function beneath its communicator's, or PROFILE_NONE. */
static uint32_t function_row(const struct view_context *view,
                             const struct communicator_notes *notes, struct map *group_rows,
                             uint32_t entry) {
    const struct journal_node *node = view->contents->nodes.items[entry].node;
    if (node->record.type != JOURNAL_MPI_CALL || view->destinations[entry].function == PROFILE_NONE)
        return PROFILE_NONE;

    uint32_t group = map_find(&notes->site_groups, node->record.key);
    if (group == MAP_NONE)
        return PROFILE_NONE;

    uint32_t row = map_find(group_rows, group);
    if (row == MAP_NONE) {
        row = row_of_calls(view, notes, group);
        view->profile->failed |= row == PROFILE_NONE || !map_add(group_rows, group, row);
    }
    return profile_node(view->profile, row, ATTRIBUTE_MPI, node->name);
}

static void add_calls(const struct view_context *view, const struct communicator_notes *notes,
                      uint32_t *rows) {
    const struct journal_contents *contents = view->contents;
    struct map group_rows = {0};

    for (uint32_t i = 0; i < contents->nodes.count; i++) {
        rows[i] = function_row(view, notes, &group_rows, i);
        if (rows[i] == PROFILE_NONE)
            continue;

        uint64_t ns = clock_ticks_to_ns(view->ticks[i], contents->header.rate);
        add_to(view, rows[i], METRIC_CALLS, "count", contents->nodes.items[i].node->calls);
        add_to(view, rows[i], METRIC_TIME, "ns", ns);
        add_to(view, view->profile->nodes.items[rows[i]].parent, METRIC_TIME, "ns", ns);
        profile_compact(view->profile);
    }

    map_free(&group_rows);
}

static void add_bytes(const struct view_context *view, const uint32_t *rows) {
    for (uint32_t i = 0; i < view->contents->values.count; i++) {
        const struct listed_value *listed = &view->contents->values.items[i];
        if (rows[listed->node] == PROFILE_NONE)
            continue;

        const char *metric = view_bytes_metric(view->notes, listed->value->record.key);
        if (metric)
            add_to(view, rows[listed->node], metric, "bytes", listed->value->sum);
        profile_compact(view->profile);
    }
}

/* It follows the call sites, which name the places that made communicators. */
static void add_table(struct view_context *view) {
    if (!view_shows(&view->notes->in_table, TABLE_COMMUNICATORS))
        return;

    struct communicator_notes notes;
    communicator_notes_read(&notes, view->contents);
    uint32_t *rows = calloc(view->contents->nodes.count + 1, sizeof *rows);
    view->profile->failed |= notes.failed || !rows;

    /* A rank is a member also where it made no call. */
    for (uint32_t i = 0; !view->profile->failed && i < notes.groups.count; i++) {
        const struct noted_group *group = &notes.groups.items[i];
        if (group->made)
            add_to(view, group_row(view, group), METRIC_MADE, "count", group->made);
    }

    if (!view->profile->failed) {
        add_calls(view, &notes, rows);
        add_bytes(view, rows);
    }

    free(rows);
    communicator_notes_free(&notes);
}

const struct view_mode groups_view = {.complete_tables = add_table};
