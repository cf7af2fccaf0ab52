/* Runs each thread until it needs a post that has not been made, and wakes it when it is. That
 * takes linear time, and compares no two ranks' clocks. */
#include "tools/analyze/ideal.h"

#include <stdlib.h>
#include <string.h>

#define NOT_YET UINT64_MAX

/* How far a thread has got. */
struct runner {
    uint64_t ideal_ns,
        real_ns; /* Its time on both clocks. Once `inside`, at the entry of `call`. */
    uint32_t call, action;
    bool inside;
    uint32_t next;    /* Among the ready, or among those who wait for the same post. */
    uint32_t *awaits; /* The list that it waits in, or NULL. */
};

/* The parts of a collective that have been posted, from the first one on without a gap. */
struct arrivals {
    uint32_t count;
    uint64_t latest_ns;
};

struct ideal {
    const struct trace *trace;
    struct runner *runners;
    uint32_t ready;
    uint64_t *posted_ns; /* By operation. */
    uint64_t *prefix_ns; /* By operation: the latest post up to that part of its collective. */
    uint32_t *waiting;   /* By operation: the threads that wait for its post. */
    struct arrivals *arrivals;
};

bool ideal_send_waits(const struct trace *trace, const struct trace_operation *send,
                      uint64_t eager_limit_bytes) {
    if (send->match == TRACE_NONE || send->completed == TRACE_NONE)
        return false;

    const struct trace_call *calls = trace->calls.items;
    const char *name = trace_path_name(trace, calls[send->posted].path);
    bool large = send->sent_bytes > eager_limit_bytes;
    if (large && strcasestr(name, "bsend"))
        return false;
    if (!large && !strcasestr(name, "ssend"))
        return false;

    return trace_posted_ns(trace, send->match) <= calls[send->completed].end_ns;
}

static void make_ready(struct ideal *ideal, uint32_t thread) {
    ideal->runners[thread].awaits = NULL;
    ideal->runners[thread].next = ideal->ready;
    ideal->ready = thread;
}

static void post(struct ideal *ideal, uint32_t operation, uint64_t ns) {
    if (ideal->posted_ns[operation] != NOT_YET)
        return;

    ideal->posted_ns[operation] = ns;
    for (uint32_t thread = ideal->waiting[operation], next; thread != TRACE_NONE; thread = next) {
        next = ideal->runners[thread].next;
        make_ready(ideal, thread);
    }
}

/* These move the runner on to the post and return TRACE_NONE, or return the operation whose post
 * is missing. */
static uint32_t await_post(const struct ideal *ideal, struct runner *runner, uint32_t operation) {
    if (operation == TRACE_NONE || ideal->posted_ns[operation] == NOT_YET)
        return operation;
    if (ideal->posted_ns[operation] > runner->ideal_ns)
        runner->ideal_ns = ideal->posted_ns[operation];
    return TRACE_NONE;
}

static uint32_t await_parts(struct ideal *ideal, struct runner *runner, uint32_t own) {
    const struct trace *trace = ideal->trace;
    uint32_t index = trace->operations.items[own].match;
    const struct trace_collective *collective = &trace->collectives.items[index];
    const uint32_t *parts = &trace->parts.items[collective->parts.first];
    struct arrivals *arrivals = &ideal->arrivals[index];

    for (; arrivals->count < collective->parts.count; arrivals->count++) {
        uint32_t part = parts[arrivals->count];
        if (ideal->posted_ns[part] == NOT_YET)
            break;
        if (ideal->posted_ns[part] > arrivals->latest_ns)
            arrivals->latest_ns = ideal->posted_ns[part];
        ideal->prefix_ns[part] = arrivals->latest_ns;
    }

    uint64_t ns =
        ideal->prefix_ns[collective->shape == SHAPE_PREFIX ? own
                                                           : parts[collective->parts.count - 1]];
    if (ns == NOT_YET)
        return parts[arrivals->count];
    if (ns > runner->ideal_ns)
        runner->ideal_ns = ns;

    return TRACE_NONE;
}

static uint32_t await(struct ideal *ideal, struct runner *runner, uint32_t index) {
    const struct trace *trace = ideal->trace;
    const struct trace_operation *own = &trace->operations.items[index];
    if (own->kind == TRACE_RECEIVE ||
        (own->kind == TRACE_SEND && ideal_send_waits(trace, own, IDEAL_EAGER_LIMIT)))
        return await_post(ideal, runner, own->match);

    if (own->kind != TRACE_COLLECTIVE)
        return TRACE_NONE;

    const struct trace_collective *collective = &trace->collectives.items[own->match];
    if (!trace_part_can_wait(trace, index))
        return TRACE_NONE;

    return collective->shape == SHAPE_ONE_TO_ALL ? await_post(ideal, runner, collective->root)
                                                 : await_parts(ideal, runner, index);
}

static void enter_call(struct ideal *ideal, struct runner *runner, const struct trace_rank *rank) {
    const struct trace_call *call = &ideal->trace->calls.items[runner->call];
    uint64_t begin_ns = trace_within_run(rank, call->begin_ns);
    runner->ideal_ns += begin_ns - runner->real_ns;
    runner->real_ns = begin_ns;
    runner->inside = true;
    runner->action = 0;

    TRACE_EACH (i, call->actions)
        post(ideal, ideal->trace->actions.items[i].operation, runner->ideal_ns);
}

static void leave_call(struct ideal *ideal, struct runner *runner, const struct trace_rank *rank) {
    const struct trace_call *call = &ideal->trace->calls.items[runner->call++];
    uint64_t end_ns = trace_within_run(rank, call->end_ns), ns = end_ns - runner->real_ns;
    if (ideal->trace->roles[call->path] != ROLE_FILE)
        ns -= MIN(call->inside_ns, ns);

    runner->ideal_ns += ns;
    runner->real_ns = end_ns;
    runner->inside = false;
}

static void run_thread(struct ideal *ideal, uint32_t index) {
    const struct trace *trace = ideal->trace;
    const struct trace_thread *thread = &trace->threads.items[index];
    const struct trace_rank *rank = &trace->ranks.items[thread->rank];
    struct runner *runner = &ideal->runners[index];

    while (runner->call < thread->calls.first + thread->calls.count) {
        const struct trace_call *call = &trace->calls.items[runner->call];
        if (!runner->inside)
            enter_call(ideal, runner, rank);

        for (; trace_call_in_run(rank, call) && runner->action < call->actions.count;
             runner->action++) {
            struct trace_action action = trace->actions.items[call->actions.first + runner->action];
            uint32_t missing =
                action.completes ? await(ideal, runner, action.operation) : TRACE_NONE;
            if (missing != TRACE_NONE) {
                runner->awaits = &ideal->waiting[missing];
                runner->next = *runner->awaits;
                *runner->awaits = index;
                return;
            }
        }

        leave_call(ideal, runner, rank);
    }
}

/* Threads can be stuck where MPI let a rank leave a collective early, as it may when nothing is
 * moved, or where threads raced for a message. The one whose call really ended first goes on. */
static bool release_one(struct ideal *ideal) {
    const struct trace_call *calls = ideal->trace->calls.items;
    struct runner *first = NULL;
    for (uint32_t i = 0; i < ideal->trace->threads.count; i++) {
        struct runner *runner = &ideal->runners[i];
        if (runner->awaits && (!first || calls[runner->call].end_ns < calls[first->call].end_ns))
            first = runner;
    }

    if (!first)
        return false;

    uint32_t thread = (uint32_t)(first - ideal->runners), *link = first->awaits;
    while (*link != thread)
        link = &ideal->runners[*link].next;

    *link = first->next;
    first->action++;
    make_ready(ideal, thread);
    return true;
}

static uint64_t run_all(struct ideal *ideal) {
    const struct trace *trace = ideal->trace;
    for (uint32_t i = trace->threads.count; i--;) {
        const struct trace_thread *thread = &trace->threads.items[i];
        uint64_t begin_ns = trace->ranks.items[thread->rank].begin_ns;
        ideal->runners[i] = (struct runner){.ideal_ns = begin_ns - trace->begin_ns,
                                            .real_ns = begin_ns,
                                            .call = thread->calls.first};
        make_ready(ideal, i);
    }

    while (ideal->ready != TRACE_NONE || release_one(ideal)) {
        uint32_t thread = ideal->ready;
        ideal->ready = ideal->runners[thread].next;
        run_thread(ideal, thread);
    }

    uint64_t longest_ns = 0;
    for (uint32_t i = 0; i < trace->ranks.count; i++) {
        const struct trace_rank *rank = &trace->ranks.items[i];
        const struct runner *runner = &ideal->runners[rank->threads.first];
        uint64_t ns = runner->ideal_ns + rank->end_ns - runner->real_ns;
        longest_ns = MAX(ns, longest_ns);
    }

    return longest_ns;
}

/* Every bit set is both NOT_YET and TRACE_NONE. */
static void *allocate_unset(size_t count, size_t item_bytes) {
    void *items = reallocarray(NULL, count + 1, item_bytes);
    return items ? memset(items, 0xff, count * item_bytes) : NULL;
}

bool ideal_time(const struct trace *trace, uint64_t *ideal_ns) {
    struct ideal ideal = {
        .trace = trace,
        .ready = TRACE_NONE,
        .runners = calloc(trace->threads.count, sizeof *ideal.runners),
        .posted_ns = allocate_unset(trace->operations.count, sizeof *ideal.posted_ns),
        .prefix_ns = allocate_unset(trace->operations.count, sizeof *ideal.prefix_ns),
        .waiting = allocate_unset(trace->operations.count, sizeof *ideal.waiting),
        .arrivals = calloc((size_t)trace->collectives.count + 1, sizeof *ideal.arrivals)};
    bool done =
        ideal.runners && ideal.posted_ns && ideal.prefix_ns && ideal.waiting && ideal.arrivals;
    if (done)
        *ideal_ns = run_all(&ideal);

    free(ideal.runners);
    free(ideal.posted_ns);
    free(ideal.prefix_ns);
    free(ideal.waiting);
    free(ideal.arrivals);
    return done;
}
