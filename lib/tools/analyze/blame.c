/* Since the two ranks last met, the late one has spent longer than the waiting one somewhere: the
 * call path with the greatest excess is blamed. If that is a call in which it was itself waiting,
 * the blame passes on to that wait's origin. */
#include "tools/analyze/blame.h"

#include "tools/analyze/tally.h"

#include <stdlib.h>

enum {
    /* These keep the cost of one wait bounded. */
    EXACT_STEPS = 256, /* A longer stretch is narrowed, and then sampled. */
    SAMPLES = 64,
    NARROWED_TO_WAITS = 8,
    CALLS_SEARCHED = 64,
};

struct blame {
    uint32_t path;   /* Where the cause fell behind. */
    uint32_t origin; /* The call whose wait this one passes on, or else itself. */
    bool is_visited; /* While its chain is being followed. */
};

/* When a thread was last known to be level with others. */
struct meeting {
    uint32_t thread;
    uint64_t ns;
};

struct blamer {
    const struct trace *trace;
    const struct wait *waits;
    struct blame *blames; /* By call. */
    /* When the present thread last heard from each rank, and from each communicator as a whole. */
    struct meeting *ranks, *communicators;
    uint64_t met_all_ns;
    int64_t *excess_ns; /* By path; zero between waits. */
    uint32_t touched[4 * (EXACT_STEPS + 1)], touched_count;
};

/* A thread's time from `from_ns` until the beginning of a call. */
struct stretch {
    const struct trace_step *steps; /* The thread's. */
    uint32_t first, end;            /* Those later than from_ns. */
    uint64_t from_ns, to_ns;
};

static uint32_t first_later(const struct trace_step *steps, uint32_t low, uint32_t high,
                            uint64_t ns) {
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (steps[middle].ns > ns)
            high = middle;
        else
            low = middle + 1;
    }

    return low;
}

static struct stretch stretch_before(const struct trace *trace, uint32_t index, uint64_t from_ns) {
    const struct trace_call *call = &trace->calls.items[index];
    uint32_t base = trace->threads.items[call->thread].steps.first, end = call->steps.first - base;
    const struct trace_step *steps = trace->steps.items + base;
    uint32_t back = 8;
    while (back < end && steps[end - back].ns > from_ns)
        back *= 2;

    return (struct stretch){steps, first_later(steps, back < end ? end - back : 0, end, from_ns),
                            end, from_ns, call->begin_ns};
}

static bool is_long(struct stretch stretch) { return stretch.end - stretch.first > EXACT_STEPS; }

static void add_to_path(struct blamer *blamer, uint32_t path, int64_t ns) {
    blamer->excess_ns[path] += ns;
    blamer->touched[blamer->touched_count++] = path;
}

static void add_excess(struct blamer *blamer, struct stretch stretch, uint32_t next_step,
                       int64_t sign, uint64_t ns) {
    struct trace_step step =
        next_step ? stretch.steps[next_step - 1] : (struct trace_step){.path = PROFILE_ROOT};
    uint64_t work_ns = trace_step_work_ns(step, ns);
    add_to_path(blamer, step.path, sign * (int64_t)(ns - work_ns));
    if (work_ns)
        add_to_path(blamer, trace_caller(blamer->trace, step.path), sign * (int64_t)work_ns);
}

static void add_stretch(struct blamer *blamer, struct stretch stretch, int64_t sign) {
    if (stretch.to_ns <= stretch.from_ns)
        return;

    if (is_long(stretch)) {
        uint64_t slice_ns = (stretch.to_ns - stretch.from_ns) / SAMPLES;
        for (uint32_t i = 0, step = stretch.first; i < SAMPLES; i++) {
            step = first_later(stretch.steps, step, stretch.end,
                               stretch.from_ns + i * slice_ns + slice_ns / 2);
            add_excess(blamer, stretch, step, sign, slice_ns);
        }
        return;
    }

    for (uint32_t step = stretch.first; step <= stretch.end; step++) {
        uint64_t until_ns = step < stretch.end ? stretch.steps[step].ns : stretch.to_ns;
        add_excess(blamer, stretch, step, sign, until_ns - stretch.from_ns);
        stretch.from_ns = until_ns;
    }
}

static uint32_t take_greatest_excess(struct blamer *blamer) {
    uint32_t greatest = blamer->touched_count ? blamer->touched[0] : PROFILE_ROOT;
    for (uint32_t i = 0; i < blamer->touched_count; i++) {
        if (blamer->excess_ns[blamer->touched[i]] > blamer->excess_ns[greatest])
            greatest = blamer->touched[i];
    }

    while (blamer->touched_count)
        blamer->excess_ns[blamer->touched[--blamer->touched_count]] = 0;
    return greatest;
}

/* Whether `call` is among the last few that the thread of `cause` made since `from_ns`. */
static bool is_searched(const struct blamer *blamer, uint32_t call, uint32_t cause,
                        uint64_t from_ns) {
    const struct trace_call *calls = blamer->trace->calls.items;
    return call < cause && cause - call <= CALLS_SEARCHED &&
           calls[call].thread == calls[cause].thread && calls[call].end_ns > from_ns;
}

/* The longest wait at `path` before the call `cause`, if since `from_ns` those calls were mostly
 * waiting. */
static uint32_t find_earlier_wait(const struct blamer *blamer, uint32_t cause, uint32_t path,
                                  uint64_t from_ns) {
    const struct trace_call *calls = blamer->trace->calls.items;
    uint32_t longest = TRACE_NONE;
    uint64_t waiting_ns = 0, calling_ns = 0;

    for (uint32_t call = cause; is_searched(blamer, --call, cause, from_ns);) {
        if (calls[call].path != path)
            continue;
        uint64_t before_ns = from_ns > calls[call].begin_ns ? from_ns - calls[call].begin_ns : 0;
        waiting_ns += blamer->waits[call].ns > before_ns ? blamer->waits[call].ns - before_ns : 0;
        calling_ns += calls[call].end_ns - calls[call].begin_ns - before_ns;
        if (longest == TRACE_NONE || blamer->waits[call].ns > blamer->waits[longest].ns)
            longest = call;
    }

    return 2 * waiting_ns > calling_ns ? longest : TRACE_NONE;
}

static uint64_t later_meeting(struct meeting meeting, uint32_t thread, uint64_t ns) {
    return meeting.thread == thread && meeting.ns > ns ? meeting.ns : ns;
}

/* When the late thread last stopped waiting for this call's thread, if that is after `ns`. */
static uint64_t last_awaited_ns(const struct blamer *blamer, uint32_t own, uint64_t ns) {
    const struct trace_call *calls = blamer->trace->calls.items;
    uint32_t cause = blamer->waits[own].cause;
    for (uint32_t call = cause; is_searched(blamer, --call, cause, ns);) {
        const struct wait *wait = &blamer->waits[call];
        uint64_t until_ns = calls[call].begin_ns + wait->ns;
        if (wait->ns && calls[wait->cause].thread == calls[own].thread && until_ns > ns &&
            until_ns <= calls[own].begin_ns)
            return until_ns;
    }

    return ns;
}

static uint64_t last_met_ns(const struct blamer *blamer, uint32_t index) {
    const struct trace *trace = blamer->trace;
    const struct trace_call *call = &trace->calls.items[index];
    uint32_t rank = trace_call_rank(trace, blamer->waits[index].cause);
    uint64_t ns = later_meeting(blamer->ranks[rank], call->thread, blamer->met_all_ns);

    TRACE_EACH (i, call->actions) {
        const struct trace_operation *operation =
            &trace->operations.items[trace->actions.items[i].operation];
        if (operation->kind == TRACE_COLLECTIVE ||
            (operation->kind != TRACE_VOID && operation->peer == rank))
            ns = later_meeting(blamer->communicators[operation->communicator], call->thread, ns);
    }

    return last_awaited_ns(blamer, index, ns);
}

static void blame_wait(struct blamer *blamer, uint32_t call) {
    const struct trace *trace = blamer->trace;
    const struct wait *wait = &blamer->waits[call];
    uint64_t from_ns = last_met_ns(blamer, call);
    struct stretch own = stretch_before(trace, call, from_ns);
    struct stretch late = stretch_before(trace, wait->cause, from_ns);
    if ((is_long(own) || is_long(late)) && (own.to_ns - from_ns) / NARROWED_TO_WAITS > wait->ns) {
        from_ns = own.to_ns - NARROWED_TO_WAITS * wait->ns;
        own = stretch_before(trace, call, from_ns);
        late = stretch_before(trace, wait->cause, from_ns);
    }

    add_stretch(blamer, late, 1);
    add_stretch(blamer, own, -1);

    uint32_t path = take_greatest_excess(blamer);
    uint32_t earlier = trace->roles[path] == ROLE_LOCAL
                           ? TRACE_NONE
                           : find_earlier_wait(blamer, wait->cause, path, from_ns);
    blamer->blames[call] = (struct blame){path, earlier == TRACE_NONE ? call : earlier, false};
}

/* Only a call that waited shows that the two ranks were level when it ended. */
static void note_meetings(struct blamer *blamer, uint32_t index) {
    const struct trace *trace = blamer->trace;
    const struct trace_call *call = &trace->calls.items[index];
    struct meeting meeting = {call->thread, call->end_ns};
    if (blamer->waits[index].ns)
        blamer->ranks[trace_call_rank(trace, blamer->waits[index].cause)] = meeting;

    TRACE_EACH (i, call->actions) {
        struct trace_action action = trace->actions.items[i];
        const struct trace_operation *operation = &trace->operations.items[action.operation];
        if (!action.completes || operation->kind != TRACE_COLLECTIVE ||
            (operation->posted != index && !blamer->waits[index].ns))
            continue;

        const struct trace_collective *collective = &trace->collectives.items[operation->match];
        if (collective->shape != SHAPE_BARRIER && collective->shape != SHAPE_ALL_TO_ALL)
            continue;

        blamer->communicators[operation->communicator] = meeting;
        if (collective->parts.count == trace->ranks.count)
            blamer->met_all_ns = call->end_ns;
    }
}

static void blame_each(struct blamer *blamer, struct progress *progress) {
    const struct trace *trace = blamer->trace;
    for (uint32_t thread = 0; thread < trace->threads.count; thread++) {
        blamer->met_all_ns = trace->ranks.items[trace->threads.items[thread].rank].begin_ns;
        TRACE_EACH (call, trace->threads.items[thread].calls) {
            if (blamer->waits[call].ns)
                blame_wait(blamer, call);
            note_meetings(blamer, call);
            if (call % 4096 == 0)
                progress_show(progress, call, trace->calls.count);
        }
    }
}

/* Points the whole chain at its first wait. Wrong clocks can close a chain into a ring. */
static uint32_t find_origin(struct blame *blames, uint32_t call) {
    uint32_t first = call;
    for (; !blames[first].is_visited && blames[first].origin != first; first = blames[first].origin)
        blames[first].is_visited = true;

    for (uint32_t next; blames[call].is_visited; call = next) {
        next = blames[call].origin;
        blames[call] = (struct blame){blames[call].path, first, false};
    }

    return first;
}

/* A sum of waits. A rank's threads can wait at once, so of each rank only the thread that waited
 * longest adds to `ns`. Start from {0}. */
struct longest_thread {
    uint32_t rank, thread;
    uint64_t rank_ns, thread_ns, ns;
};

/* Waits must come thread by thread. */
static void add_to_longest_thread(struct longest_thread *longest_thread, uint32_t rank,
                                  uint32_t thread, uint64_t ns) {
    if (rank != longest_thread->rank)
        longest_thread->rank_ns = 0;
    longest_thread->thread_ns =
        (thread == longest_thread->thread ? longest_thread->thread_ns : 0) + ns;
    longest_thread->rank = rank;
    longest_thread->thread = thread;

    if (longest_thread->thread_ns > longest_thread->rank_ns) {
        longest_thread->ns += longest_thread->thread_ns - longest_thread->rank_ns;
        longest_thread->rank_ns = longest_thread->thread_ns;
    }
}

struct waiters {
    struct rank_set ranks;
    struct longest_thread longest_thread;
};

/* Rows of `waits`, by two numbers, with what is needed to name each one's culprits. */
struct summary_rows {
    struct tally rows;
    struct tally causes, origins; /* By row and culprit. */
    ARRAY(struct waiters) waiters;
};

struct totals {
    struct tally culprits;        /* By rank and path; the time is that of origins. */
    struct summary_rows by_place; /* By kind and path. */
    struct summary_rows by_cause; /* By place and rank. */
};

static uint32_t add_to_row(struct summary_rows *summary, uint32_t major, uint32_t minor,
                           uint32_t rank, uint32_t thread, uint32_t cause, uint32_t origin,
                           uint64_t ns) {
    uint32_t row = tally_add(&summary->rows, major, minor, ns);
    tally_add(&summary->causes, row, cause, ns);
    tally_add(&summary->origins, row, origin, ns);

    if (row == summary->waiters.count && !ARRAY_ADD(summary->waiters))
        summary->rows.failed = true;

    if (!summary->rows.failed) {
        rank_set_add(&summary->waiters.items[row].ranks, rank, rank);
        add_to_longest_thread(&summary->waiters.items[row].longest_thread, rank, thread, ns);
    }

    return row;
}

static void add_up(struct analysis *analysis, const struct blamer *blamer, struct totals *totals) {
    const struct trace *trace = blamer->trace;
    struct longest_thread longest_thread = {0};
    for (uint32_t call = 0; call < trace->calls.count; call++) {
        const struct wait *wait = &blamer->waits[call];
        if (!wait->ns)
            continue;

        uint32_t first = find_origin(blamer->blames, call);
        uint32_t rank = trace_call_rank(trace, call), thread = trace->calls.items[call].thread;
        uint32_t late_rank = trace_call_rank(trace, wait->cause);
        uint32_t origin_rank = trace_call_rank(trace, blamer->waits[first].cause);

        uint32_t cause = tally_add(&totals->culprits, late_rank, blamer->blames[call].path, 0);
        uint32_t origin =
            tally_add(&totals->culprits, origin_rank, blamer->blames[first].path, wait->ns);
        uint32_t place = add_to_row(&totals->by_place, wait->kind, trace->calls.items[call].path,
                                    rank, thread, cause, origin, wait->ns);

        add_to_row(&totals->by_cause, place, late_rank, rank, thread, cause, origin, wait->ns);
        add_to_longest_thread(&longest_thread, rank, thread, wait->ns);
        analysis->waiting_ns += wait->ns;
    }

    analysis->held_ns = longest_thread.ns;
}

static struct culprit culprit_of(const struct totals *totals, uint32_t index, uint64_t ns) {
    const struct tally_entry *entry = &totals->culprits.entries.items[index];
    return (struct culprit){entry->major, entry->minor, ns};
}

static int compare_waits(const void *left_item, const void *right_item) {
    const struct waits *left = left_item, *right = right_item;
    if (left->ns != right->ns)
        return COMPARE(right->ns, left->ns);
    if (left->path != right->path)
        return COMPARE(left->path, right->path);

    return left->kind != right->kind ? COMPARE(left->kind, right->kind)
                                     : COMPARE(left->cause.rank, right->cause.rank);
}

/* Moves the summary's rows into a new array, or yields NULL. */
static struct waits *take_rows(const struct totals *totals, struct summary_rows *summary) {
    uint32_t count = summary->rows.entries.count;
    struct tally_entry *causes = tally_longest(&summary->causes, count),
                       *origins = tally_longest(&summary->origins, count);
    struct waits *rows = causes && origins ? calloc((size_t)count + 1, sizeof *rows) : NULL;

    for (uint32_t i = 0; rows && i < count; i++) {
        const struct tally_entry *row = &summary->rows.entries.items[i];
        const struct tally_entry *place =
            summary == &totals->by_place ? row : &totals->by_place.rows.entries.items[row->major];

        rows[i] = (struct waits){.kind = (enum wait_kind)place->major,
                                 .path = place->minor,
                                 .ns = row->ns,
                                 .count = row->count,
                                 .held_ns = summary->waiters.items[i].longest_thread.ns,
                                 .ranks = summary->waiters.items[i].ranks,
                                 .cause = culprit_of(totals, causes[i].minor, causes[i].ns),
                                 .origin = culprit_of(totals, origins[i].minor, origins[i].ns)};
        summary->waiters.items[i].ranks = (struct rank_set){0};
    }

    if (rows)
        array_sort(rows, count, sizeof *rows, compare_waits);
    free(causes);
    free(origins);
    return rows;
}

static void free_rows(struct summary_rows *summary) {
    for (uint32_t i = 0; i < summary->waiters.count; i++)
        rank_set_free(&summary->waiters.items[i].ranks);
    free(summary->waiters.items);
    tally_free(&summary->rows);
    tally_free(&summary->causes);
    tally_free(&summary->origins);
}

static bool take_totals(struct analysis *analysis, struct totals *totals) {
    if (totals->culprits.failed || totals->by_place.rows.failed || totals->by_cause.rows.failed ||
        !(analysis->by_place.items = take_rows(totals, &totals->by_place)))
        return false;

    analysis->by_place.count = totals->by_place.rows.entries.count;
    if (!(analysis->by_cause.items = take_rows(totals, &totals->by_cause)))
        return false;

    analysis->by_cause.count = totals->by_cause.rows.entries.count;
    for (uint32_t i = 0; i < totals->culprits.entries.count; i++) {
        uint64_t ns = totals->culprits.entries.items[i].ns;
        struct culprit *origin = ns ? ARRAY_ADD(analysis->origins) : NULL;
        if (origin)
            *origin = culprit_of(totals, i, ns);
        else if (ns)
            return false;
    }

    ARRAY_SORT(analysis->origins, analysis_compare_culprits);
    return true;
}

bool blame_waits(struct analysis *analysis, const struct wait *waits, struct progress *progress) {
    const struct trace *trace = analysis->trace;
    struct blamer blamer = {
        .trace = trace,
        .waits = waits,
        .blames = calloc((size_t)trace->calls.count + 1, sizeof *blamer.blames),
        .ranks = calloc(trace->ranks.count, sizeof *blamer.ranks),
        .communicators =
            calloc((size_t)trace->communicators.count + 1, sizeof *blamer.communicators),
        .excess_ns = calloc(trace->paths->nodes.count, sizeof *blamer.excess_ns)};
    struct totals totals = {0};
    bool done = blamer.blames && blamer.ranks && blamer.communicators && blamer.excess_ns;
    if (done) {
        blame_each(&blamer, progress);
        add_up(analysis, &blamer, &totals);
        done = take_totals(analysis, &totals);
    }

    tally_free(&totals.culprits);
    free_rows(&totals.by_place);
    free_rows(&totals.by_cause);

    free(blamer.blames);
    free(blamer.ranks);
    free(blamer.communicators);
    free(blamer.excess_ns);
    return done;
}
