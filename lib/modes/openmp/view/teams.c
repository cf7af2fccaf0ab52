#include "modes/openmp/view/teams.h"

#include "base/clock.h"
#include "journal/view_rows.h"
#include "modes/openmp/team_rows.h"
#include "profile/accumulate.h"
#include "profile/places.h"
#include "profile/stacks.h"
#include "profile/user_code.h"

struct team_view {
    struct profile *profile;
    const struct journal_contents *contents;
    const struct code_notes *notes;
    bool has_run; /* Without MPI, all of the process's life counts as the run. */
};

/* Adds "FUNCTION\tLOCATION". The code is that of a call, or the first of a region's body. */
static void add_place(struct text *place, const struct team_view *view, uint64_t code) {
    const char *module = code_module(view->notes, code);
    struct text frames = {0};
    code_add_frames(&frames, module, code);

    const char *function = text_string(&frames), *line = function + strcspn(function, "\t");
    const char *suffix = strstr(function, SUFFIX_PARALLEL_BODY "\t");
    size_t line_length = strcspn(line, "\n");

    text_add_bytes(place, function, (size_t)((suffix && suffix < line ? suffix : line) - function));
    text_add_bytes(place, line, line_length);
    if (line_length == 1 && module)
        code_add_offset(place, module, code);

    place->failed |= frames.failed;
    text_free(&frames);
}

static bool is_unnamed(const struct text *place) {
    const char *name = text_string(place), *offset = strstr(name, "+0x");
    return offset && offset < strchrnul(name, '\t');
}

/* Stripping takes the names of bodies, but leaves those of a library's exported functions. And a
 * call that starts one of several regions has no line, while each body has. */
static void add_region(struct text *region, const struct team_view *view, struct team_codes codes) {
    struct text first = {0}, spare = {0};
    add_place(&first, view, codes.region);

    bool lacks_line = !code_has_line(place_location(text_string(&first)));
    if (codes.spare && (lacks_line || is_unnamed(&first)))
        add_place(&spare, view, codes.spare);

    bool takes_name = spare.length && is_unnamed(&first) && !is_unnamed(&spare);
    bool takes_line = lacks_line && code_has_line(place_location(text_string(&spare)));
    const char *function = text_string(takes_name ? &spare : &first);

    text_add_bytes(region, function, strcspn(function, "\t"));
    text_add(region, strchrnul(text_string(takes_line ? &spare : &first), '\t'));

    region->failed |= first.failed || spare.failed;
    text_free(&first);
    text_free(&spare);
}

static uint32_t row_for(struct team_view *view, const struct listed_node *listed) {
    struct profile *profile = view->profile;
    struct team_codes codes = team_row_codes(listed);
    struct text region = {0}, barrier = {0};

    if (codes.region)
        add_region(&region, view, codes);
    else
        text_add(&region, listed->node->name);
    uint32_t row =
        profile_node(profile, profile_table(profile, listed->attribute), "", text_string(&region));

    if (codes.barrier) {
        add_place(&barrier, view, codes.barrier);
        row = profile_node(profile, row, "", text_string(&barrier));
    }

    profile->failed |= region.failed || barrier.failed;
    text_free(&region);
    text_free(&barrier);
    return row;
}

static bool counts_for_run(const struct team_view *view, const struct listed_node *listed) {
    const struct journal_node *root = view->contents->nodes.items[listed->parent].node;
    return team_row_is_of(listed, TABLE_TEAMS) &&
           listed->thread == view->contents->header.lead_thread &&
           (root->record.type == JOURNAL_ROOT_IN_RUN || !view->has_run);
}

static void add_visits(struct team_view *view, uint32_t row, uint64_t calls, uint64_t ticks) {
    struct profile *profile = view->profile;
    const struct journal_header *header = &view->contents->header;

    profile_accumulate(profile, row, profile_metric(profile, METRIC_CALLS, "count"), header->rank,
                       calls);
    profile_accumulate(profile, row, profile_metric(profile, METRIC_TIME, "ns"), header->rank,
                       clock_ticks_to_ns(ticks, header->rate));
}

static struct destination place_row(struct team_view *view, const struct listed_node *listed,
                                    uint64_t ticks) {
    struct destination to = {.node = profile_table(view->profile, listed->attribute),
                             .function = row_for(view, listed),
                             .hidden = !counts_for_run(view, listed)};

    if (team_row_is_of(listed, TABLE_TEAMS))
        add_visits(view, to.function, listed->node->calls, ticks);
    if (!to.hidden)
        add_visits(view, to.node, listed->node->calls, ticks);

    profile_compact(view->profile);
    return to;
}

void teams_place_rows(struct view_context *context) {
    const struct journal_contents *contents = context->contents;
    const struct listed_node *nodes = contents->nodes.items;
    struct team_view view = {
        .profile = context->profile, .contents = contents, .notes = &context->stacks.notes};
    bool has_teams = false;

    for (uint32_t i = 0; i < contents->nodes.count; i++) {
        view.has_run |= nodes[i].node->record.type == JOURNAL_ROOT_IN_RUN;
        has_teams |= is_team_row(&nodes[i]);
    }

    if (!has_teams || !view_shows(&context->notes->in_table, TABLE_TEAMS))
        return;

    struct destination *destinations = context->destinations;
    for (uint32_t i = 0; i < contents->nodes.count && !view.profile->failed; i++) {
        if (is_team_row(&nodes[i]) && destinations[nodes[i].parent].node != PROFILE_NONE)
            destinations[i] = place_row(&view, &nodes[i], context->ticks[i]);
    }
}
