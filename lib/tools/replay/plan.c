#include "tools/replay/plan.h"

#include "tools/replay/selection.h"

#include <stdlib.h>
#include <string.h>

/* A worker thread's action goes among the main thread's instructions, at the time it happened. */
struct worker_action {
    uint64_t ns;
    uint32_t action;
};

/* A rank's phases count its entries to the repeated loop and its exits, so the odd ones are inside.
 * These are the phases that an operation touches: on its own rank at first, and then on all. */
struct phases {
    uint32_t first, last;
    bool posted, looped; /* `looped`: one of them is inside. */
};

static bool crosses_loop(struct phases phases) {
    return phases.looped && phases.first != phases.last;
}

struct planner {
    struct job *job;
    const struct trace *trace;
    struct selection selection;
    struct phases *phases_of; /* For each operation. */
    bool failed;

    /* The rank that is being planned. */
    struct stretch stretch;
    uint64_t now_ns;
    uint32_t path, next_step, last_step, next_worker_action, phase;
    ARRAY(struct worker_action) worker_actions;
};

static void append(struct planner *planner, struct instruction instruction) {
    struct instruction *added = ARRAY_ADD(planner->job->instructions);
    planner->failed |= !added;
    if (added)
        *added = instruction;
}

static void set_in_loop(struct planner *planner, bool in_loop) {
    if (in_loop == planner->phase % 2)
        return;
    planner->phase++;
    append(planner, (struct instruction){.kind = in_loop ? DO_ENTER_LOOP : DO_LEAVE_LOOP,
                                         .path = PROFILE_NONE});
}

static void emit(struct planner *planner, struct instruction instruction) {
    set_in_loop(planner, planner->job->whatif.in_loop[instruction.path]);
    append(planner, instruction);
}

static void omit(struct planner *planner, uint32_t path, enum omission_reason reason) {
    planner->failed |= !selection_omit(&planner->selection, planner->job, path, reason);
}

static void emit_action(struct planner *planner, struct trace_action action, uint32_t path) {
    const struct job *job = planner->job;
    const struct trace_operation *operation = &planner->trace->operations.items[action.operation];
    enum instruction_kind kind = operation->kind == TRACE_SEND ? DO_SEND : DO_RECEIVE;
    if (planner->selection.reasons[action.operation] != OMIT_NONE)
        return;

    struct phases *phases = &planner->phases_of[action.operation];
    if (action.completes && !phases->posted) /* The trace lacks the post. */
        emit_action(planner, (struct trace_action){.operation = action.operation}, path);

    if (operation->kind == TRACE_COLLECTIVE) {
        uint32_t member_set = job->member_set_of[operation->match];
        if (member_set == TRACE_NONE ||
            (action.completes && !job->member_sets.items[member_set].background))
            return;
        kind = job->member_sets.items[member_set].background ? DO_START : DO_COLLECTIVE;
    }

    emit(planner, (struct instruction){.kind = (uint8_t)(action.completes ? DO_WAIT : kind),
                                       .operation = action.operation,
                                       .path = path});
    *phases = (struct phases){phases->posted ? phases->first : planner->phase, planner->phase, true,
                              phases->looped || planner->phase % 2};
}

static void emit_worker_actions(struct planner *planner, uint64_t until_ns, uint32_t path) {
    for (; planner->next_worker_action < planner->worker_actions.count;
         planner->next_worker_action++) {
        struct worker_action pending = planner->worker_actions.items[planner->next_worker_action];
        if (pending.ns > until_ns)
            break;
        emit_action(planner, planner->trace->actions.items[pending.action], path);
    }
}

/* Passes the time up to `until_ns` in `path`, and returns how much that is. */
static uint64_t pass_time(struct planner *planner, uint64_t until_ns, uint32_t path) {
    uint64_t ns = until_ns > planner->now_ns ? until_ns - planner->now_ns : 0;
    planner->now_ns += ns;
    planner->job->measured_ns[path] += (double)ns;
    return ns;
}

static void compute_until(struct planner *planner, uint64_t until_ns) {
    const struct trace_step *steps = planner->trace->steps.items;
    while (planner->now_ns < until_ns) {
        while (planner->next_step < planner->last_step &&
               steps[planner->next_step].ns <= planner->now_ns)
            planner->path = steps[planner->next_step++].path;

        emit_worker_actions(planner, planner->now_ns, planner->path);
        uint64_t end_ns = until_ns;
        if (planner->next_step < planner->last_step && steps[planner->next_step].ns < end_ns)
            end_ns = steps[planner->next_step].ns;

        if (planner->next_worker_action < planner->worker_actions.count &&
            planner->worker_actions.items[planner->next_worker_action].ns < end_ns)
            end_ns = planner->worker_actions.items[planner->next_worker_action].ns;

        emit(planner, (struct instruction){.kind = DO_COMPUTE,
                                           .ns = pass_time(planner, end_ns, planner->path),
                                           .path = planner->path});
    }
}

/* Counts what the call leaves out. Returns DO_WAIT if the simulation decides how long it takes. */
static enum instruction_kind account_for(struct planner *planner, const struct trace_call *call) {
    enum call_use use = planner->selection.uses[call->path];
    bool replays = false, omits = false;
    TRACE_EACH (index, call->actions) {
        struct trace_action action = planner->trace->actions.items[index];
        const struct trace_operation *operation =
            &planner->trace->operations.items[action.operation];
        enum omission_reason reason = planner->selection.reasons[action.operation];

        replays |= reason == OMIT_NONE;
        omits |= reason != OMIT_NONE;

        bool posted_before =
            planner->trace->calls.items[operation->posted].end_ns <= planner->stretch.from_ns;
        if (reason != OMIT_NONE && (!action.completes || posted_before))
            omit(planner, call->path, reason);
    }

    if (use == USE_FILE || use == USE_ONE_SIDED)
        omit(planner, call->path, use == USE_FILE ? OMIT_FILE : OMIT_ONE_SIDED);
    else if (use == USE_COLLECTIVE && !call->actions.count)
        omit(planner, call->path, OMIT_UNRECORDED);

    if (use == USE_FILE)
        return DO_PAUSE;
    return replays || (use == USE_NOTHING && !omits) ? DO_WAIT : DO_KEEP;
}

static bool overlaps(struct stretch stretch, const struct trace_call *call) {
    return stretch_holds(stretch, call) ||
           (call->begin_ns < stretch.to_ns && call->end_ns > stretch.from_ns);
}

static void emit_actions(struct planner *planner, const struct trace_call *call, bool completions) {
    TRACE_EACH (index, call->actions)
        if (planner->trace->actions.items[index].completes == completions)
            emit_action(planner, planner->trace->actions.items[index], call->path);
}

static void plan_call(struct planner *planner, const struct trace_call *call) {
    uint64_t end_ns = MIN(call->end_ns, planner->stretch.to_ns);
    compute_until(planner, call->begin_ns);

    enum instruction_kind kind = account_for(planner, call);
    if (planner->now_ns + call->inside_ns < end_ns) { /* The work between folded polls. */
        uint32_t caller = trace_caller(planner->trace, call->path);
        emit(planner,
             (struct instruction){.kind = DO_COMPUTE,
                                  .ns = pass_time(planner, end_ns - call->inside_ns, caller),
                                  .path = caller});
    }

    uint64_t ns = pass_time(planner, end_ns, call->path);
    emit_actions(planner, call, false);
    if (kind != DO_WAIT && ns)
        emit(planner, (struct instruction){.kind = (uint8_t)kind, .ns = ns, .path = call->path});

    emit_worker_actions(planner, end_ns, call->path);
    emit_actions(planner, call, true);
}

static int by_time(const void *left_item, const void *right_item) {
    const struct worker_action *left = left_item, *right = right_item;
    return left->ns != right->ns ? COMPARE(left->ns, right->ns)
                                 : COMPARE(left->action, right->action);
}

static void gather_worker_actions(struct planner *planner, const struct trace_thread *thread) {
    TRACE_EACH (index, thread->calls) {
        const struct trace_call *call = &planner->trace->calls.items[index];
        if (!overlaps(planner->stretch, call))
            continue;

        account_for(planner, call);
        TRACE_EACH (action, call->actions) {
            struct worker_action *pending = ARRAY_ADD(planner->worker_actions);
            planner->failed |= !pending;
            bool completes = planner->trace->actions.items[action].completes;
            if (pending)
                *pending =
                    (struct worker_action){completes ? call->end_ns : call->begin_ns, action};
        }
    }
}

static void plan_rank(struct planner *planner, uint32_t rank) {
    const struct trace *trace = planner->trace;
    struct trace_span threads = trace->ranks.items[rank].threads;
    planner->stretch = selection_stretch(planner->job, rank);
    if (!threads.count || planner->stretch.from_ns > planner->stretch.to_ns)
        return;

    const struct trace_thread *thread = &trace->threads.items[threads.first];
    planner->now_ns = planner->stretch.from_ns;
    planner->path = PROFILE_ROOT;
    planner->next_step = thread->steps.first;
    planner->last_step = thread->steps.first + thread->steps.count;
    planner->next_worker_action = planner->worker_actions.count = planner->phase = 0;

    for (uint32_t other = 1; other < threads.count; other++)
        gather_worker_actions(planner, thread + other);
    ARRAY_SORT(planner->worker_actions, by_time);

    append(planner, (struct instruction){.kind = DO_PAUSE,
                                         .ns = planner->now_ns - planner->job->whatif.from_ns,
                                         .path = PROFILE_NONE});
    TRACE_EACH (call, thread->calls)
        if (overlaps(planner->stretch, &trace->calls.items[call]))
            plan_call(planner, &trace->calls.items[call]);

    compute_until(planner, planner->stretch.to_ns);
    emit_worker_actions(planner, UINT64_MAX, planner->path);
    set_in_loop(planner, false);
}

static struct phases join(struct phases one, struct phases other) {
    one.first = MIN(other.first, one.first);
    one.last = MAX(other.last, one.last);
    one.looped |= other.looped;
    return one;
}

/* An operation repeats only if all who take part do so within the same visit to the loop. */
static void join_phases(struct planner *planner) {
    const struct trace *trace = planner->trace;
    struct phases *phases_of = planner->phases_of;
    for (uint32_t i = 0; i < trace->operations.count; i++) {
        const struct trace_operation *operation = &trace->operations.items[i];
        if (operation->kind == TRACE_SEND && planner->selection.reasons[i] == OMIT_NONE) {
            phases_of[i] = phases_of[operation->match] =
                join(phases_of[i], phases_of[operation->match]);
            planner->job->unrepeated += crosses_loop(phases_of[i]);
        }
    }

    for (uint32_t i = 0; i < trace->collectives.count; i++) {
        if (planner->job->member_set_of[i] == TRACE_NONE)
            continue;

        struct trace_span parts = trace->collectives.items[i].parts;
        struct phases whole = phases_of[trace->parts.items[parts.first]];
        TRACE_EACH (part, parts)
            whole = join(whole, phases_of[trace->parts.items[part]]);

        TRACE_EACH (part, parts)
            phases_of[trace->parts.items[part]] = whole;
        planner->job->unrepeated += crosses_loop(whole);
    }
}

/* Messages with one tag must be posted in the same order at both ends. SMPI keeps a counter for
 * every tag, so each gets its own only where threads or the loop's passes leave the order open. */
static uint32_t tag_for(struct planner *planner, struct map *tags, uint32_t send, bool once) {
    const struct trace_operation *operation = &planner->trace->operations.items[send];
    if (planner->job->threaded)
        return send;

    uint64_t key = (uint64_t)operation->communicator << 33 | (uint64_t)once << 32 |
                   (once ? send : operation->tag);
    uint32_t tag = map_find(tags, key);
    if (tag == MAP_NONE) {
        tag = tags->count;
        planner->failed |= !map_add(tags, key, tag);
    }

    return tag;
}

static void label_program(struct planner *planner, struct map *tags, struct trace_span program) {
    uint32_t phase = 0;
    TRACE_EACH (i, program) {
        struct instruction *instruction = &planner->job->instructions.items[i];
        phase += instruction->kind >= DO_ENTER_LOOP;
        if (instruction->kind < DO_SEND || instruction->kind > DO_WAIT)
            continue;

        uint32_t index = instruction->operation;
        struct phases phases = planner->phases_of[index];
        bool once = crosses_loop(phases);
        if (once && phase % 2)
            instruction->passes = phases.last > phase ? PASS_LAST : PASS_FIRST;
        if (instruction->kind == DO_RECEIVE)
            index = planner->trace->operations.items[index].match;

        if (instruction->kind <= DO_RECEIVE)
            instruction->tag = tag_for(planner, tags, index, once);
    }
}

static void label_instructions(struct planner *planner) {
    struct map tags = {0};
    for (uint32_t rank = 0; rank < planner->trace->ranks.count; rank++)
        label_program(planner, &tags, planner->job->programs[rank]);
    map_free(&tags);
}

static int by_count(const void *left_item, const void *right_item) {
    const struct omission *left = left_item, *right = right_item;
    int order = left->count != right->count ? COMPARE(right->count, left->count)
                                            : strcmp(left->function, right->function);
    return order ? order : COMPARE(left->reason, right->reason);
}

bool job_plan(struct job *job, bool partial, struct error *error) {
    const struct trace *trace = &job->trace;
    if (!trace->ranks.count)
        return error_set(error, "the trace has no MPI ranks");

    struct planner planner = {.job = job, .trace = trace};
    planner.phases_of = calloc(trace->operations.count + 1, sizeof *planner.phases_of);
    job->programs = calloc(trace->ranks.count, sizeof *job->programs);
    job->measured_ns = calloc(trace->paths->nodes.count, sizeof *job->measured_ns);
    planner.failed = !planner.phases_of || !job->programs || !job->measured_ns;

    bool done = selection_make(&planner.selection, job, partial, error);
    for (uint32_t rank = 0; done && !planner.failed && rank < trace->ranks.count; rank++) {
        uint32_t first = job->instructions.count;
        plan_rank(&planner, rank);
        job->programs[rank] = (struct trace_span){first, job->instructions.count - first};
    }

    if (done && !planner.failed) {
        join_phases(&planner);
        label_instructions(&planner);
        ARRAY_SORT(job->omissions, by_count);
    }

    selection_free(&planner.selection);
    free(planner.phases_of);
    free(planner.worker_actions.items);
    return done && (!planner.failed || error_set(error, "out of memory"));
}
