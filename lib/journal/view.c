/* Fills a profile from the outline of a journal. */
#include "journal/view.h"

#include "base/clock.h"
#include "base/extremes.h"
#include "journal/view_cost.h"
#include "journal/view_estimates.h"
#include "journal/view_outline.h"
#include "journal/view_rows.h"
#include "journal/view_values.h"
#include "profile/accumulate.h"

#include <stdlib.h>

static uint64_t to_ns(const struct view *view, uint64_t ticks) {
    return clock_ticks_to_ns(ticks, view->contents->header.rate);
}

static uint32_t function_row(struct view *view, uint32_t path) {
    if (!view->paths[path].visible || !view->paths[path].is_mpi)
        return PROFILE_NONE;
    return profile_node(view->profile, profile_table(view->profile, TABLE_FUNCTIONS), ATTRIBUTE_MPI,
                        name_of(view, path));
}

static void accumulate(struct view *view, uint32_t node, uint32_t metric, uint64_t value) {
    profile_accumulate(view->profile, node, metric, view->contents->header.rank, value);
}

static void fill_tree(struct view *view) {
    struct profile *profile = view->profile;
    uint32_t calls = profile_metric(profile, METRIC_CALLS, "count"),
             time = profile_metric(profile, METRIC_TIME, "ns"),
             self = profile_metric(profile, METRIC_SELF, "ns"),
             compute = view->notes.profiles_mpi ? profile_metric(profile, METRIC_COMPUTE, "ns")
                                                : PROFILE_NONE;

    for (uint32_t node = 0; node < view->path_count; node++) {
        struct path *path = &view->paths[node];
        if (node != PROFILE_ROOT)
            path->shown = view->paths[path->parent].shown;
        if (!path->visible)
            continue;

        uint64_t ns = to_ns(view, path->ticks);
        if (node != PROFILE_ROOT) {
            /* A region that was open when the channel started has had a visit too. */
            uint64_t visits = larger(path->calls, path->recorded && !path->is_continued);
            uint32_t row = function_row(view, node);
            path->shown =
                profile_node(profile, path->shown, attribute_of(view, node), name_of(view, node));
            accumulate(view, path->shown, calls, visits);
            accumulate(view, row, calls, visits);
            accumulate(view, row, time, ns);
            if (path->is_estimated)
                view_mark_estimate(profile, view->contents, path->shown, row, ns);
        }

        accumulate(view, path->shown, time, ns);
        accumulate(view, path->shown, self,
                   to_ns(view, ticks_less(path->ticks, path->visible_children_ticks)));

        if (!view->paths[node].is_mpi)
            accumulate(view, path->shown, compute,
                       to_ns(view, ticks_less(path->ticks, path->mpi_ticks)));
        profile_compact(profile);
    }
}

static void fill_tables(struct view *view, struct destination *destinations) {
    struct frame_names own_names = {.strings = view->profile};
    struct view_context context = {
        .profile = view->profile,
        .contents = view->contents,
        .notes = &view->notes,
        .destinations = destinations,
        .ticks = view->ticks,
        .stacks = {.profile = view->profile,
                   .contents = view->contents,
                   .destinations = destinations,
                   .names = view->known_names ? view->known_names : &own_names,
                   .tidy = view_modes_tidy_stack}};
    stack_reader_open(&context.stacks, view->channel);

    view_place_rows(&context);
    view_add_values(view->profile, view->contents, &view->notes, destinations);
    view_modes_add_tables(&context);
    view->modes_cost_ns = context.priced_ns;

    stack_reader_close(&context.stacks);
    map_free(&context.site_rows);
    frame_names_free(&own_names);
}

/* This comes last, since it frees the outline to make room for the values. */
static void fill_values(struct view *view) {
    struct destination *destinations =
        calloc(view->contents->nodes.count + 1, sizeof *destinations);
    if (!destinations) {
        view->profile->failed = true;
        return;
    }

    for (uint32_t entry = 0; entry < view->contents->nodes.count; entry++) {
        uint32_t path = view->visits[entry].path;
        if (path == PROFILE_NONE || !view->visits[entry].recorded)
            destinations[entry] = (struct destination){PROFILE_NONE, PROFILE_NONE, true, 0};
        else
            destinations[entry] = (struct destination){
                view->paths[path].shown, function_row(view, path), !view->paths[path].visible, 0};
    }

    view_free_outline(view);
    fill_tables(view, destinations);
    free(destinations);
}

static uint64_t open_ns(const struct view *view, uint32_t entry) {
    const struct journal_node *node = view->nodes[entry].node;
    return node->entered_ticks
               ? to_ns(view, ticks_less(view->end_ticks, node->entered_ticks) + node->carried_ticks)
               : 0;
}

static void fill_positions(struct view *view, const char *state) {
    struct profile_position position = {.rank = view->contents->header.rank, .state = state};
    uint32_t thread = JOURNAL_NO_THREAD;
    bool lead_placed = false;

    /* Children follow their parents, so a thread's last open node is its innermost. */
    for (uint32_t i = view->contents->nodes.count; i-- > 0;) {
        uint32_t entry = view->order[i], region = entry;
        if (!is_open(view, entry) || view->nodes[entry].thread == thread)
            continue;

        thread = view->nodes[entry].thread;
        if (thread != view->lead && view->nodes[entry].parent == PROFILE_NONE)
            continue;

        while (type_of(view, region) == JOURNAL_MPI_CALL || type_of(view, region) == JOURNAL_ANCHOR)
            region = view->nodes[region].parent;

        lead_placed |= thread == view->lead;
        position.thread = thread == view->lead ? 0 : thread - (thread > view->lead);
        position.node = view->paths[view->visits[entry].path].shown;
        position.node_ns = open_ns(view, entry);
        position.region_ns = open_ns(view, region);
        profile_add_position(view->profile, &position);
    }

    if (!lead_placed)
        profile_add_position(view->profile,
                             &(struct profile_position){.rank = position.rank, .state = state});
    view->profile->complete = false;
}

/* Calls are summed over threads, so readers need to know how many there were. */
static void note_threads(struct view *view) {
    uint32_t threads = 0, last = JOURNAL_NO_THREAD;
    for (uint32_t i = 0; i < view->contents->nodes.count; i++) {
        uint32_t entry = view->order[i];
        if (view->visits[entry].recorded && view->nodes[entry].thread != last) {
            last = view->nodes[entry].thread;
            threads++;
        }
    }

    if (threads > 1)
        profile_set_integer(view->profile, "ranktap.threads", PROFILE_UINT, threads);
}

static void fill_profile(struct view *view, const char *state) {
    const struct journal_header *header = &view->contents->header;
    view_build_outline(view, state != NULL);
    fill_tree(view);

    if (state)
        fill_positions(view, state);

    uint64_t run = view->has_run ? view->run_ticks : view->paths[PROFILE_ROOT].ticks;
    uint64_t outside = ticks_less(view->paths[PROFILE_ROOT].ticks, run);
    struct profile_rank rank = {header->rank, header->host, to_ns(view, run), PROFILE_UNMEASURED};
    if (view->notes.profiles_mpi && view->has_run)
        rank.mpi_ns = to_ns(view, view->mpi_ticks < run ? view->mpi_ticks : run);

    profile_add_rank(view->profile, &rank);
    note_threads(view);
    fill_values(view);
    view_add_own_cost(view->profile, view->contents, view->channel, view->lead, run, outside,
                      view->modes_cost_ns);
    profile_finish(view->profile);
}

static struct profile *make_view(const struct journal_contents *contents, uint32_t channel,
                                 const char *state, bool compacts, struct view_cache *cache) {
    size_t room = (size_t)contents->nodes.count + 1;
    struct view view = {.contents = contents,
                        .nodes = contents->nodes.items,
                        .visits = calloc(room, sizeof *view.visits),
                        .ticks = calloc(room, sizeof *view.ticks),
                        .paths = calloc(room, sizeof *view.paths),
                        .path_count = 1,
                        .order = calloc(room, sizeof *view.order),
                        .known_names = cache ? &cache->names : NULL,
                        .channel = channel,
                        .lead = contents->header.lead_thread};
    if (view.lead == JOURNAL_NO_THREAD && contents->nodes.count)
        view.lead = view.nodes[0].thread;

    view.profile = journal_read_notes(contents, channel, &view.notes, cache ? &cache->notes : NULL);
    bool ready = view.profile && view.visits && view.ticks && view.paths && view.order;
    if (ready) {
        view.profile->compaction.enabled = compacts;
        fill_profile(&view, state);
    }

    if (!ready || view.profile->failed) {
        profile_free(view.profile);
        view.profile = NULL;
    }

    channel_notes_free(&view.notes);
    view_free_outline(&view);
    free(view.ticks);
    return view.profile;
}

struct profile *journal_view(const struct journal_contents *contents, uint32_t channel,
                             const char *state) {
    return make_view(contents, channel, state, false, NULL);
}

struct profile *journal_view_next(const struct journal_contents *contents, uint32_t channel,
                                  const char *state, struct view_cache *cache) {
    return make_view(contents, channel, state, false, cache);
}

struct profile *journal_view_compact(const struct journal_contents *contents, uint32_t channel) {
    return make_view(contents, channel, NULL, true, NULL);
}
