/* Paraver's three files. The selected ranks are its tasks, each thread has a CPU of its own, and
 * times count from the window's start. */
#include "tools/analyze/merged.h"

#include "base/clock.h"
#include "base/file.h"
#include "tools/analyze/paraver_names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct row {
    uint32_t cpu, task;  /* From 1. */
    uint32_t call, mark; /* The first that may still matter to its state. */
    uint64_t state_end_ns, last_ns;
};

struct paraver {
    struct paraver_names names;
    struct row *rows;       /* By thread. */
    uint32_t *node_cpus;    /* How many each node has; those with none are left out. */
    uint32_t *node_numbers; /* From 1. */
    uint32_t cpus, nodes, tasks;
    double *readings; /* Each thread's last of each counter. */
};

static void add_field(struct merged *merged, uint64_t value) {
    text_add_char(&merged->out, ':');
    text_add_u64(&merged->out, value);
}

static void add_time(struct merged *merged, uint64_t ns) {
    add_field(merged, merged_clamp(merged, ns) - merged->selection->from_ns);
}

static void add_place(struct merged *merged, uint32_t thread) {
    const struct row *row = &((const struct paraver *)merged->format)->rows[thread];
    add_field(merged, row->cpu);
    add_field(merged, 1);
    add_field(merged, row->task);
    add_field(merged, merged_thread_number(merged->trace, thread) + 1);
}

static void open_record(struct merged *merged, char kind, const struct moment *moment) {
    text_add_char(&merged->out, kind);
    add_place(merged, moment->thread);
    add_time(merged, moment->ns);
}

static void add_pair(struct merged *merged, uint32_t type, uint64_t value) {
    add_field(merged, type);
    add_field(merged, value);
}

static void add_event(struct merged *merged, const struct moment *moment, uint32_t type,
                      uint64_t value) {
    open_record(merged, '2', moment);
    add_pair(merged, type, value);
    text_add_char(&merged->out, '\n');
}

/* Adds the communicator's line unless `out` is NULL, and returns how many of its members are in. */
static uint32_t list_members(const struct merged *merged, uint32_t index, struct text *out) {
    const struct trace *trace = merged->trace;
    const struct row *rows = ((const struct paraver *)merged->format)->rows;
    uint32_t count = 0;

    TRACE_EACH (i, trace->communicators.items[index].members) {
        uint32_t task = rows[trace->ranks.items[trace->members.items[i]].threads.first].task;
        count += task > 0;
        if (task && out)
            text_printf(out, ":%u", task);
    }

    return count;
}

static void add_communicators(struct merged *merged) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < merged->trace->communicators.count; i++)
        count += list_members(merged, i, NULL) > 0;

    text_printf(&merged->out, ",%u\n", count);
    for (uint32_t i = 0; i < merged->trace->communicators.count; i++) {
        if (!(count = list_members(merged, i, NULL)))
            continue;
        text_printf(&merged->out, "c:1:%u:%u", i + 1, count);
        list_members(merged, i, &merged->out);
        text_add_char(&merged->out, '\n');
    }
}

static void add_header(struct merged *merged) {
    const struct trace *trace = merged->trace;
    const struct paraver *paraver = merged->format;
    struct text *out = &merged->out;
    char date[64] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)(trace->date_ns / NS_PER_SECOND)}, &parts))
        strftime(date, sizeof date, "%d/%m/%Y at %H:%M", &parts);

    text_printf(out, "#Paraver (%s)", date);
    add_time(merged, merged->selection->to_ns);
    text_printf(out, "_ns:%u", paraver->nodes);

    for (uint32_t i = 0; i < trace->nodes.count; i++) {
        if (paraver->node_cpus[i])
            text_printf(out, "%c%u", paraver->node_numbers[i] == 1 ? '(' : ',',
                        paraver->node_cpus[i]);
    }

    text_printf(out, "):1:%u", paraver->tasks);
    for (uint32_t i = 0; i < trace->ranks.count; i++) {
        const struct trace_rank *rank = &trace->ranks.items[i];
        if (merged->selection->ranks[i])
            text_printf(out, "%c%u:%u", paraver->rows[rank->threads.first].task == 1 ? '(' : ',',
                        rank->threads.count, paraver->node_numbers[rank->node]);
    }

    text_add_char(out, ')');
    add_communicators(merged);
}

/* The thread's next pause that is not over at `ns`, or NULL. */
static const struct trace_mark *find_pause(const struct trace *trace, struct row *row,
                                           struct trace_span marks, uint64_t ns) {
    for (; row->mark < marks.first + marks.count; row->mark++) {
        const struct trace_mark *mark = &trace->marks.items[row->mark];
        if (mark->kind == MARK_PAUSE && mark->end_ns > ns)
            return mark;
    }
    return NULL;
}

/* A state is a whole call or a whole burst between calls, as the views of useful time expect.
 * Each begins at a moment, but for that after a pause, which begins at the next one. */
static void add_state(struct merged *merged, const struct moment *moment) {
    const struct trace *trace = merged->trace;
    const struct paraver *paraver = merged->format;
    const struct trace_thread *thread = &trace->threads.items[moment->thread];
    struct row *row = &paraver->rows[moment->thread];
    uint64_t ns = moment->ns, end_ns = row->last_ns;
    uint32_t state = STATE_RUNNING, calls_end = thread->calls.first + thread->calls.count;
    while (row->call < calls_end && trace->calls.items[row->call].end_ns <= ns)
        row->call++;

    if (row->call < calls_end) {
        const struct trace_call *call = &trace->calls.items[row->call];
        end_ns = call->begin_ns > ns ? call->begin_ns : call->end_ns;
        /* Folded polls that are mostly the work between them count as that. */
        if (call->begin_ns <= ns && 2 * call->inside_ns >= call->end_ns - call->begin_ns)
            state = paraver->names.paths[call->path].state;
    }

    const struct trace_mark *pause = find_pause(trace, row, thread->marks, ns);
    if (pause && pause->ns <= ns) {
        state = STATE_NOT_TRACING;
        end_ns = pause->end_ns;
    } else if (pause && pause->ns < end_ns) {
        end_ns = pause->ns;
    }

    /* A GPU's stream is idle between its pieces of work. */
    if (thread->device)
        end_ns = moment->kind == MOMENT_ENTER ? moment->end_ns : ns;

    if (merged_clamp(merged, end_ns) <= ns)
        return;

    row->state_end_ns = end_ns;
    open_record(merged, '1', moment);
    add_time(merged, end_ns);
    add_field(merged, state);
    text_add_char(&merged->out, '\n');
}

/* A burst outside any region has no moment at the window's start. */
static void begin(struct merged *merged) {
    const struct trace *trace = merged->trace;
    uint64_t ns = merged->selection->from_ns;
    add_header(merged);

    for (uint32_t i = 0; i < trace->threads.count; i++) {
        struct trace_span steps = trace->threads.items[i].steps;
        if (merged_has_thread(merged, i) && steps.count && trace->steps.items[steps.first].ns < ns)
            add_state(merged, &(struct moment){.kind = MOMENT_LEAVE, .thread = i, .ns = ns});
    }
}

static void add_message(struct merged *merged, const struct moment *moment) {
    const struct trace *trace = merged->trace;
    const struct trace_operation *send = moment->operation,
                                 *receive = &trace->operations.items[send->match];
    const struct trace_call *to = &trace->calls.items[receive->completed];
    uint64_t left_ns = trace->calls.items[send->posted].end_ns;

    left_ns = MIN(left_ns, to->end_ns);
    open_record(merged, '3', moment);
    add_time(merged, MAX(left_ns, moment->ns));
    add_place(merged, to->thread);
    add_time(merged, trace->calls.items[receive->posted].begin_ns);
    add_time(merged, to->end_ns);
    add_field(merged, send->sent_bytes);
    add_field(merged, send->tag);
    text_add_char(&merged->out, '\n');
}

static void add_collective(struct merged *merged, const struct moment *moment) {
    const struct trace_operation *own = moment->operation;
    open_record(merged, '2', moment);
    add_pair(merged, TYPE_COLLECTIVE_SENT, own->sent_bytes);
    add_pair(merged, TYPE_COLLECTIVE_SENT + 1, own->received_bytes);

    if (own->peer == merged->trace->threads.items[moment->thread].rank)
        add_pair(merged, TYPE_COLLECTIVE_SENT + 2, 1);
    add_pair(merged, TYPE_COLLECTIVE_SENT + 3, own->communicator + 1);
    text_add_char(&merged->out, '\n');
}

/* Paraver's counters are what was counted since the last reading. The first has none before it. */
static void add_counter(struct merged *merged, const struct moment *moment) {
    const struct paraver *paraver = merged->format;
    uint32_t counter = moment->mark->what;
    double *last =
        &paraver->readings[(size_t)moment->thread * merged->trace->counters.count + counter];
    double value = moment->mark->value;
    if (merged->trace->counters.items[counter].rising)
        value = isnan(*last) ? 0 : value - *last;

    *last = moment->mark->value;
    add_event(merged, moment, paraver->names.counters[counter],
              (uint64_t)fmin(fmax(0, round(value)), 0x1p62));
}

static void add_mark(struct merged *merged, const struct moment *moment) {
    const struct paraver *paraver = merged->format;
    const struct trace_mark *mark = moment->mark;
    if (mark->kind == MARK_COUNTER)
        add_counter(merged, moment);
    else if (mark->kind == MARK_SAMPLE)
        add_event(merged, moment, TYPE_SAMPLE, paraver->names.stacks[mark->what].value);
    else if (mark->kind != MARK_PAUSE)
        add_event(merged, moment, mark->kind == MARK_FLUSH ? TYPE_FLUSH : TYPE_ITERATION,
                  moment->end_ns - moment->ns);
}

static void add_moment(struct merged *merged, const struct moment *moment) {
    const struct paraver *paraver = merged->format;
    struct paraver_code code = paraver->names.paths[moment->path];
    if (moment->ns >= paraver->rows[moment->thread].state_end_ns)
        add_state(merged, moment);

    if (moment->mark)
        add_mark(merged, moment);
    else if (!moment->operation)
        add_event(merged, moment, code.type, moment->kind == MOMENT_ENTER ? code.value : 0);
    else if (moment->kind == MOMENT_POST && moment->operation->kind == TRACE_COLLECTIVE)
        add_collective(merged, moment);
    else if (moment->kind == MOMENT_POST && merged_has_message(merged, moment->operation))
        add_message(merged, moment);
}

/* CPUs are numbered node by node. */
static void number_rows(const struct merged *merged, struct paraver *paraver, uint32_t *next_cpus) {
    const struct trace *trace = merged->trace;
    for (uint32_t i = 0; i < trace->ranks.count; i++) {
        if (merged->selection->ranks[i])
            paraver->node_cpus[trace->ranks.items[i].node] += trace->ranks.items[i].threads.count;
    }

    for (uint32_t i = 0; i < trace->nodes.count; i++) {
        next_cpus[i] = paraver->cpus + 1;
        paraver->cpus += paraver->node_cpus[i];
        paraver->node_numbers[i] = paraver->nodes += paraver->node_cpus[i] > 0;
    }

    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const struct trace_thread *thread = &trace->threads.items[i];
        if (!merged_has_thread(merged, i))
            continue;

        paraver->tasks += merged_thread_number(trace, i) == 0;
        paraver->rows[i] = (struct row){
            .cpu = next_cpus[trace->ranks.items[thread->rank].node]++,
            .task = paraver->tasks,
            .call = thread->calls.first,
            .mark = thread->marks.first,
            .last_ns = thread->steps.count
                           ? trace->steps.items[thread->steps.first + thread->steps.count - 1].ns
                           : 0};
    }
}

static void add_node_name(struct text *text, const char *name) {
    text_add_printable(text, *name ? name : "-");
    text_add_char(text, '\n');
}

static void name_rows(const struct merged *merged, struct text *text) {
    const struct trace *trace = merged->trace;
    const struct paraver *paraver = merged->format;

    text_printf(text, "LEVEL CPU SIZE %u\n", paraver->cpus);
    for (uint32_t node = 0; node < trace->nodes.count; node++) {
        for (uint32_t cpu = 0; cpu < paraver->node_cpus[node]; cpu++) {
            text_printf(text, "%u.", cpu + 1);
            add_node_name(text, trace->nodes.items[node]);
        }
    }

    text_printf(text, "\nLEVEL NODE SIZE %u\n", paraver->nodes);
    for (uint32_t node = 0; node < trace->nodes.count; node++) {
        if (paraver->node_cpus[node])
            add_node_name(text, trace->nodes.items[node]);
    }

    text_printf(text, "\nLEVEL TASK SIZE %u\n", paraver->tasks);
    for (uint32_t i = 0; i < trace->ranks.count; i++) {
        if (merged->selection->ranks[i])
            text_printf(text, "Rank %u\n", i);
    }

    text_printf(text, "\nLEVEL THREAD SIZE %u\n", paraver->cpus);
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        if (!merged_has_thread(merged, i))
            continue;
        text_printf(text, "Rank %u ", trace->threads.items[i].rank);
        text_add_printable(text, trace->threads.items[i].name);
        text_add_char(text, '\n');
    }
}

static const char *name_file(struct text *path, const char *output, const char *suffix) {
    text_truncate(path, 0);
    text_add_bytes(path, output,
                   strlen(output) - (path_has_suffix(output, ".prv") ? strlen(".prv") : 0));
    text_add(path, suffix);
    return text_string(path);
}

static bool write_files(struct merged *merged, const char *output, struct error *error) {
    const struct paraver *paraver = merged->format;
    struct text path = {0}, text = {0};
    bool done = merged_write(merged, &(struct merged_format){begin, add_moment, NULL, NULL},
                             name_file(&path, output, ".prv"), error);
    if (done) {
        paraver_names_describe(&paraver->names, merged->trace, &text);
        done = merged_write_text(name_file(&path, output, ".pcf"), &text, error);
    }

    if (done) {
        name_rows(merged, &text);
        done = merged_write_text(name_file(&path, output, ".row"), &text, error);
    }

    text_free(&path);
    return done;
}

bool export_paraver(const struct trace *trace, const struct selection *selection,
                    const char *output, struct error *error) {
    if (path_has_suffix(output, "/"))
        return error_set(error, "%s is a folder; name the files in it, as in %srun", output,
                         output);

    size_t readings = (size_t)trace->threads.count * trace->counters.count;
    struct paraver paraver = {.rows = calloc(trace->threads.count, sizeof *paraver.rows),
                              .node_cpus = calloc(trace->nodes.count, sizeof *paraver.node_cpus),
                              .node_numbers =
                                  calloc(trace->nodes.count, sizeof *paraver.node_numbers),
                              .readings = calloc(readings + 1, sizeof *paraver.readings)};
    struct merged merged = {.trace = trace, .selection = selection, .format = &paraver};
    uint32_t *next_cpus = calloc(trace->nodes.count, sizeof *next_cpus);
    bool done = (paraver_names_build(&paraver.names, trace) && paraver.rows && paraver.node_cpus &&
                 paraver.node_numbers && paraver.readings && next_cpus) ||
                error_set(error, "out of memory");
    if (done) {
        for (size_t i = 0; i < readings; i++)
            paraver.readings[i] = NAN;
        number_rows(&merged, &paraver, next_cpus);
        done = write_files(&merged, output, error);
    }

    paraver_names_free(&paraver.names);
    free(paraver.rows);
    free(paraver.node_cpus);
    free(paraver.node_numbers);
    free(paraver.readings);
    free(next_cpus);
    return done;
}
