#include "journal/view_outline.h"

#include "base/clock.h"
#include "base/extremes.h"
#include "journal/view_estimates.h"
#include "journal/view_rows.h"

#include <stdlib.h>
#include <string.h>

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

static void merge_paths(struct view *view) {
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

void view_build_outline(struct view *view, bool keep_open) {
    for (uint32_t i = 0; i < view->contents->nodes.count; i++)
        view->order[i] = i;

    qsort_r(view->order, view->contents->nodes.count, sizeof *view->order, compare_lead_first,
            view);
    measure_visits(view);
    merge_paths(view);
    choose_visible(view, keep_open);
}

void view_free_outline(struct view *view) {
    free(view->visits);
    free(view->paths);
    free(view->order);
    view->visits = NULL;
    view->paths = NULL;
    view->order = NULL;
}
