#include "tools/analyze/waits.h"

#include "tools/analyze/ideal.h"

#include <string.h>

enum {
    SURELY_EAGER_BYTES = 4096,
    CALLS_AFTER_PROBE = 4, /* Room for MPI_Get_count and the like. */
};

const struct finding_kind wait_names[WAIT_KINDS] = {
    [WAIT_LATE_SENDER] = {"late_sender", "Late sender"},
    [WAIT_LATE_RECEIVER] = {"late_receiver", "Late receiver"},
    [WAIT_AT_BARRIER] = {"barrier", "At a barrier"},
    [WAIT_AT_ALL_TO_ALL] = {"all_to_all", "At an all-to-all"},
    [WAIT_LATE_BROADCAST] = {"late_broadcast", "Late broadcast"},
    [WAIT_EARLY_REDUCE] = {"early_reduce", "Early reduce"},
    [WAIT_EARLY_SCAN] = {"early_scan", "Early scan"},
};

/* `call` could not end before the operation `awaited` was posted. Keeps its longest such wait. */
static void note_wait(const struct trace *trace, struct wait *waits, uint32_t call,
                      uint32_t awaited, enum wait_kind kind) {
    if (call == TRACE_NONE || awaited == TRACE_NONE)
        return;

    uint32_t cause = trace->operations.items[awaited].posted;
    const struct trace_call *own = &trace->calls.items[call];
    uint64_t until_ns = trace->calls.items[cause].begin_ns;

    until_ns = MIN(until_ns, own->end_ns);
    if (until_ns > own->begin_ns + waits[call].ns && trace->roles[own->path] != ROLE_POLLING &&
        trace_call_in_run(&trace->ranks.items[trace_call_rank(trace, call)], own))
        waits[call] = (struct wait){until_ns - own->begin_ns, cause, kind};
}

/* A call that waits for a sender too may last past the post of a receive by chance. */
static void find_late_receiver(const struct trace *trace, struct wait *waits,
                               const struct trace_operation *send) {
    if (send->match == TRACE_NONE || send->completed == TRACE_NONE ||
        trace_posted_ns(trace, send->match) >= trace->calls.items[send->completed].end_ns)
        return;

    const struct wait *known = &waits[send->completed];
    if (!known->ns || known->kind == WAIT_LATE_RECEIVER ||
        ideal_send_waits(trace, send, SURELY_EAGER_BYTES))
        note_wait(trace, waits, send->completed, send->match, WAIT_LATE_RECEIVER);
}

static void find_in_collective(const struct trace *trace, struct wait *waits,
                               const struct trace_collective *collective) {
    static const enum wait_kind kinds[] = {[SHAPE_BARRIER] = WAIT_AT_BARRIER,
                                           [SHAPE_ALL_TO_ALL] = WAIT_AT_ALL_TO_ALL,
                                           [SHAPE_ONE_TO_ALL] = WAIT_LATE_BROADCAST,
                                           [SHAPE_ALL_TO_ONE] = WAIT_EARLY_REDUCE,
                                           [SHAPE_PREFIX] = WAIT_EARLY_SCAN};
    uint32_t latest = TRACE_NONE;

    /* A scan's parts wait for the latest so far, and others' for the latest of all. */
    for (int pass = collective->shape == SHAPE_PREFIX; pass < 2; pass++) {
        TRACE_EACH (i, collective->parts) {
            uint32_t part = trace->parts.items[i];
            if (latest == TRACE_NONE ||
                trace_posted_ns(trace, part) > trace_posted_ns(trace, latest))
                latest = part;
            if (pass && trace_part_can_wait(trace, part))
                note_wait(trace, waits, trace->operations.items[part].completed,
                          collective->shape == SHAPE_ONE_TO_ALL ? collective->root : latest,
                          kinds[collective->shape]);
        }
    }
}

/* A trace does not say what a probe found; the receive that follows it does. */
static void find_in_probe(const struct trace *trace, struct wait *waits, uint32_t probe) {
    const struct trace_call *calls = trace->calls.items;
    for (uint32_t call = probe; call <= probe + CALLS_AFTER_PROBE && call < trace->calls.count &&
                                calls[call].thread == calls[probe].thread;
         call++) {
        TRACE_EACH (i, calls[call].actions) {
            const struct trace_operation *next =
                &trace->operations.items[trace->actions.items[i].operation];
            if (next->kind != TRACE_RECEIVE || next->posted != call)
                continue;
            note_wait(trace, waits, probe, next->match, WAIT_LATE_SENDER);
            return;
        }
    }
}

void waits_find(const struct trace *trace, struct wait *waits) {
    const struct trace_operation *operations = trace->operations.items;
    for (uint32_t i = 0; i < trace->operations.count; i++) {
        if (operations[i].kind == TRACE_RECEIVE)
            note_wait(trace, waits, operations[i].completed, operations[i].match, WAIT_LATE_SENDER);
    }

    for (uint32_t i = 0; i < trace->collectives.count; i++)
        find_in_collective(trace, waits, &trace->collectives.items[i]);

    for (uint32_t i = 0; i < trace->operations.count; i++) {
        if (operations[i].kind == TRACE_SEND)
            find_late_receiver(trace, waits, &operations[i]);
    }

    for (uint32_t i = 0; i < trace->calls.count; i++) {
        uint32_t path = trace->calls.items[i].path;
        if (trace->roles[path] == ROLE_BLOCKING &&
            strcasestr(trace_path_name(trace, path), "probe"))
            find_in_probe(trace, waits, i);
    }
}
