/* MPI matches in the order of posting, so no clock is compared with another rank's. Persistent
 * collectives match by the order of their _init calls, however they are started. */
#include "tools/analyze/matching.h"

#include "tools/analyze/definitions.h"
#include "tools/analyze/racing.h"

#include <stdlib.h>

/* Sends or receives that wait for their other end, linked through `match`. */
struct queue {
    uint32_t from, to, communicator, tag;
    uint32_t first, last;
};

/* The starts so far of one persistent collective, or all of a communicator's other collectives. */
struct series {
    uint32_t communicator;
    ARRAY(uint32_t) collectives;
    uint32_t rank, next; /* The rank that is being matched, and how many it has posted. */
};

struct matcher {
    ARRAY(struct queue) queues;
    struct map queue_index;
    ARRAY(struct series) series;
    struct map series_index;
};

static int compare_request_events(const void *left_item, const void *right_item) {
    const struct request_event *left = left_item, *right = right_item;
    return left->ns != right->ns ? COMPARE(left->ns, right->ns)
                                 : COMPARE(left->order, right->order);
}

/* `posted` is TRACE_NONE if the trace lacks the post. Then the completing call stands for it. */
static void complete(struct loader *loader, const struct request_event *event, uint32_t posted) {
    struct trace *trace = loader->trace;
    struct trace_operation *operation = posted == TRACE_NONE ? LOADER_ADD(loader, trace->operations)
                                                             : &trace->operations.items[posted];
    if (!operation)
        return;

    trace->faults.unknown_requests += posted == TRACE_NONE;
    uint32_t posting_call = posted == TRACE_NONE ? event->described.completed : operation->posted;
    if (event->describes || posted == TRACE_NONE)
        *operation = event->described;
    if (event->has_failed)
        operation->sent_bytes = 0;

    operation->posted = posting_call;
    operation->completed = event->described.completed;
    trace->actions.items[event->action].operation = (uint32_t)(operation - trace->operations.items);
}

/* Tools reuse a request's number, and some give many finished sends the same one. So the posts
 * under a number queue up, linked through `order`. */
static void resolve_requests(struct loader *loader, bool threaded) {
    struct queue {
        uint32_t first, last;
    };
    ARRAY(struct queue) queues = {0};
    struct map index = {0};
    if (threaded)
        ARRAY_SORT(loader->requests, compare_request_events);

    struct request_event *events = loader->requests.items;
    for (uint32_t i = 0; i < loader->requests.count && !loader->failed; i++) {
        uint32_t found = map_find(&index, events[i].id);
        struct queue *queue = found == MAP_NONE ? LOADER_ADD(loader, queues) : &queues.items[found];
        if (!queue)
            break;

        if (found == MAP_NONE) {
            loader_remember(loader, &index, events[i].id, queues.count - 1);
            queue->first = TRACE_NONE;
        }

        if (events[i].action == TRACE_NONE) {
            events[i].order = TRACE_NONE;
            if (queue->first == TRACE_NONE)
                queue->first = i;
            else
                events[queue->last].order = i;
            queue->last = i;
        } else if (queue->first == TRACE_NONE) {
            complete(loader, &events[i], TRACE_NONE);
        } else {
            complete(loader, &events[i], events[queue->first].operation);
            queue->first = events[queue->first].order;
        }
    }

    loader->requests.count = 0;
    free(queues.items);
    map_free(&index);
}

static struct queue *find_queue(struct loader *loader, struct queue wanted) {
    struct matcher *matcher = loader->matcher;
    uint64_t key = ((uint64_t)wanted.from << 32 | wanted.to) * HASH_MULTIPLIER +
                   ((uint64_t)wanted.communicator << 32 | wanted.tag);

    for (uint32_t cursor = 0, i; (i = map_next(&matcher->queue_index, key, &cursor)) != MAP_NONE;) {
        struct queue *queue = &matcher->queues.items[i];
        if (queue->from == wanted.from && queue->to == wanted.to &&
            queue->communicator == wanted.communicator && queue->tag == wanted.tag)
            return queue;
    }

    struct queue *added = LOADER_ADD(loader, matcher->queues);
    if (added) {
        *added = wanted;
        loader_remember(loader, &matcher->queue_index, key, matcher->queues.count - 1);
    }

    return added;
}

static void match_message(struct loader *loader, uint32_t index) {
    struct trace_operation *operations = loader->trace->operations.items, *own = &operations[index];
    struct queue wanted = {.communicator = own->communicator, .tag = own->tag, .first = TRACE_NONE};
    wanted.from = own->kind == TRACE_SEND ? loader->rank : own->peer;
    wanted.to = own->kind == TRACE_SEND ? own->peer : loader->rank;

    struct queue *queue = find_queue(loader, wanted);
    if (!queue)
        return;

    if (queue->first == TRACE_NONE || operations[queue->first].kind == own->kind) {
        if (queue->first == TRACE_NONE)
            queue->first = index;
        else
            operations[queue->last].match = index;
        queue->last = index;
        return;
    }

    own->match = queue->first;
    queue->first = operations[own->match].match;
    operations[own->match].match = index;
    loader->trace->messages++;
}

static enum trace_shape shape_of(OTF2_CollectiveOp which) {
    switch (which) {
    case OTF2_COLLECTIVE_OP_BARRIER:
        return SHAPE_BARRIER;
    case OTF2_COLLECTIVE_OP_BCAST:
    case OTF2_COLLECTIVE_OP_SCATTER:
    case OTF2_COLLECTIVE_OP_SCATTERV:
        return SHAPE_ONE_TO_ALL;
    case OTF2_COLLECTIVE_OP_REDUCE:
    case OTF2_COLLECTIVE_OP_GATHER:
    case OTF2_COLLECTIVE_OP_GATHERV:
        return SHAPE_ALL_TO_ONE;
    case OTF2_COLLECTIVE_OP_SCAN:
    case OTF2_COLLECTIVE_OP_EXSCAN:
        return SHAPE_PREFIX;
    case OTF2_COLLECTIVE_OP_DESTROY_HANDLE:
        return SHAPE_LOCAL;
    default:
        return SHAPE_ALL_TO_ALL;
    }
}

static struct series *find_series(struct loader *loader, const struct trace_operation *own) {
    struct matcher *matcher = loader->matcher;
    uint64_t key = (uint64_t)own->communicator << 32 | own->tag;
    uint32_t found = map_find(&matcher->series_index, key);
    if (found != MAP_NONE)
        return &matcher->series.items[found];

    struct series *added = LOADER_ADD(loader, matcher->series);
    if (added) {
        added->communicator = own->communicator;
        loader_remember(loader, &matcher->series_index, key, matcher->series.count - 1);
    }
    return added;
}

static void match_collective(struct loader *loader, struct trace_operation *own) {
    struct trace *trace = loader->trace;
    struct series *series = find_series(loader, own);
    if (!series)
        return;

    if (series->rank != loader->rank)
        series->next = 0;
    series->rank = loader->rank;
    if (trace->communicators.items[own->communicator].self)
        series->next = series->collectives.count = 0;

    if (series->next == series->collectives.count) {
        struct trace_collective *added = LOADER_ADD(loader, trace->collectives);
        uint32_t *slot = LOADER_ADD(loader, series->collectives);
        if (!added || !slot)
            return;

        *added =
            (struct trace_collective){.root = TRACE_NONE,
                                      .which = own->which,
                                      .shape = own->neighbors ? SHAPE_LOCAL : shape_of(own->which),
                                      .whole = true};
        *slot = trace->collectives.count - 1;
    }

    own->match = series->collectives.items[series->next++];
    struct trace_collective *collective = &trace->collectives.items[own->match];
    collective->parts.count++;
    collective->whole &=
        collective->which == own->which &&
        definitions_position(loader, own->communicator, loader->rank) != TRACE_NONE;
    if (own->peer == loader->rank)
        collective->root = (uint32_t)(own - trace->operations.items);
}

static void match(struct loader *loader, uint32_t index) {
    struct trace_operation *operation = &loader->trace->operations.items[index];
    if (operation->kind == TRACE_COLLECTIVE)
        match_collective(loader, operation);
    else if (operation->kind != TRACE_VOID)
        match_message(loader, index);
    else if (operation->completed == TRACE_NONE &&
             !loader->trace->ranks.items[loader->rank].cut_short)
        loader->trace->faults.unfinished_requests++;
}

static int compare_posts(const void *left_item, const void *right_item, void *data) {
    const struct trace *trace = data;
    uint32_t left = *(const uint32_t *)left_item, right = *(const uint32_t *)right_item;
    uint64_t left_ns = trace_posted_ns(trace, left), right_ns = trace_posted_ns(trace, right);
    return left_ns != right_ns ? COMPARE(left_ns, right_ns) : COMPARE(left, right);
}

void matching_add_rank(struct loader *loader, uint32_t first_operation, bool threaded) {
    struct trace *trace = loader->trace;
    uint32_t posted_end = trace->operations.count;
    resolve_requests(loader, threaded);

    uint32_t count = trace->operations.count - first_operation;
    uint32_t *order = loader_allocated(loader, calloc((size_t)count + 1, sizeof *order));
    for (uint32_t i = 0; order && i < count; i++)
        order[i] = first_operation + i;

    if (order && (threaded || trace->operations.count > posted_end))
        qsort_r(order, count, sizeof *order, compare_posts, trace);

    for (uint32_t i = 0; order && i < count && !loader->failed; i++)
        match(loader, order[i]);
    free(order);
}

static void count_unmatched(struct loader *loader) {
    struct trace *trace = loader->trace;
    for (uint32_t i = 0; i < loader->matcher->queues.count; i++) {
        for (uint32_t next = loader->matcher->queues.items[i].first; next != TRACE_NONE;) {
            struct trace_operation *operation = &trace->operations.items[next];
            next = operation->match;
            operation->match = TRACE_NONE;

            if (operation->peer != TRACE_NONE && trace->ranks.items[operation->peer].cut_short)
                trace->faults.cut_off++;
            else if (operation->kind == TRACE_SEND)
                trace->faults.unmatched_sends++;
            else
                trace->faults.unmatched_receives++;
        }
    }
}

static void gather_parts(struct loader *loader) {
    struct trace *trace = loader->trace;
    for (uint32_t i = 0; i < loader->matcher->series.count; i++) {
        const struct series *series = &loader->matcher->series.items[i];
        const struct trace_communicator *communicator =
            &trace->communicators.items[series->communicator];
        for (uint32_t j = 0; j < series->collectives.count && !communicator->self; j++) {
            struct trace_collective *at = &trace->collectives.items[series->collectives.items[j]];
            at->whole &= at->parts.count == communicator->members.count;
        }
    }

    for (uint32_t i = 0; i < trace->collectives.count; i++) {
        struct trace_collective *collective = &trace->collectives.items[i];
        collective->parts.first = trace->parts.count;
        trace->parts.count += collective->parts.count;
        if (collective->whole)
            continue;

        collective->parts.count = 0;
        if (trace->cut_short)
            trace->faults.cut_off++;
        else
            trace->faults.broken_collectives++;
    }

    uint32_t *parts = trace->parts.items =
        loader_allocated(loader, calloc((size_t)trace->parts.count + 1, sizeof *parts));
    for (uint32_t i = 0; parts && i < trace->operations.count; i++) {
        const struct trace_operation *own = &trace->operations.items[i];
        if (own->kind != TRACE_COLLECTIVE)
            continue;

        struct trace_collective *collective = &trace->collectives.items[own->match];
        uint32_t position = collective->whole
                                ? definitions_position(loader, own->communicator,
                                                       trace_call_rank(trace, own->posted))
                                : collective->parts.count++;
        parts[collective->parts.first + position] = i;
    }
}

bool matching_begin(struct loader *loader) {
    loader->matcher = loader_allocated(loader, calloc(1, sizeof *loader->matcher));
    return loader->matcher != NULL;
}

void matching_finish(struct loader *loader) {
    count_unmatched(loader);
    gather_parts(loader);
    racing_rematch(loader);
}

void matching_free(struct loader *loader) {
    struct matcher *matcher = loader->matcher;
    if (!matcher)
        return;

    for (uint32_t i = 0; i < matcher->series.count; i++)
        free(matcher->series.items[i].collectives.items);

    free(matcher->series.items);
    map_free(&matcher->series_index);
    free(matcher->queues.items);
    map_free(&matcher->queue_index);
    free(matcher);
}
