#include "journal/view_rows.h"

#include "journal/row_sites.h"
#include "journal/view_row_sites.h"

#include <string.h>

static struct destination follow_link(const struct journal_contents *contents,
                                      const struct destination *destinations, uint32_t offset) {
    uint32_t target = map_find(&contents->node_at, offset);
    if (target == MAP_NONE)
        return (struct destination){PROFILE_ROOT, PROFILE_NONE, false, 0};
    return destinations[target];
}

/* Readers expect a time at every node, and the host spends none in a kernel. */
static void give_no_time(struct profile *profile, uint32_t node, uint32_t rank) {
    uint32_t time = profile_metric(profile, METRIC_TIME, "ns");
    if (node == PROFILE_NONE || profile_find_cell(profile, node, time))
        return;
    profile_add_value(profile, node, time, rank, 0);
    profile_add_value(profile, node, profile_metric(profile, METRIC_SELF, "ns"), rank, 0);
}

static struct destination place_row(struct profile *profile, uint32_t rank,
                                    const struct channel_notes *notes,
                                    const struct listed_node *row, struct destination parent) {
    struct destination to = {parent.node, PROFILE_NONE, parent.hidden, 0};
    if (to.node == PROFILE_NONE)
        return to;

    if (view_shows(&notes->in_table, row->attribute))
        to.function =
            profile_node(profile, profile_table(profile, row->attribute), "", row->node->name);

    if (view_shows(&notes->in_tree, row->attribute)) {
        to.node = profile_node(profile, to.node, row->attribute, row->node->name);
        to.hidden = false;
        give_no_time(profile, to.node, rank);
    }

    return to;
}

static struct destination place_site(struct profile *profile, const struct code_notes *notes,
                                     const struct listed_node *site, struct destination row) {
    if (row.function == PROFILE_NONE)
        return row;

    struct text name = {0};
    view_name_row_site(&name, notes, site->node->name);
    row.site = profile_node(profile, row.function, ATTRIBUTE_ROW_SITE, text_string(&name));

    profile->failed |= name.failed;
    text_free(&name);
    return row;
}

void view_place_rows(struct view_context *view) {
    struct profile *profile = view->profile;
    const struct journal_contents *contents = view->contents;
    struct destination *destinations = view->destinations;

    for (uint32_t entry = 0; entry < contents->nodes.count; entry++) {
        const struct listed_node *listed = &contents->nodes.items[entry];
        bool is_row = listed->node->record.type == JOURNAL_ROW;
        uint64_t codes[ROW_SITE_DEPTH];
        if (is_row && view_modes_row_codes(listed, codes))
            continue;

        if (listed->node->record.type == JOURNAL_LINK)
            destinations[entry] =
                follow_link(contents, destinations, (uint32_t)listed->node->record.key);
        else if (is_row && strcmp(listed->attribute, ATTRIBUTE_ROW_SITE) == 0)
            destinations[entry] =
                place_site(profile, &view->stacks.notes, listed, destinations[listed->parent]);
        else if (is_row)
            destinations[entry] = place_row(profile, contents->header.rank, view->notes, listed,
                                            destinations[listed->parent]);
        profile_compact(profile);
    }

    view_modes_place_rows(view);
}
