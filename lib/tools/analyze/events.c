#include "tools/analyze/events.h"

#include "tools/analyze/definitions.h"
#include "tools/analyze/nesting.h"

#include <math.h>

/* Defines the callback on_NAME, which keeps the time and then runs the body that follows. */
#define UNWRAP(...) __VA_ARGS__
#define BODY(name, parameters)                                                                  \
    static void read_##name(struct loader *loader, UNUSED const OTF2_AttributeList *attributes, \
                            UNWRAP parameters)
#define EVENT(name, parameters, arguments)                                                    \
    BODY(name, parameters);                                                                   \
    static OTF2_CallbackCode on_##name(UNUSED OTF2_LocationRef location, OTF2_TimeStamp tick, \
                                       UNUSED uint64_t position, void *loader,                \
                                       OTF2_AttributeList *attributes, UNWRAP parameters) {   \
        advance(loader, tick);                                                                \
        read_##name(loader, attributes, UNWRAP arguments);                                    \
        return loader_go_on(loader);                                                          \
    }                                                                                         \
    BODY(name, parameters)

static uint64_t events_time(struct loader *loader, uint64_t tick) {
    if (UNLIKELY(!loader->has_origin))
        loader->origin_tick = tick;
    loader->has_origin = true;

    double ns = (double)(int64_t)(tick - loader->origin_tick) * loader->tick_ns;
    if (LIKELY(fabs(ns) < LOADER_ORIGIN_NS))
        return (uint64_t)(LOADER_ORIGIN_NS + (int64_t)ns);

    loader_fail(loader, "its events lie decades apart");
    return LOADER_ORIGIN_NS;
}

static void advance(struct loader *loader, uint64_t tick) {
    uint64_t ns = events_time(loader, tick);
    if (ns < loader->earliest_ns)
        loader->earliest_ns = ns;

    if (LIKELY(ns >= loader->now_ns))
        loader->now_ns = ns;
    else
        loader->trace->faults.backward_times++;
}

static bool find_attribute(const struct loader *loader, const OTF2_AttributeList *attributes,
                           const char *name, OTF2_AttributeValue *value) {
    for (uint32_t i = OTF2_AttributeList_GetNumberOfElements(attributes); i--;) {
        OTF2_AttributeRef id;
        OTF2_Type type;
        if (OTF2_AttributeList_GetAttributeByIndex(attributes, i, &id, &type, value) ==
                OTF2_SUCCESS &&
            definitions_named(loader, DEFINED_ATTRIBUTE, id, name))
            return true;
    }

    return false;
}

/* Turns a rank within a communicator into a world rank, or TRACE_NONE. */
static uint32_t world_rank(const struct loader *loader, const struct definition *defined,
                           uint32_t rank) {
    const struct trace *trace = loader->trace;
    const struct trace_communicator *communicator = &trace->communicators.items[defined->place];
    if (defined->flag)
        return rank < trace->ranks.count ? rank : TRACE_NONE;
    if (communicator->self)
        return rank == 0 ? loader->rank : TRACE_NONE;

    struct trace_span peers = communicator->members;
    uint32_t split = communicator->first_group;
    if (split && definitions_position(loader, defined->place, loader->rank) < split)
        peers = (struct trace_span){peers.first + split, peers.count - split};
    else if (split)
        peers.count = split;

    return rank < peers.count ? trace->members.items[peers.first + rank] : TRACE_NONE;
}

static struct trace_operation describe(struct loader *loader, enum trace_kind kind,
                                       OTF2_CommRef communicator, uint32_t peer) {
    const struct definition *defined = definitions_need(loader, DEFINED_COMMUNICATOR, communicator);
    struct trace_operation operation = TRACE_VOID_OPERATION;
    if (defined && defined->place == TRACE_NONE)
        loader_fail(loader, "an MPI call uses communicator %u, which is not MPI's", communicator);
    if (!defined || loader->failed)
        return operation;

    operation.kind = kind;
    operation.communicator = defined->place;
    operation.peer = kind == TRACE_COLLECTIVE && peer == OTF2_COLLECTIVE_ROOT_SELF
                         ? loader->rank
                         : world_rank(loader, defined, peer);
    return operation;
}

static struct trace_operation message(struct loader *loader, enum trace_kind kind, uint32_t peer,
                                      OTF2_CommRef communicator, uint32_t tag, uint64_t bytes) {
    struct trace_operation operation = describe(loader, kind, communicator, peer);
    operation.tag = tag;
    if (kind == TRACE_SEND)
        operation.sent_bytes = bytes;
    else
        operation.received_bytes = bytes;
    return operation;
}

static struct trace_operation collective(struct loader *loader,
                                         const OTF2_AttributeList *attributes,
                                         OTF2_CollectiveOp which, OTF2_CommRef communicator,
                                         uint32_t root, uint64_t sent, uint64_t received) {
    struct trace_operation operation = describe(loader, TRACE_COLLECTIVE, communicator, root);
    operation.which = which;
    operation.neighbors =
        find_attribute(loader, attributes, "ranktap.neighbors", &(OTF2_AttributeValue){0});

    OTF2_AttributeValue persistent;
    if (find_attribute(loader, attributes, "ranktap.persistent", &persistent))
        operation.tag = (uint32_t)persistent.uint64;

    operation.sent_bytes = sent;
    operation.received_bytes = received;
    return operation;
}

EVENT(enter, (OTF2_RegionRef region), (region)) { nesting_enter(loader, region); }

EVENT(leave, (OTF2_RegionRef region), (region)) {
    OTF2_AttributeValue inside;
    if (find_attribute(loader, attributes, "ranktap.inside", &inside))
        nesting_fold(loader, inside.uint64);
    nesting_leave(loader, region);
}

EVENT(send, (uint32_t to, OTF2_CommRef on, uint32_t tag, uint64_t bytes), (to, on, tag, bytes)) {
    nesting_post(loader, message(loader, TRACE_SEND, to, on, tag, bytes), NULL);
}

EVENT(receive, (uint32_t from, OTF2_CommRef on, uint32_t tag, uint64_t bytes),
      (from, on, tag, bytes)) {
    nesting_post(loader, message(loader, TRACE_RECEIVE, from, on, tag, bytes), NULL);
}

EVENT(send_post, (uint32_t to, OTF2_CommRef on, uint32_t tag, uint64_t bytes, uint64_t request),
      (to, on, tag, bytes, request)) {
    nesting_post(loader, message(loader, TRACE_SEND, to, on, tag, bytes), &request);
}

EVENT(send_done, (uint64_t request), (request)) {
    if (find_attribute(loader, attributes, "ranktap.failed", &(OTF2_AttributeValue){0}))
        nesting_fail_send(loader, request);
    else
        nesting_complete(loader, NULL, request);
}

/* Only its completion will say what it is. */
EVENT(request, (uint64_t request), (request)) {
    nesting_post(loader, TRACE_VOID_OPERATION, &request);
}

EVENT(receive_done,
      (uint32_t from, OTF2_CommRef on, uint32_t tag, uint64_t bytes, uint64_t request),
      (from, on, tag, bytes, request)) {
    struct trace_operation described = message(loader, TRACE_RECEIVE, from, on, tag, bytes);
    nesting_complete(loader, &described, request);
}

EVENT(cancelled, (uint64_t request), (request)) {
    nesting_complete(loader, &TRACE_VOID_OPERATION, request);
}

EVENT(collective,
      (OTF2_CollectiveOp which, OTF2_CommRef on, uint32_t root, uint64_t sent, uint64_t received),
      (which, on, root, sent, received)) {
    nesting_post(loader, collective(loader, attributes, which, on, root, sent, received), NULL);
}

EVENT(collective_done,
      (OTF2_CollectiveOp which, OTF2_CommRef on, uint32_t root, uint64_t sent, uint64_t received,
       uint64_t request),
      (which, on, root, sent, received, request)) {
    struct trace_operation described =
        collective(loader, attributes, which, on, root, sent, received);
    nesting_complete(loader, &described, request);
}

EVENT(flush, (OTF2_TimeStamp end), (end)) {
    uint64_t end_ns = events_time(loader, end);
    nesting_mark(loader,
                 (struct trace_mark){.kind = MARK_FLUSH,
                                     .end_ns = end_ns > loader->now_ns ? end_ns : loader->now_ns});
}

EVENT(switch, (OTF2_MeasurementMode mode), (mode)) {
    nesting_switch(loader, mode == OTF2_MEASUREMENT_ON);
}

EVENT(parameter, (OTF2_ParameterRef id, UNUSED int64_t value), (id, value)) {
    bool begins = definitions_named(loader, DEFINED_PARAMETER, id, "iteration");
    if (begins || definitions_named(loader, DEFINED_PARAMETER, id, "iteration.end"))
        nesting_iterate(loader, begins);
}

EVENT(context_enter, (OTF2_CallingContextRef id, UNUSED uint32_t unwound), (id, unwound)) {
    const struct definition *context = definitions_need(loader, DEFINED_CONTEXT, id);
    if (context)
        nesting_enter(loader, context->other);
}

EVENT(context_leave, (OTF2_CallingContextRef id), (id)) {
    const struct definition *context = definitions_need(loader, DEFINED_CONTEXT, id);
    if (context)
        nesting_leave(loader, context->other);
}

/* A context's place in `stacks`. The depth is limited, as a damaged trace may hold a cycle. */
static uint32_t place_context(struct loader *loader, uint32_t id, uint32_t depth) {
    enum { DEEPEST = 1000 };
    struct definition *context = id == OTF2_UNDEFINED_CALLING_CONTEXT || depth == DEEPEST
                                     ? NULL
                                     : definitions_need(loader, DEFINED_CONTEXT, id);
    if (!context)
        return PROFILE_ROOT;

    if (context->place == TRACE_NONE) {
        const struct definition *region = definitions_need(loader, DEFINED_REGION, context->other);
        context->place =
            profile_node(loader->trace->stacks, place_context(loader, context->parent, depth + 1),
                         ATTRIBUTE_REGION, region ? definitions_string(loader, region->name) : "");
    }

    return context->place;
}

EVENT(sample, (OTF2_CallingContextRef id, UNUSED uint32_t unwound, UNUSED uint32_t timer),
      (id, unwound, timer)) {
    nesting_mark(loader,
                 (struct trace_mark){.kind = MARK_SAMPLE, .what = place_context(loader, id, 0)});
}

static double metric_value(OTF2_Type type, OTF2_MetricValue value) {
    if (type == OTF2_TYPE_DOUBLE)
        return value.floating_point;
    return type == OTF2_TYPE_INT64 ? (double)value.signed_int : (double)value.unsigned_int;
}

EVENT(metric,
      (OTF2_MetricRef id, uint8_t count, const OTF2_Type *types, const OTF2_MetricValue *values),
      (id, count, types, values)) {
    const struct definition *metric = definitions_need(loader, DEFINED_METRIC, id);
    for (uint32_t i = 0; metric && i < count && i < metric->list.count; i++) {
        const struct definition *counter =
            definitions_need(loader, DEFINED_COUNTER, loader->listed.items[metric->list.first + i]);
        double value = metric_value(types[i], values[i]);
        if (counter && isfinite(value))
            nesting_mark(loader, (struct trace_mark){
                                     .kind = MARK_COUNTER, .what = counter->place, .value = value});
    }
}

OTF2_EvtReaderCallbacks *events_callbacks(bool details) {
    OTF2_EvtReaderCallbacks *callbacks = OTF2_EvtReaderCallbacks_New();
    OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on_enter);
    OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on_leave);
    OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(callbacks, on_context_enter);
    OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(callbacks, on_context_leave);
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on_send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on_receive);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on_send_post);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on_send_done);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on_receive_done);
    OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on_cancelled);
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on_collective);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on_request);
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on_collective_done);
    OTF2_EvtReaderCallbacks_SetBufferFlushCallback(callbacks, on_flush);
    OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(callbacks, on_switch);
    OTF2_EvtReaderCallbacks_SetParameterIntCallback(callbacks, on_parameter);

    if (details) {
        OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(callbacks, on_sample);
        OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on_metric);
    }

    return callbacks;
}
