#include "tools/replay/selection.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

static enum call_use use_of(const char *function, enum function_role role) {
    if (fnmatch("MPI_@(Win_*|?(R)@(put|get|accumulate|get_accumulate)?(_c)|Fetch_and_op|"
                "Compare_and_swap)",
                function, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
        return USE_ONE_SIDED;

    if (role == ROLE_COLLECTIVE || role == ROLE_SYNCHRONISING)
        return USE_COLLECTIVE;
    if (role == ROLE_FILE)
        return USE_FILE;
    return role == ROLE_LOCAL ? USE_LOCAL : USE_NOTHING;
}

struct stretch selection_stretch(const struct job *job, uint32_t rank) {
    const struct trace_rank *own = &job->trace.ranks.items[rank];
    return (struct stretch){MAX(own->begin_ns, job->whatif.from_ns),
                            MIN(own->end_ns, job->whatif.to_ns)};
}

static bool lies_inside(const struct job *job, uint32_t index) {
    const struct trace *trace = &job->trace;
    const struct trace_operation *operation = &trace->operations.items[index];
    struct stretch stretch = selection_stretch(job, trace_call_rank(trace, operation->posted));
    return stretch_holds(stretch, &trace->calls.items[operation->posted]) &&
           (operation->completed == TRACE_NONE ||
            stretch_holds(stretch, &trace->calls.items[operation->completed]));
}

static const char *function_of(const struct trace *trace, const struct trace_operation *operation) {
    return trace_path_name(trace, trace->calls.items[operation->posted].path);
}

static enum omission_reason find_omission_reason(const struct job *job, uint32_t index) {
    const struct trace_operation *operation = &job->trace.operations.items[index];
    if (!lies_inside(job, index))
        return OMIT_EDGE;
    if (operation->kind == TRACE_VOID)
        return OMIT_VOID;
    if (operation->kind == TRACE_COLLECTIVE)
        return operation->neighbors ? OMIT_NEIGHBOURS : OMIT_BROKEN;

    if (operation->match == TRACE_NONE)
        return OMIT_UNMATCHED;
    return lies_inside(job, operation->match) ? OMIT_NONE : OMIT_EDGE;
}

static bool same_members(const struct trace *trace, struct trace_span left,
                         struct trace_span right) {
    return left.count == right.count &&
           memcmp(&trace->members.items[left.first], &trace->members.items[right.first],
                  left.count * sizeof *trace->members.items) == 0;
}

struct member_set_index {
    struct map by_communicator, by_members;
    bool *reordered; /* For each communicator: its members start collectives in different orders. */
};

/* Collectives are numbered as the first member started them, so each rank's numbers should rise.
 * NULL if memory ran out. */
static bool *find_reordered(const struct trace *trace) {
    bool *reordered = calloc(trace->communicators.count + 1, sizeof *reordered);
    const struct trace_operation **latest = calloc(trace->communicators.count + 1, sizeof *latest);
    if (!reordered || !latest) {
        free(reordered);
        free(latest);
        return NULL;
    }

    for (uint32_t i = 0; i < trace->operations.count; i++) {
        const struct trace_operation *own = &trace->operations.items[i];
        if (own->kind != TRACE_COLLECTIVE)
            continue;

        const struct trace_operation *before = latest[own->communicator];
        if (before && before->match > own->match &&
            trace_call_rank(trace, before->posted) == trace_call_rank(trace, own->posted))
            reordered[own->communicator] = true;
        latest[own->communicator] = own;
    }

    free(latest);
    return reordered;
}

/* A member set runs its collectives one after another. So where members start persistent ones in
 * different orders, each of those needs a member set. MAP_NONE if memory ran out. */
static uint32_t find_member_set(struct job *job, struct member_set_index *index,
                                const struct trace_operation *part, bool background) {
    const struct trace *trace = &job->trace;
    uint32_t communicator = part->communicator;
    uint64_t persistent = index->reordered[communicator] ? part->tag : 0;
    uint64_t key = persistent << 32 | communicator << 1 | background, hash = 0;
    uint32_t member_set = map_find(&index->by_communicator, key), cursor = 0;
    if (member_set != MAP_NONE)
        return member_set;

    struct trace_span members = trace->communicators.items[communicator].members;
    TRACE_EACH (member, members)
        hash = (hash + trace->members.items[member] + 1) * HASH_MULTIPLIER;

    while (!background && (member_set = map_next(&index->by_members, hash, &cursor)) != MAP_NONE)
        if (same_members(trace, job->member_sets.items[member_set].members, members))
            break;

    if (member_set == MAP_NONE) {
        member_set = job->member_sets.count;
        if (!ARRAY_ADD(job->member_sets) ||
            (!background && !map_add(&index->by_members, hash, member_set)))
            return MAP_NONE;
        job->member_sets.items[member_set] = (struct member_set){members, background};
    }

    return map_add(&index->by_communicator, key, member_set) ? member_set : MAP_NONE;
}

/* Until now its parts are marked OMIT_BROKEN, unless something else is wrong with them. */
static bool select_collective(struct selection *selection, struct job *job,
                              struct member_set_index *index, uint32_t number) {
    const struct trace *trace = &job->trace;
    const struct trace_collective *collective = &trace->collectives.items[number];
    job->member_set_of[number] = TRACE_NONE;
    if (!collective->whole)
        return true;

    enum omission_reason reason = OMIT_NONE;
    bool background = job->threaded;
    TRACE_EACH (part, collective->parts) {
        const struct trace_operation *operation =
            &trace->operations.items[trace->parts.items[part]];
        if (selection->reasons[trace->parts.items[part]] != OMIT_BROKEN)
            reason = selection->reasons[trace->parts.items[part]];
        background |= operation->posted != operation->completed;
    }

    TRACE_EACH (part, collective->parts)
        selection->reasons[trace->parts.items[part]] = (uint8_t)reason;
    if (reason != OMIT_NONE || collective->shape == SHAPE_LOCAL || collective->parts.count < 2)
        return true;

    job->collectives++;
    const struct trace_operation *first =
        &trace->operations.items[trace->parts.items[collective->parts.first]];
    job->across_groups += trace->communicators.items[first->communicator].first_group != 0;
    job->member_set_of[number] = find_member_set(job, index, first, background);
    return job->member_set_of[number] != MAP_NONE;
}

static bool has_gaps(const struct trace *trace) {
    for (uint32_t i = 0; i < trace->marks.count; i++)
        if (trace->marks.items[i].kind == MARK_PAUSE)
            return true;
    return trace->cut_short;
}

/* A send that nobody receives is legal. A receive or collective that waits for nobody is not. */
static bool check_whole(const struct selection *selection, const struct trace *trace,
                        struct error *error) {
    for (uint32_t i = 0; i < trace->operations.count; i++) {
        const struct trace_operation *operation = &trace->operations.items[i];
        bool receives = operation->kind == TRACE_RECEIVE;
        if (selection->reasons[i] != (receives ? OMIT_UNMATCHED : OMIT_BROKEN))
            continue;

        return error_set(error,
                         "the trace is damaged, and a replay would deadlock: %s of rank %u %s; "
                         "--partial replays the rest",
                         function_of(trace, operation), trace_call_rank(trace, operation->posted),
                         receives ? "receives a message that is never sent"
                                  : "is a collective that other members never join");
    }

    return true;
}

bool selection_make(struct selection *selection, struct job *job, bool partial,
                    struct error *error) {
    const struct trace *trace = &job->trace;
    *selection = (struct selection){.reasons = malloc(trace->operations.count + 1),
                                    .uses = calloc(trace->paths->nodes.count, 1)};
    job->member_set_of = calloc(trace->collectives.count + 1, sizeof *job->member_set_of);

    if (!selection->reasons || !selection->uses || !job->member_set_of)
        return error_set(error, "out of memory");

    for (uint32_t path = 0; path < trace->paths->nodes.count; path++)
        if (trace->paths->nodes.items[path].depth)
            selection->uses[path] =
                (uint8_t)use_of(trace_path_name(trace, path), trace->roles[path]);

    for (uint32_t i = 0; i < trace->calls.count; i++) {
        const struct trace_call *call = &trace->calls.items[i];
        job->threaded |=
            call->actions.count &&
            call->thread != trace->ranks.items[trace_call_rank(trace, i)].threads.first;
    }

    for (uint32_t i = 0; i < trace->operations.count; i++) {
        selection->reasons[i] = (uint8_t)find_omission_reason(job, i);
        job->messages += trace->operations.items[i].kind == TRACE_SEND && !selection->reasons[i];
    }

    struct member_set_index index = {.reordered = find_reordered(trace)};
    bool done = index.reordered || error_set(error, "out of memory");
    for (uint32_t i = 0; done && i < trace->collectives.count; i++)
        done = select_collective(selection, job, &index, i) || error_set(error, "out of memory");

    map_free(&index.by_communicator);
    map_free(&index.by_members);
    free(index.reordered);
    return done && (partial || has_gaps(trace) || check_whole(selection, trace, error));
}

bool selection_omit(struct selection *selection, struct job *job, uint32_t path,
                    enum omission_reason reason) {
    const char *function = trace_path_name(&job->trace, path);
    uint64_t key = hash_string(reason, function);
    uint32_t index = map_find(&selection->omitted, key);
    if (index == MAP_NONE) {
        index = job->omissions.count;
        if (!ARRAY_ADD(job->omissions) || !map_add(&selection->omitted, key, index))
            return false;
        job->omissions.items[index] = (struct omission){function, reason, 0};
    }

    job->omissions.items[index].count++;
    return true;
}

void selection_free(struct selection *selection) {
    free(selection->reasons);
    free(selection->uses);
    map_free(&selection->omitted);
}
