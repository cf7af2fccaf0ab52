#include "modes/sampling/view/sites.h"

#include "base/clock.h"
#include "profile/accumulate.h"
#include "profile/stacks.h"

#include <stdlib.h>

static void add_to(struct view_context *view, uint32_t row, uint32_t metric, uint64_t value) {
    profile_accumulate(view->profile, row, metric, view->contents->header.rank, value);
}

/* The row of the site's outermost frame. Inlined frames count as frames. */
static uint32_t site_row(struct view_context *view, uint32_t entry) {
    struct stack_reader *stacks = &view->stacks;
    const struct journal_node *node = view->contents->nodes.items[entry].node;
    uint32_t found = map_find(&stacks->notes.site_index, node->record.key);
    if (found == MAP_NONE || node->record.type != JOURNAL_MPI_CALL ||
        view->destinations[entry].function == PROFILE_NONE)
        return PROFILE_NONE;

    const struct code_site *site = &stacks->notes.sites.items[found];
    uint32_t row = profile_node(view->profile, profile_table(view->profile, TABLE_CALLSITES),
                                ATTRIBUTE_MPI, node->name);
    struct text name = {0};

    stack_reader_read_site(stacks, site);
    for (uint32_t i = 0; i < stacks->stack.count && i < stacks->notes.site_depth; i++) {
        text_truncate(&name, 0);
        const struct named_frame *frame = &stacks->stack.items[i];
        text_printf(&name, "%s\t%s", frame->function, frame->line);
        if (!*frame->line && *frame->module)
            code_add_offset(&name, code_module(&stacks->notes, frame->code), frame->code);
        row = profile_node(view->profile, row, ATTRIBUTE_LINE, text_string(&name));
    }

    view->profile->failed |= name.failed;
    text_free(&name);
    return row;
}

void sites_add_table(struct view_context *view) {
    struct profile *profile = view->profile;
    const struct journal_contents *contents = view->contents;
    uint32_t *rows = calloc(contents->nodes.count + 1, sizeof *rows);

    profile->failed |= !rows;
    for (uint32_t i = 0; rows && i < contents->nodes.count; i++) {
        uint64_t calls = contents->nodes.items[i].node->calls;
        uint64_t key = contents->nodes.items[i].node->record.key;
        rows[i] = site_row(view, i);
        if (rows[i] != PROFILE_NONE && map_find(&view->site_rows, key) == MAP_NONE)
            profile->failed |= !map_add(&view->site_rows, key, rows[i]);

        add_to(view, rows[i], profile_metric(profile, METRIC_CALLS, "count"), calls);
        add_to(view, rows[i], profile_metric(profile, METRIC_TIME, "ns"),
               clock_ticks_to_ns(view->ticks[i], contents->header.rate));
        profile_compact(profile);
    }

    for (uint32_t i = 0; rows && i < contents->values.count; i++) {
        const struct listed_value *listed = &contents->values.items[i];
        const char *metric = view_bytes_metric(view->notes, listed->value->record.key);
        if (metric)
            add_to(view, rows[listed->node], profile_metric(profile, metric, "bytes"),
                   listed->value->sum);
        profile_compact(profile);
    }

    free(rows);
}
