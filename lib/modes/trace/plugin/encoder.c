#include "modes/trace/plugin/encoder.h"

#include "modes/trace/plugin/regions.h"

#include <stdlib.h>
#include <string.h>

enum { COUNTER_LIMIT = 64 };

/* An encoder's ids only spare it the recording's lock, so it forgets them when they get many. */
enum { KNOWN_ID_LIMIT = 40000 };

/* A batch being written. */
struct pass {
    struct encoder *encoder;
    struct location *location;
    const struct batch *batch;
    uint32_t mark;              /* The latest clock mark before the time last converted. */
    struct clock_mark from;     /* That mark. */
    uint64_t rate;              /* Between it and the next. */
    uint64_t next_mark_ticks;   /* UINT64_MAX after the last. */
    const struct record *timed; /* The next record with a time, once it has been looked for. */
};

static void use_mark(struct pass *pass, uint32_t mark) {
    const struct batch *batch = pass->batch;
    bool is_last = mark + 1 >= batch->mark_count;
    struct clock_mark next = is_last ? batch->now : batch->marks[mark + 1];

    pass->mark = mark;
    pass->from = batch->marks[mark];
    pass->rate = clock_rate(pass->from, next);
    pass->next_mark_ticks = is_last ? UINT64_MAX : next.ticks;
}

HOT_INLINE uint64_t ns_of(struct pass *pass, uint64_t ticks) {
    while (UNLIKELY(ticks > pass->next_mark_ticks))
        use_mark(pass, pass->mark + 1);

    if (UNLIKELY(ticks < pass->from.ticks))
        return pass->from.ns;
    return pass->from.ns + clock_ticks_to_ns(ticks - pass->from.ticks, pass->rate);
}

/* Returns the time to give an event at `ns`. The last buffer flush is written just before the first
 * event that follows it, so that a send keeps the time of the call that the flush interrupted. */
HOT_INLINE uint64_t event_time(struct encoder *encoder, uint64_t ns) {
    struct location *location = &encoder->location;
    if (UNLIKELY(encoder->flush_ns[0]) && ns >= encoder->flush_ns[1]) {
        OTF2_EvtWriter_BufferFlush(location->writer, NULL,
                                   location_time(location, encoder->flush_ns[0]),
                                   encoder->flush_ns[1]);
        encoder->flush_ns[0] = 0;
    }

    return location_time(location, ns);
}

/* For a record with no time of its own: the time of the next one that has one. */
HOT_INLINE uint64_t time_of_next(struct pass *pass, const struct record *record) {
    const struct batch *batch = pass->batch;
    if (pass->timed <= record) {
        pass->timed = record;
        while (pass->timed < batch->end && pass->timed->type >= RECORD_OPERATION)
            pass->timed = record_next(pass->timed);
    }

    uint64_t ns = batch->now.ns;
    if (pass->timed < batch->end)
        ns = ns_of(pass, ((const struct timed_record *)pass->timed)->ticks);
    return event_time(pass->encoder, ns);
}

static uint32_t define_group(struct definitions *definitions, const struct tracer_group *group) {
    return definitions_add(definitions, DEFINED_GROUP, group->key, group->ranks,
                           group->count * sizeof *group->ranks);
}

static uint32_t define_communicator(struct definitions *definitions,
                                    const struct tracer_communicator *communicator) {
    const struct tracer_group *local = communicator->local, *remote = communicator->remote;
    if (communicator->key <= TRACER_SELF_KEY)
        return definitions_find(definitions, DEFINED_COMMUNICATOR, communicator->key);

    if (define_group(definitions, local) == MAP_NONE ||
        (remote && define_group(definitions, remote) == MAP_NONE))
        return MAP_NONE;

    struct defined_communicator defined = {{local->key, remote ? remote->key : 0}};
    return definitions_add(definitions, DEFINED_COMMUNICATOR, communicator->key, &defined,
                           sizeof defined);
}

static uint32_t define_counters(struct definitions *definitions,
                                const struct tracer_counters *counters) {
    struct text names = {0};
    uint64_t key = 0;
    for (uint32_t i = 0; i < counters->count; i++) {
        key = hash_string(key, counters->each[i].name);
        text_add_bytes(&names, counters->each[i].name, strlen(counters->each[i].name) + 1);
        text_add_bytes(&names, counters->each[i].unit, strlen(counters->each[i].unit) + 1);
    }

    uint32_t id = names.failed ? MAP_NONE
                               : definitions_add(definitions, DEFINED_COUNTERS, key, names.bytes,
                                                 names.length);

    text_free(&names);
    return id;
}

static uint32_t define(struct definitions *definitions, enum definition_kind kind,
                       const void *thing, unsigned frame_kind) {
    if (kind == DEFINED_REGION)
        return region_define(definitions, thing, frame_kind);
    if (kind == DEFINED_COMMUNICATOR)
        return define_communicator(definitions, thing);
    return define_counters(definitions, thing);
}

OUT_OF_LINE static uint32_t find_id(struct encoder *encoder, enum definition_kind kind,
                                    const void *thing, unsigned frame_kind) {
    struct recording *recording = encoder->location.recording;
    struct definitions *definitions = &recording->definitions;
    uint32_t id = map_find(&encoder->ids, (uintptr_t)thing);
    if (LIKELY(id != MAP_NONE))
        return id;

    pthread_mutex_lock(&recording->lock);
    bool has_room = definitions->of[kind].count < DEFINITION_LIMIT;
    if (has_room)
        id = define(definitions, kind, thing, frame_kind);
    pthread_mutex_unlock(&recording->lock);

    if (encoder->ids.count >= KNOWN_ID_LIMIT)
        map_free(&encoder->ids);
    if (id != MAP_NONE && map_add(&encoder->ids, (uintptr_t)thing, id))
        return id;

    location_stop(&encoder->location,
                  has_room ? OUT_OF_MEMORY : "it has too many regions or communicators");
    return MAP_NONE;
}

/* Returns MAP_NONE, having stopped the location, if there is no room for it. */
HOT_INLINE uint32_t id_of(struct encoder *encoder, enum definition_kind kind, const void *thing,
                          unsigned frame_kind) {
    struct recent_id *recent =
        &encoder->recent_ids[(uintptr_t)thing * HASH_MULTIPLIER >> (64 - RECENT_ID_BITS)];
    if (LIKELY(recent->thing == thing))
        return recent->id;

    uint32_t id = find_id(encoder, kind, thing, frame_kind);
    if (id != MAP_NONE)
        *recent = (struct recent_id){thing, id};
    return id;
}

/* Adds an attribute for the next event. OTF2 empties the list when it writes that event. */
static OTF2_AttributeList *add_attribute(struct encoder *encoder, enum attribute attribute,
                                         uint64_t value) {
    if (!encoder->attributes)
        encoder->attributes = OTF2_AttributeList_New();
    if (encoder->attributes)
        OTF2_AttributeList_AddUint64(encoder->attributes, attribute, value);
    return encoder->attributes;
}

HOT_INLINE void enter(struct encoder *encoder, const char *name, unsigned kind, uint64_t ns) {
    uint32_t region = id_of(encoder, DEFINED_REGION, name, kind), depth = encoder->open.count;
    if (UNLIKELY(region == MAP_NONE ||
                 (depth == encoder->open.room && !ARRAY_ADD(encoder->open)))) {
        location_stop(&encoder->location, OUT_OF_MEMORY);
        return;
    }

    encoder->open.items[depth] = region;
    encoder->open.count = depth + 1;
    OTF2_EvtWriter_Enter(encoder->location.writer, NULL, event_time(encoder, ns), region);
}

static OTF2_AttributeList *add_bytes(struct encoder *encoder, OTF2_AttributeList *attributes) {
    for (unsigned i = 0; i < COUNT_OF(encoder->bytes); i++) {
        if (encoder->bytes[i])
            attributes = add_attribute(encoder, ATTRIBUTE_BYTES + i, encoder->bytes[i]);
        encoder->bytes[i] = 0;
    }

    encoder->has_bytes = false;
    return attributes;
}

HOT_INLINE void leave(struct encoder *encoder, uint64_t ns, OTF2_AttributeList *attributes) {
    if (UNLIKELY(!encoder->open.count))
        return;

    ns = event_time(encoder, ns);
    if (UNLIKELY(encoder->has_bytes))
        attributes = add_bytes(encoder, attributes);

    OTF2_EvtWriter_Leave(encoder->location.writer, attributes, ns,
                         encoder->open.items[--encoder->open.count]);
}

/* A run of polls becomes one visit for each function in it. They divide the run's span in
 * proportion to the time spent in each. */
static void write_polls(struct pass *pass, const struct polls_record *polls) {
    struct encoder *encoder = pass->encoder;
    uint64_t begin = ns_of(pass, polls->begin.ticks);
    uint64_t span = ns_of(pass, polls->end_ticks) - begin;

    uint64_t total_ticks = 1, ticks = 0;
    int count = 0;
    for (; count < POLL_FUNCTIONS && polls->of[count].name; count++)
        total_ticks += polls->of[count].ticks;

    uint64_t share = clock_rate((struct clock_mark){0, 0}, (struct clock_mark){total_ticks, span});
    for (int i = 0; i < count; i++) {
        const struct poll *poll = &polls->of[i];
        uint32_t depth = encoder->open.count;
        enter(encoder, poll->name, RANKTAP_MPI_CALL, begin + clock_ticks_to_ns(ticks, share));
        if (encoder->open.count == depth)
            return;

        ticks += poll->ticks;
        bool folded = count > 1 || poll->calls > 1;
        if (folded) {
            add_attribute(encoder, ATTRIBUTE_CALLS, poll->calls);
            add_attribute(encoder, ATTRIBUTE_INSIDE, clock_ticks_to_ns(poll->ticks, pass->rate));
        }

        uint64_t end = begin + (i + 1 == count ? span : clock_ticks_to_ns(ticks, share));
        leave(encoder, end, folded ? encoder->attributes : NULL);
    }
}

static void write_message(struct pass *pass, const struct operation_record *record,
                          uint32_t communicator) {
    const struct tracer_operation *message = &record->operation;
    OTF2_EvtWriter *writer = pass->location->writer;
    uint32_t peer = (uint32_t)message->partner, tag = (uint32_t)message->tag;
    bool sends = message->kind == TRACER_SEND, blocks = message->stage == TRACER_BLOCKING;

    /* What begins an operation has the time of the call's entry, and what ends one that of its
     * exit. */
    bool is_at_entry = message->stage == TRACER_POSTED || (sends && blocks);
    uint64_t ns = is_at_entry ? pass->location->facts.last_ns : time_of_next(pass, &record->head);
    OTF2_AttributeList *list =
        message->failed ? add_attribute(pass->encoder, ATTRIBUTE_FAILED, 1) : NULL;

    if (sends && blocks)
        OTF2_EvtWriter_MpiSend(writer, list, ns, peer, communicator, tag, message->bytes_out);
    else if (blocks)
        OTF2_EvtWriter_MpiRecv(writer, list, ns, peer, communicator, tag, message->bytes_in);
    else if (sends && message->stage == TRACER_POSTED)
        OTF2_EvtWriter_MpiIsend(writer, list, ns, peer, communicator, tag, message->bytes_out,
                                message->request);
    else if (message->stage == TRACER_POSTED)
        OTF2_EvtWriter_MpiIrecvRequest(writer, list, ns, message->request);
    else if (message->stage == TRACER_CANCELLED)
        OTF2_EvtWriter_MpiRequestCancelled(writer, list, ns, message->request);
    else if (sends)
        OTF2_EvtWriter_MpiIsendComplete(writer, list, ns, message->request);
    else
        OTF2_EvtWriter_MpiIrecv(writer, list, ns, peer, communicator, tag, message->bytes_in,
                                message->request);
}

#define COLLECTIVE_OPERATION(name, operation, role) OTF2_COLLECTIVE_OP_##operation,

_Static_assert((uint32_t)TRACER_NO_ROOT == (uint32_t)OTF2_COLLECTIVE_ROOT_NONE &&
                   (uint32_t)TRACER_IS_ROOT == (uint32_t)OTF2_COLLECTIVE_ROOT_SELF &&
                   (uint32_t)TRACER_BESIDE_ROOT == (uint32_t)OTF2_COLLECTIVE_ROOT_THIS_GROUP,
               "roots are numbered as OTF2 does");

static void write_collective(struct pass *pass, const struct operation_record *record,
                             uint32_t communicator) {
    static const OTF2_CollectiveOp operations[] = {TRACER_COLLECTIVES(COLLECTIVE_OPERATION)};
    const struct tracer_operation *call = &record->operation;
    const struct tracer_communicator *members = call->communicator;
    OTF2_EvtWriter *writer = pass->location->writer;
    enum tracer_collective which = call->collective;

    if (call->stage == TRACER_POSTED) {
        OTF2_EvtWriter_NonBlockingCollectiveRequest(writer, NULL, pass->location->facts.last_ns,
                                                    call->request);
        return;
    }

    if (call->stage == TRACER_BLOCKING)
        OTF2_EvtWriter_MpiCollectiveBegin(writer, NULL, pass->location->facts.last_ns);

    /* Readers expect Score-P's sizes, in which a buffer counts once for each partner. */
    uint64_t partners = (members->remote ? members->remote : members->local)->count;
    uint64_t sent = call->bytes_out, received = call->bytes_in;
    if (which == TRACER_Allreduce || which == TRACER_Bcast || which == TRACER_Allgather ||
        which == TRACER_Allgatherv)
        sent *= partners;
    if (which == TRACER_Allreduce || which == TRACER_Reduce)
        received *= partners;

    uint64_t ns = time_of_next(pass, &record->head);
    OTF2_AttributeList *list = which >= TRACER_Neighbor_allgather
                                   ? add_attribute(pass->encoder, ATTRIBUTE_NEIGHBORS, 1)
                                   : NULL;
    if (call->tag)
        list = add_attribute(pass->encoder, ATTRIBUTE_PERSISTENT, (uint64_t)call->tag);
    if (call->failed)
        list = add_attribute(pass->encoder, ATTRIBUTE_FAILED, 1);

    if (call->stage == TRACER_BLOCKING)
        OTF2_EvtWriter_MpiCollectiveEnd(writer, list, ns, operations[which], communicator,
                                        (uint32_t)call->partner, sent, received);
    else
        OTF2_EvtWriter_NonBlockingCollectiveComplete(writer, list, ns, operations[which],
                                                     communicator, (uint32_t)call->partner, sent,
                                                     received, call->request);
}

static void write_operation(struct pass *pass, const struct operation_record *record) {
    const struct tracer_operation *operation = &record->operation;
    if (operation->kind >= TRACER_ONE_SIDED) {
        uint64_t *bytes = &pass->encoder->bytes[operation->kind == TRACER_FILE ? 2 : 0];
        bytes[0] += operation->bytes_out;
        bytes[1] += operation->bytes_in;
        pass->encoder->has_bytes = true;
        return;
    }

    uint32_t communicator = id_of(pass->encoder, DEFINED_COMMUNICATOR, operation->communicator, 0);
    if (communicator == MAP_NONE)
        return;

    if (operation->kind == TRACER_COLLECTIVE)
        write_collective(pass, record, communicator);
    else
        write_message(pass, record, communicator);
}

static void write_reading(struct pass *pass, const struct reading_record *reading) {
    OTF2_Type types[COUNTER_LIMIT];
    OTF2_MetricValue values[COUNTER_LIMIT];
    uint32_t metric = id_of(pass->encoder, DEFINED_COUNTERS, reading->counters, 0), count = 0;

    for (; count < reading->counters->count && count < COUNTER_LIMIT; count++) {
        types[count] = OTF2_TYPE_UINT64;
        values[count].unsigned_int = reading->values[count];
    }

    if (metric != MAP_NONE)
        OTF2_EvtWriter_Metric(pass->location->writer, NULL, time_of_next(pass, &reading->head),
                              metric, (uint8_t)count, types, values);
}

static void write_switch(struct encoder *encoder, uint64_t ns, OTF2_MeasurementMode mode) {
    OTF2_EvtWriter_MeasurementOnOff(encoder->location.writer, NULL, event_time(encoder, ns), mode);
}

static void set_recording(struct encoder *encoder, const struct timed_record *record, uint64_t ns) {
    bool records = record->head.detail;
    while (!records && encoder->open.count)
        leave(encoder, ns, NULL);

    if (records && encoder->paused_ns) {
        write_switch(encoder, encoder->paused_ns, OTF2_MEASUREMENT_OFF);
        write_switch(encoder, ns, OTF2_MEASUREMENT_ON);
    }

    encoder->paused_ns = records ? 0 : ns;
    encoder->paused_ticks = record->ticks;
}

static void write_timed(struct pass *pass, const struct timed_record *record) {
    struct encoder *encoder = pass->encoder;
    uint64_t ns = ns_of(pass, record->ticks);
    if (record->head.type == RECORD_ENTER)
        enter(encoder, record->name, record->head.detail, ns);
    else if (record->head.type == RECORD_LEAVE)
        leave(encoder, ns, NULL);
    else if (record->head.type == RECORD_POLLS)
        write_polls(pass, (const struct polls_record *)record);
    else if (record->head.type == RECORD_SWITCH)
        set_recording(encoder, record, ns);
    else
        OTF2_EvtWriter_ParameterInt(
            pass->location->writer, NULL, event_time(encoder, ns),
            record->head.detail ? PARAMETER_ITERATION : PARAMETER_ITERATION_END, record->iteration);
}

void encoder_write(struct encoder *encoder, const struct batch *batch) {
    struct pass pass = {encoder, &encoder->location, batch, .timed = batch->first};
    const bool *failed = otf2_failure_flag();
    use_mark(&pass, 0);

    otf2_take_failure();
    for (const struct record *record = batch->first;
         record < batch->end && !encoder->location.full && !*failed; record = record_next(record)) {
        if (record->type == RECORD_OPERATION)
            write_operation(&pass, (const struct operation_record *)record);
        else if (record->type == RECORD_READING)
            write_reading(&pass, (const struct reading_record *)record);
        else
            write_timed(&pass, (const struct timed_record *)record);
    }

    location_check(&encoder->location);
}

void encoder_close(struct encoder *encoder, uint64_t ticks, uint64_t ns) {
    struct location *location = &encoder->location;
    otf2_take_failure();

    if (location->writer && !location->broken) {
        bool cut = location->full;
        while (encoder->open.count)
            leave(encoder, cut ? 0 : ns, NULL);

        if (!cut && encoder->paused_ns && encoder->paused_ticks < ticks)
            write_switch(encoder, encoder->paused_ns, OTF2_MEASUREMENT_OFF);
    }

    location_close(location);
    map_free(&encoder->ids);
    free(encoder->open.items);

    if (encoder->attributes)
        OTF2_AttributeList_Delete(encoder->attributes);

    *encoder = (struct encoder){.location = *location};
}
