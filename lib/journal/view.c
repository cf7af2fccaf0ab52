/* Journal nodes are first merged by path, over roots and threads, into an outline. The filters
 * then choose which of the outline's nodes the profile gets. */
#include "journal/view.h"

#include "base/clock.h"
#include "base/extremes.h"
#include "journal/view_code.h"
#include "journal/view_cost.h"
#include "journal/view_estimates.h"
#include "journal/view_rows.h"
#include "journal/view_teams.h"
#include "journal/view_values.h"
#include "profile/accumulate.h"

#include <stdlib.h>
#include <string.h>

/* About one journal node. */
struct visit {
    uint64_t children_ticks;
    uint32_t path; /* In the outline; PROFILE_NONE until placed. */
    bool recorded; /* Its root names our channel. */
    bool in_run, in_mpi;
};

/* A node of the outline. Parents come before their children, and the first is PROFILE_ROOT. */
struct path {
    uint64_t calls;
    uint64_t ticks; /* Of the thread that spent longest in it. */
    uint64_t thread_ticks;
    uint64_t mpi_ticks, visible_children_ticks;
    uint32_t thread;
    uint32_t parent;
    uint32_t entry; /* The first journal node with this path, which gives its name and kind. */
    uint32_t shown; /* In the profile: itself if `visible`, else its nearest visible ancestor. */
    uint8_t level;
    bool is_mpi, recorded, in_branch, visible;
    bool is_continued; /* It holds the rest of visits that are counted elsewhere. */
    bool is_estimated;
    bool unwanted; /* A frame of a mode that only another channel has. */
};

struct view {
    const struct journal_contents *contents;
    const struct listed_node *nodes;
    struct channel_notes notes;
    struct frame_names *known_names; /* May be NULL. */
    struct profile *profile;
    struct visit *visits;
    uint64_t *ticks; /* Of each journal node, with its open visit. */
    struct path *paths;
    uint32_t path_count;
    struct map path_index;      /* From the hash of a parent and a name. */
    uint32_t *order;            /* Journal nodes, thread by thread, the lead first. */
    struct map outermost_names; /* Of the workers' regions. */
    uint32_t channel, lead;
    uint64_t end_ticks, run_ticks, mpi_ticks;
    bool has_run;
};

static uint8_t type_of(const struct view *view, uint32_t entry) {
    return view->nodes[entry].node->record.type;
}

/* Adds each name once. A name may occur under every anchor, and repeats would slow the map down. */
static void note_outermost(struct view *view, const char *name) {
    uint64_t key = hash_string(0, name);
    if (map_find(&view->outermost_names, key) == MAP_NONE)
        view->profile->failed |= !map_add(&view->outermost_names, key, 0);
}

static void measure_visits(struct view *view) {
    uint32_t count = view->contents->nodes.count;
    uint64_t stopped = journal_channel_at(view->contents, view->channel)->stopped_ticks;
    view->end_ticks = view->contents->header.seen_ticks;

    for (uint32_t i = 0; i < count; i++) {
        const struct journal_node *node = view->nodes[i].node;
        uint32_t parent = view->nodes[i].parent;
        struct visit *visit = &view->visits[i];
        if (parent == PROFILE_NONE) {
            visit->recorded =
                journal_root_names(node, view->channel) &&
                (view->nodes[i].thread == view->lead || !view->notes.main_thread_only);
            visit->in_run = node->record.type == JOURNAL_ROOT_IN_RUN;
        } else {
            *visit = view->visits[parent];
            visit->in_mpi |= type_of(view, parent) == JOURNAL_MPI_CALL;
            if (type_of(view, parent) == JOURNAL_ANCHOR && node->record.type != JOURNAL_MPI_CALL)
                note_outermost(view, node->name);
        }

        visit->path = PROFILE_NONE;
        view->end_ticks = larger(view->end_ticks, node->entered_ticks);
    }

    for (uint32_t i = 0; i < count; i++) {
        const struct journal_node *node = view->nodes[i].node;
        uint64_t until = stopped ? stopped : view->end_ticks;
        uint64_t open = node->entered_ticks ? ticks_less(until, node->entered_ticks) : 0;
        view->ticks[i] = node->ticks + open;
    }

    view_fit_estimates(view->profile, view->contents, &view->notes, view->ticks);

    for (uint32_t i = count; i-- > 0;) {
        /* A process can die after it was last seen, having finished more children. */
        view->ticks[i] = larger(view->ticks[i], view->visits[i].children_ticks);
        if (view->nodes[i].parent != PROFILE_NONE && type_of(view, i) != JOURNAL_ROW)
            view->visits[view->nodes[i].parent].children_ticks += view->ticks[i];
    }
}

static uint64_t thread_order(const struct view *view, uint32_t entry) {
    uint32_t thread = view->nodes[entry].thread;
    return thread == view->lead ? 0 : thread + UINT64_C(1);
}

static int compare_lead_first(const void *left, const void *right, void *view) {
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    uint64_t first = thread_order(view, a), second = thread_order(view, b);
    return first != second ? COMPARE(first, second) : COMPARE(a, b);
}

/* These two are not for the root. */
static const char *name_of(const struct view *view, uint32_t path) {
    return view->nodes[view->paths[path].entry].node->name;
}

static const char *attribute_of(const struct view *view, uint32_t path) {
    return view->nodes[view->paths[path].entry].attribute;
}

/* Finds or adds the child of `parent` that has the name of the journal node `entry`. */
static uint32_t child_path(struct view *view, uint32_t parent, uint32_t entry) {
    const char *name = view->nodes[entry].node->name;
    uint64_t key = hash_string(parent, name);
    if (parent == PROFILE_NONE)
        return PROFILE_NONE;

    for (uint32_t cursor = 0, path;
         (path = map_next(&view->path_index, key, &cursor)) != MAP_NONE;) {
        if (view->paths[path].parent == parent && strcmp(name_of(view, path), name) == 0)
            return path;
    }

    view->profile->failed |= !map_add(&view->path_index, key, view->path_count);
    view->paths[view->path_count] =
        (struct path){.parent = parent,
                      .entry = entry,
                      .is_mpi = strcmp(view->nodes[entry].attribute, ATTRIBUTE_MPI) == 0};
    return view->path_count++;
}

/* The region that the lead thread was in. If the lead was itself at work in the parallel section,
 * under a name that workers use at their top level, it is the region around that. */
static uint32_t anchor_path(const struct view *view, const struct journal_node *anchor) {
    uint32_t lead = map_find(&view->contents->node_at, (uint32_t)anchor->record.key);
    if (lead == MAP_NONE || view->visits[lead].path == PROFILE_NONE)
        return PROFILE_ROOT;

    const struct path *paths = view->paths;
    uint32_t path = view->visits[lead].path;
    while (paths[path].is_mpi)
        path = paths[path].parent;

    for (uint32_t at = path; at != PROFILE_ROOT; at = paths[at].parent) {
        if (map_find(&view->outermost_names, hash_string(0, name_of(view, at))) != MAP_NONE)
            return paths[at].parent;
    }
    return path;
}

static uint32_t place_node(struct view *view, uint32_t entry) {
    const struct listed_node *listed = &view->nodes[entry];
    if (listed->parent == PROFILE_NONE)
        return PROFILE_ROOT;
    if (type_of(view, entry) == JOURNAL_ROW || type_of(view, entry) == JOURNAL_LINK)
        return PROFILE_NONE;
    if (type_of(view, entry) == JOURNAL_ANCHOR)
        return anchor_path(view, listed->node);

    /* A worker that outlasted the lead's region does not belong in it. */
    uint32_t above = view->visits[listed->parent].path;
    while (type_of(view, listed->parent) == JOURNAL_ANCHOR && above != PROFILE_ROOT &&
           above != PROFILE_NONE && view->paths[above].ticks < view->ticks[entry])
        above = view->paths[above].parent;

    return child_path(view, above, entry);
}

static void build_outline(struct view *view) {
    uint64_t thread_mpi_ticks = 0;
    for (uint32_t i = 0, thread = JOURNAL_NO_THREAD; i < view->contents->nodes.count; i++) {
        uint32_t entry = view->order[i];
        struct visit *visit = &view->visits[entry];
        if (view->nodes[entry].thread != thread)
            thread_mpi_ticks = 0;

        thread = view->nodes[entry].thread;
        visit->path = place_node(view, entry);
        if (visit->path == PROFILE_NONE || !visit->recorded ||
            type_of(view, entry) == JOURNAL_ANCHOR)
            continue;

        struct path *path = &view->paths[visit->path];
        path->recorded = true;
        path->is_continued |= view->nodes[entry].node->is_continued;
        path->is_estimated |=
            view->nodes[entry].node->is_estimated && view->contents->header.coarse_step_ns;
        path->unwanted = type_of(view, entry) == JOURNAL_MODE_FRAME &&
                         !view_shows(&view->notes.in_tree, view->nodes[entry].attribute);

        if (view->nodes[entry].node->level > path->level) /* Kinds of one name share a node. */
            path->level = view->nodes[entry].node->level;
        path->calls += view->nodes[entry].node->calls;
        path->thread_ticks = (path->thread == thread ? path->thread_ticks : 0) + view->ticks[entry];
        path->thread = thread;
        path->ticks = larger(path->ticks, path->thread_ticks);

        if (type_of(view, entry) == JOURNAL_ROOT_IN_RUN && thread == view->lead) {
            view->has_run = true;
            view->run_ticks += view->ticks[entry];
        }

        if (type_of(view, entry) == JOURNAL_MPI_CALL && visit->in_run && !visit->in_mpi)
            view->mpi_ticks = larger(view->mpi_ticks, thread_mpi_ticks += view->ticks[entry]);
    }

    map_free(&view->path_index);
    map_free(&view->outermost_names);
}

static bool allows(const struct filter *include, const struct filter *exclude, const char *name) {
    return (!include->rules.count || filter_matches(include, name)) &&
           !filter_matches(exclude, name);
}

static bool passes_filters(const struct view *view, uint32_t node) {
    const struct filter *filters = view->notes.filters;
    const char *name = name_of(view, node);
    if (view->paths[node].is_mpi &&
        !(view->notes.profiles_mpi && allows(&filters[INCLUDE_MPI], &filters[EXCLUDE_MPI], name)))
        return false;

    return view->paths[node].in_branch && view->paths[node].level >= view->notes.level &&
           allows(&filters[INCLUDE_REGIONS], &filters[EXCLUDE_REGIONS], name);
}

static bool is_open(const struct view *view, uint32_t entry) {
    return view->nodes[entry].node->entered_ticks && view->visits[entry].path != PROFILE_NONE;
}

/* A filtered region stays if something beneath it does, as in Caliper. */
static void choose_visible(struct view *view, bool keep_open) {
    const struct filter *branches = &view->notes.filters[INCLUDE_BRANCHES];
    struct path *paths = view->paths;

    paths[PROFILE_ROOT].in_branch = !branches->rules.count;
    for (uint32_t node = PROFILE_ROOT + 1; node < view->path_count; node++) {
        paths[node].in_branch =
            paths[paths[node].parent].in_branch || filter_matches(branches, name_of(view, node));
        paths[node].visible =
            paths[node].recorded && !paths[node].unwanted && passes_filters(view, node);
    }

    for (uint32_t entry = 0; keep_open && entry < view->contents->nodes.count; entry++) {
        if (is_open(view, entry))
            paths[view->visits[entry].path].visible = true;
    }

    for (uint32_t node = view->path_count; node-- > PROFILE_ROOT + 1;) {
        struct path *path = &paths[node], *above = &paths[paths[node].parent];
        if (view->paths[node].is_mpi)
            path->mpi_ticks = path->ticks;
        above->mpi_ticks += path->mpi_ticks;
        above->visible |= path->visible;
        above->visible_children_ticks += path->visible ? path->ticks : 0;
    }

    paths[PROFILE_ROOT].visible = true;
}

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

static void free_outline(struct view *view) {
    free(view->visits);
    free(view->paths);
    free(view->order);
    view->visits = NULL;
    view->paths = NULL;
    view->order = NULL;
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

    free_outline(view);
    view_place_rows(view->profile, view->contents, view->channel, &view->notes, destinations);
    view_place_teams(view->profile, view->contents, view->channel, &view->notes, destinations,
                     view->ticks);
    view_add_values(view->profile, view->contents, &view->notes, destinations);
    view_add_code(view->profile, view->contents, view->channel, &view->notes, destinations,
                  view->ticks, view->known_names);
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
    for (uint32_t i = 0; i < view->contents->nodes.count; i++)
        view->order[i] = i;

    qsort_r(view->order, view->contents->nodes.count, sizeof *view->order, compare_lead_first,
            view);
    measure_visits(view);
    build_outline(view);
    choose_visible(view, state != NULL);
    fill_tree(view);

    if (state)
        fill_positions(view, state);

    uint64_t run = view->has_run ? view->run_ticks : view->paths[PROFILE_ROOT].ticks;
    struct profile_rank rank = {header->rank, header->host, to_ns(view, run), PROFILE_UNMEASURED};
    if (view->notes.profiles_mpi && view->has_run)
        rank.mpi_ns = to_ns(view, view->mpi_ticks < run ? view->mpi_ticks : run);

    profile_add_rank(view->profile, &rank);
    note_threads(view);
    fill_values(view);
    view_add_own_cost(view->profile, view->contents, view->channel, view->lead);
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
    free_outline(&view);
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
