/* Chrome's JSON events, as Perfetto reads them: a process for each rank, a slice for each region
 * and call, and a flow for each message. */
#include "tools/analyze/merged.h"

#include "table/json.h"
#include "table/row_path.h"
#include "table/units.h"

#include <stdlib.h>

struct perfetto {
    struct text *names; /* Of each path, in quotes, once it has been met. */
    struct text scratch;
    uint32_t arrival; /* The call in which an arrow last ended. */
};

/* Microseconds, exactly. */
static void add_time(struct text *out, const char *key, uint64_t ns) {
    text_add(out, key);
    text_add_u64(out, ns / 1000);
    char decimals[] = {'.', (char)('0' + ns / 100 % 10), (char)('0' + ns / 10 % 10),
                       (char)('0' + ns % 10)};
    text_add_bytes(out, decimals, sizeof decimals);
}

static void add_number(struct text *out, const char *key, uint64_t value) {
    text_add(out, key);
    text_add_u64(out, value);
}

/* Perfetto takes thread numbers for the system's, so they must not be any process's. */
static void open_event(struct merged *merged, const char *phase, uint32_t thread, uint64_t ns) {
    struct text *out = &merged->out;
    text_add(out, ",\n{\"ph\":\"");
    text_add(out, phase);
    add_number(out, "\",\"pid\":", merged->trace->threads.items[thread].rank);
    add_number(out, ",\"tid\":", (uint64_t)merged->trace->ranks.count + thread);
    add_time(out, ",\"ts\":", ns);
    text_add(out, ",\"name\":");
}

static void add_label(struct merged *merged, uint32_t thread, const char *kind, uint32_t order) {
    struct perfetto *perfetto = merged->format;
    open_event(merged, "M", thread, 0);
    text_printf(&merged->out, "\"%s_name\",\"args\":{\"name\":", kind);
    json_add_quoted(&merged->out, text_string(&perfetto->scratch));
    text_add(&merged->out, "}}");
    open_event(merged, "M", thread, 0);
    text_printf(&merged->out, "\"%s_sort_index\",\"args\":{\"sort_index\":%u}}", kind, order);
    text_truncate(&perfetto->scratch, 0);
}

static void begin(struct merged *merged) {
    const struct trace *trace = merged->trace;
    struct perfetto *perfetto = merged->format;
    text_add(&merged->out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");

    size_t comma = merged->out.length;
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const struct trace_thread *thread = &trace->threads.items[i];
        if (!merged_has_thread(merged, i))
            continue;

        if (merged_thread_number(trace, i) == 0) {
            text_printf(&perfetto->scratch, "Rank %u on %s", thread->rank,
                        trace->nodes.items[trace->ranks.items[thread->rank].node]);
            add_label(merged, i, "process", thread->rank);
        }

        text_add(&perfetto->scratch, thread->name);
        add_label(merged, i, "thread", merged_thread_number(trace, i));
    }

    if (comma < merged->out.length) /* Before the first event. */
        merged->out.bytes[comma] = ' ';
}

static void add_path_name(struct merged *merged, uint32_t path) {
    struct text *name = &((struct perfetto *)merged->format)->names[path];
    if (!name->length)
        json_add_quoted(name, trace_path_name(merged->trace, path));
    text_add_bytes(&merged->out, text_string(name), name->length);
    merged->out.failed |= name->failed;
}

/* Bytes count where they are sent, and where their receipt is completed. */
static void add_traffic(struct merged *merged, const struct trace_call *call) {
    const struct trace *trace = merged->trace;
    const struct trace_operation *last = NULL;
    uint64_t sent = 0, received = 0;
    bool several = false;

    TRACE_EACH (i, call->actions) {
        struct trace_action action = trace->actions.items[i];
        const struct trace_operation *operation = &trace->operations.items[action.operation];
        sent += action.completes ? 0 : operation->sent_bytes;
        received += action.completes ? operation->received_bytes : 0;
        several |= last && last != operation;
        last = operation;
    }

    if (!last)
        return;

    add_number(&merged->out, ",\"args\":{\"sent\":", sent);
    add_number(&merged->out, ",\"received\":", received);
    if (!several && last->peer != TRACE_NONE)
        add_number(&merged->out,
                   last->kind == TRACE_COLLECTIVE ? ",\"root\":" : ",\"peer\":", last->peer);

    if (!several && (last->kind == TRACE_SEND || last->kind == TRACE_RECEIVE))
        add_number(&merged->out, ",\"tag\":", last->tag);
    text_add_char(&merged->out, '}');
}

static void add_slice(struct merged *merged, const struct moment *moment) {
    open_event(merged, "X", moment->thread, moment->ns);
    add_path_name(merged, moment->path);
    text_add(&merged->out, profile_is_mpi(merged->trace->paths, moment->path)
                               ? ",\"cat\":\"mpi\""
                               : ",\"cat\":\"region\"");
    add_time(&merged->out, ",\"dur\":", moment->end_ns - moment->ns);

    if (moment->call != TRACE_NONE)
        add_traffic(merged, &merged->trace->calls.items[moment->call]);
    text_add_char(&merged->out, '}');
}

/* Perfetto points an arrow from the slice that begins first, so a late sender's arrow would point
 * backwards. Arrows therefore end at a slice of their own, in the receiving call's last nanosecond.
 */
static void add_arrival(struct merged *merged, const struct moment *moment, uint64_t ns) {
    struct perfetto *perfetto = merged->format;
    if (perfetto->arrival == moment->call)
        return;

    perfetto->arrival = moment->call;
    open_event(merged, "X", moment->thread, ns);
    add_time(&merged->out, "\"received\",\"cat\":\"message\",\"dur\":", moment->ns - ns);
    text_add_char(&merged->out, '}');
}

static void add_arrow_end(struct merged *merged, const struct moment *moment) {
    const struct trace *trace = merged->trace;
    const struct trace_operation *own = moment->operation;
    bool starts = moment->kind == MOMENT_POST;
    if (own->kind != (starts ? TRACE_SEND : TRACE_RECEIVE) || own->match == TRACE_NONE)
        return;

    const struct trace_operation *send = starts ? own : &trace->operations.items[own->match];
    if (!merged_has_message(merged, send))
        return;

    bool lasts = merged_clamp(merged, trace->calls.items[moment->call].begin_ns) < moment->ns;
    if (!starts)
        add_arrival(merged, moment, moment->ns - lasts);
    open_event(merged, starts ? "s" : "f\",\"bp\":\"e", moment->thread, moment->ns - lasts);
    add_number(&merged->out, "\"message\",\"cat\":\"message\",\"id\":",
               (uint64_t)(send - trace->operations.items) + 1);
    text_add_char(&merged->out, '}');
}

static void add_mark_edge(struct merged *merged, const struct moment *moment, const char *phase,
                          uint64_t ns) {
    const struct trace_mark *mark = moment->mark;
    open_event(merged, phase, moment->thread, ns);
    if (mark->kind == MARK_ITERATION)
        add_path_name(merged, mark->what);
    else
        text_add(&merged->out, mark->kind == MARK_FLUSH ? "\"Trace flush\"" : "\"Not recording\"");

    text_printf(&merged->out, ",\"cat\":\"%s\",\"id2\":{\"local\":\"%td\"}}",
                mark->kind == MARK_ITERATION ? "iteration" : "recording",
                mark - merged->trace->marks.items);
}

/* These need not nest with the regions, so they get tracks of their own. */
static void add_lasting_mark(struct merged *merged, const struct moment *moment) {
    add_mark_edge(merged, moment, "b", moment->ns);
    add_mark_edge(merged, moment, "e", moment->end_ns);
}

static void add_reading(struct merged *merged, const struct moment *moment) {
    const struct trace *trace = merged->trace;
    struct text *scratch = &((struct perfetto *)merged->format)->scratch;
    uint32_t what = moment->mark->what, thread = merged_thread_number(trace, moment->thread);

    text_truncate(scratch, 0);
    if (moment->mark->kind == MARK_COUNTER) {
        open_event(merged, "C", moment->thread, moment->ns);
        json_add_quoted(&merged->out, trace->counters.items[what].name);
        text_printf(&merged->out, ",\"args\":{\"thread %u\":", thread);
        units_add_exact(&merged->out, moment->mark->value);
    } else {
        open_event(merged, "i", moment->thread, moment->ns);
        json_add_quoted(&merged->out, trace->stacks->nodes.items[what].name);
        text_add(&merged->out, ",\"cat\":\"sample\",\"s\":\"t\",\"args\":{\"stack\":");
        text_add_node_path(scratch, trace->stacks, what, SIZE_MAX);
        json_add_quoted(&merged->out, text_string(scratch));
    }

    text_add(&merged->out, "}}");
}

static void add_moment(struct merged *merged, const struct moment *moment) {
    if (moment->kind == MOMENT_ENTER)
        add_slice(merged, moment);
    else if (moment->operation)
        add_arrow_end(merged, moment);
    else if (moment->mark && trace_mark_lasts(moment->mark))
        add_lasting_mark(merged, moment);
    else if (moment->mark)
        add_reading(merged, moment);
}

static void end(struct merged *merged) {
    text_add(&merged->out, "\n]}\n");
    merged->out.failed |= ((struct perfetto *)merged->format)->scratch.failed;
}

bool export_perfetto(const struct trace *trace, const struct selection *selection,
                     const char *output, struct error *error) {
    struct perfetto perfetto = {.arrival = TRACE_NONE,
                                .names = calloc(trace->paths->nodes.count, sizeof *perfetto.names)};
    if (!perfetto.names)
        return error_set(error, "out of memory");

    bool done =
        merged_write(&(struct merged){.trace = trace, .selection = selection, .format = &perfetto},
                     &(struct merged_format){begin, add_moment, end, NULL}, output, error);
    for (uint32_t i = 0; i < trace->paths->nodes.count; i++)
        text_free(&perfetto.names[i]);

    free(perfetto.names);
    text_free(&perfetto.scratch);
    return done;
}
