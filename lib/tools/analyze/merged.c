#include "tools/analyze/merged.h"

#include "base/file.h"
#include "tools/analyze/progress.h"

#include <errno.h>
#include <stdlib.h>

enum { BUFFER_BYTES = 1 << 20 };

/* A thread's next moment, and what follows it. */
struct cursor {
    struct moment moment;
    uint32_t step, call, action, mark;
};

struct merge {
    struct merged *merged;
    const struct merged_format *format;
    uint32_t *partners; /* For each step, the one that leaves what it enters, and the reverse. */
    struct cursor *cursors;
    uint32_t *heap, count; /* Of threads. */
};

uint64_t merged_clamp(const struct merged *merged, uint64_t ns) {
    const struct selection *window = merged->selection;
    return ns < window->from_ns ? window->from_ns : MIN(ns, window->to_ns);
}

bool merged_has_message(const struct merged *merged, const struct trace_operation *send) {
    if (send->kind != TRACE_SEND || send->match == TRACE_NONE)
        return false;

    const struct trace *trace = merged->trace;
    const struct trace_operation *receive = &trace->operations.items[send->match];
    const struct trace_call *from = &trace->calls.items[send->posted];
    const struct trace_call *to = &trace->calls.items[receive->completed];

    return merged_has_thread(merged, from->thread) && merged_has_thread(merged, to->thread) &&
           merged_clamp(merged, from->begin_ns) == from->begin_ns &&
           merged_clamp(merged, to->end_ns) == to->end_ns;
}

/* Open steps are linked through their own entries. */
static void find_partners(const struct trace *trace, uint32_t *partners) {
    uint32_t open = TRACE_NONE;
    for (uint32_t i = 0; i < trace->steps.count; i++) {
        partners[i] = open;
        if (trace->steps.items[i].enters) {
            open = i;
        } else if (open != TRACE_NONE) {
            uint32_t outer = partners[open];
            partners[open] = i;
            open = outer;
        }
    }
}

static uint32_t end_of(struct trace_span span) { return span.first + span.count; }

/* Posts follow their call's entry, and completions come just before its exit. */
static bool peek_action(const struct trace *trace, struct cursor *cursor, struct moment *next) {
    for (; cursor->call < end_of(trace->threads.items[next->thread].calls); cursor->call++) {
        const struct trace_call *call = &trace->calls.items[cursor->call];
        if (cursor->action < call->actions.count) {
            struct trace_action action = trace->actions.items[call->actions.first + cursor->action];
            if (cursor->step != (action.completes ? end_of(call->steps) : call->steps.first))
                return false;

            next->kind = action.completes ? MOMENT_COMPLETE : MOMENT_POST;
            next->ns = next->end_ns = action.completes ? call->end_ns : call->begin_ns;
            next->call = cursor->call;
            next->operation = &trace->operations.items[action.operation];
            return true;
        }

        if (cursor->step < call->steps.first)
            return false;
        cursor->action = 0;
    }

    return false;
}

/* A leave's `end_ns` holds the time of its entry, until `advance` has cut it to the window. */
static bool peek_step(const struct merge *merge, const struct cursor *cursor, struct moment *next) {
    const struct trace *trace = merge->merged->trace;
    const struct trace_thread *thread = &trace->threads.items[next->thread];
    if (cursor->step == end_of(thread->steps))
        return false;

    const struct trace_step *step = &trace->steps.items[cursor->step],
                            *partner = &trace->steps.items[merge->partners[cursor->step]];
    next->kind = step->enters ? MOMENT_ENTER : MOMENT_LEAVE;
    next->path = (step->enters ? step : partner)->path;
    next->ns = step->ns;
    next->end_ns = partner->ns;

    if (step->enters && cursor->call < end_of(thread->calls) &&
        trace->calls.items[cursor->call].steps.first == cursor->step + 1)
        next->call = cursor->call;
    return true;
}

static bool take_next(const struct merge *merge, struct cursor *cursor) {
    const struct trace *trace = merge->merged->trace;
    struct moment *next = &cursor->moment;
    *next = (struct moment){.thread = next->thread, .call = TRACE_NONE};

    bool acts = peek_action(trace, cursor, next);
    bool found = acts || peek_step(merge, cursor, next);
    const struct trace_mark *mark = cursor->mark < end_of(trace->threads.items[next->thread].marks)
                                        ? &trace->marks.items[cursor->mark]
                                        : NULL;
    if (mark && (!found || mark->ns <= next->ns)) {
        *next = (struct moment){.kind = MOMENT_MARK,
                                .thread = next->thread,
                                .ns = mark->ns,
                                .end_ns = trace_mark_lasts(mark) ? mark->end_ns : mark->ns,
                                .call = TRACE_NONE,
                                .mark = mark};
        cursor->mark++;
        return true;
    }

    cursor->action += acts;
    cursor->step += found && !acts;
    return found;
}

/* Moves on to the next moment that touches the window. */
static bool advance(const struct merge *merge, struct cursor *cursor) {
    const struct selection *window = merge->merged->selection;
    while (take_next(merge, cursor)) {
        struct moment *next = &cursor->moment;
        bool leaves = next->kind == MOMENT_LEAVE;
        uint64_t from_ns = leaves ? next->end_ns : next->ns;
        uint64_t to_ns = leaves ? next->ns : next->end_ns;
        if (from_ns > window->to_ns || to_ns < window->from_ns)
            continue;

        next->ns = merged_clamp(merge->merged, next->ns);
        next->end_ns = leaves ? next->ns : merged_clamp(merge->merged, next->end_ns);
        return true;
    }

    return false;
}

static bool is_before(const struct merge *merge, uint32_t left, uint32_t right) {
    uint64_t left_ns = merge->cursors[left].moment.ns, right_ns = merge->cursors[right].moment.ns;
    return left_ns != right_ns ? left_ns < right_ns : left < right;
}

static void sift_down(struct merge *merge, uint32_t at) {
    uint32_t *heap = merge->heap, thread = heap[at];
    for (uint32_t child; (child = 2 * at + 1) < merge->count; at = child) {
        child += child + 1 < merge->count && is_before(merge, heap[child + 1], heap[child]);
        if (!is_before(merge, heap[child], thread))
            break;
        heap[at] = heap[child];
    }

    heap[at] = thread;
}

static void start_threads(struct merge *merge) {
    const struct trace *trace = merge->merged->trace;
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const struct trace_thread *thread = &trace->threads.items[i];
        merge->cursors[i] = (struct cursor){.moment.thread = i,
                                            .step = thread->steps.first,
                                            .call = thread->calls.first,
                                            .mark = thread->marks.first};
        if (merged_has_thread(merge->merged, i) && advance(merge, &merge->cursors[i]))
            merge->heap[merge->count++] = i;
    }

    for (uint32_t i = merge->count / 2; i--;)
        sift_down(merge, i);
}

static bool empty_buffer(const struct merge *merge, int descriptor) {
    if (merge->format->before_write)
        merge->format->before_write(merge->merged);
    bool done = file_write_text(descriptor, &merge->merged->out);
    text_truncate(&merge->merged->out, 0);
    return done;
}

static bool write_moments(int descriptor, const void *source) {
    struct merge merge = *(const struct merge *)source;
    struct merged *merged = merge.merged;
    const struct selection *window = merged->selection;
    struct progress progress = {.label = window->progress ? "Writing" : NULL};

    start_threads(&merge);
    merge.format->begin(merged);

    bool done = true;
    while (merge.count && done) {
        struct cursor *cursor = &merge.cursors[merge.heap[0]];
        if (merged->out.length >= BUFFER_BYTES) {
            done = empty_buffer(&merge, descriptor);
            progress_show(&progress, cursor->moment.ns - window->from_ns,
                          window->to_ns - window->from_ns);
        }

        merge.format->moment(merged, &cursor->moment);
        if (!advance(&merge, cursor))
            merge.heap[0] = merge.heap[--merge.count];
        sift_down(&merge, 0);
    }

    if (merge.format->end)
        merge.format->end(merged);

    int reason = errno;
    progress_end(&progress);
    errno = reason;
    return done && empty_buffer(&merge, descriptor);
}

bool merged_write(struct merged *merged, const struct merged_format *format, const char *path,
                  struct error *error) {
    const struct trace *trace = merged->trace;
    struct merge merge = {.merged = merged,
                          .format = format,
                          .partners =
                              calloc((size_t)trace->steps.count + 1, sizeof *merge.partners),
                          .cursors = calloc(trace->threads.count, sizeof *merge.cursors),
                          .heap = calloc(trace->threads.count, sizeof *merge.heap)};
    bool done =
        (merge.partners && merge.cursors && merge.heap) || error_set(error, "out of memory");
    if (done) {
        find_partners(trace, merge.partners);
        done = file_replace_by(path, write_moments, &merge, error);
    }

    free(merge.partners);
    free(merge.cursors);
    free(merge.heap);
    text_free(&merged->out);
    return done || error_set(error, "cannot write %s: %s", path, error->text);
}

bool merged_write_text(const char *path, struct text *text, struct error *error) {
    bool done = file_replace(path, text, error) ||
                error_set(error, "cannot write %s: %s", path, error->text);
    text_free(text);
    return done;
}
