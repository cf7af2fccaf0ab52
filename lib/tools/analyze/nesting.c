#include "tools/analyze/nesting.h"

#include "tools/analyze/definitions.h"

#include <string.h>

static uint32_t current_path(const struct loader *loader) {
    return loader->open.count ? loader->open.items[loader->open.count - 1].path : PROFILE_ROOT;
}

void nesting_begin(struct loader *loader, uint32_t index) {
    struct trace *trace = loader->trace;
    struct trace_thread *thread = &trace->threads.items[index];
    thread->steps.first = trace->steps.count;
    thread->calls.first = trace->calls.count;
    thread->marks.first = trace->marks.count;
    loader->thread = index;
    loader->rank = thread->rank;
    loader->now_ns = 0;
    loader->pause = TRACE_NONE;
}

/* Not every tool sets the paradigm. */
static const char *attribute_of(const struct definition *region, const char *name) {
    if (region->paradigm == OTF2_PARADIGM_MPI || has_prefix(name, "MPI_"))
        return ATTRIBUTE_MPI;
    return region->type == OTF2_REGION_ROLE_LOOP ? ATTRIBUTE_LOOP : ATTRIBUTE_REGION;
}

/* Returns twice the child's path, plus 1 if it is an MPI call: one look-up then gives both. */
static uint32_t find_child(struct loader *loader, uint32_t parent, uint32_t id) {
    uint64_t key = (uint64_t)parent << 32 | id;
    uint32_t found = map_find(&loader->children, key);
    if (LIKELY(found != MAP_NONE))
        return found;

    const struct definition *region = definitions_need(loader, DEFINED_REGION, id);
    if (!region)
        return TRACE_NONE;

    struct profile *paths = loader->trace->paths;
    const char *name = definitions_string(loader, region->name);
    uint32_t path = profile_node(paths, parent, attribute_of(region, name), name);
    if (!loader_allocated(loader, path == PROFILE_NONE ? NULL : paths))
        return TRACE_NONE;

    found = 2 * path + profile_is_mpi(paths, path);
    loader_remember(loader, &loader->children, key, found);
    return found;
}

static void add_step(struct loader *loader, bool enters) {
    struct trace_step *step = LOADER_ADD(loader, loader->trace->steps);
    if (step)
        *step = (struct trace_step){loader->now_ns, current_path(loader), enters, 0};
}

static void add_action(struct loader *loader, uint32_t operation, bool completes) {
    struct trace_action *action = LOADER_ADD(loader, loader->trace->actions);
    if (action)
        *action = (struct trace_action){operation, completes};
}

static bool open_call(struct loader *loader) {
    struct trace *trace = loader->trace;
    struct trace_call *call = LOADER_ADD(loader, trace->calls);
    if (call)
        *call = (struct trace_call){.begin_ns = loader->now_ns,
                                    .path = current_path(loader),
                                    .thread = loader->thread,
                                    .steps.first = trace->steps.count,
                                    .actions.first = trace->actions.count};

    return call;
}

static void close_call(struct loader *loader) {
    struct trace *trace = loader->trace;
    for (uint32_t i = 0; i < loader->completions.count; i++) {
        struct completion completion = loader->completions.items[i];
        if (completion.request_event != TRACE_NONE)
            loader->requests.items[completion.request_event].action = trace->actions.count;
        add_action(loader, completion.operation, true);
    }

    struct trace_call *call = &trace->calls.items[trace->calls.count - 1];
    call->end_ns = loader->now_ns;
    call->inside_ns = call->end_ns - call->begin_ns;

    if (loader->folded_ns && loader->folded_ns < call->inside_ns) {
        double share = 1 - (double)loader->folded_ns / (double)call->inside_ns;
        for (uint32_t step = call->steps.first - 1; step < trace->steps.count; step++)
            trace->steps.items[step].work_share = (uint16_t)(share * UINT16_MAX);
        call->inside_ns = loader->folded_ns;
    }

    loader->folded_ns = 0;
    call->steps.count = trace->steps.count - call->steps.first;
    call->actions.count = trace->actions.count - call->actions.first;
    loader->completions.count = loader->call_depth = 0;
}

void nesting_enter(struct loader *loader, uint32_t region) {
    uint32_t child = find_child(loader, current_path(loader), region);
    struct open_region *open = child == TRACE_NONE ? NULL : LOADER_ADD(loader, loader->open);
    if (!open)
        return;

    *open = (struct open_region){region, child / 2, TRACE_NONE};
    add_step(loader, true);
    if (child % 2 && !loader->call_depth && open_call(loader))
        loader->call_depth = loader->open.count;
}

static void end_mark(struct loader *loader, uint32_t *mark) {
    if (*mark != TRACE_NONE)
        loader->trace->marks.items[*mark].end_ns = loader->now_ns;
    *mark = TRACE_NONE;
}

static void leave_innermost(struct loader *loader) {
    if (loader->open.count == loader->call_depth)
        close_call(loader);
    end_mark(loader, &loader->open.items[--loader->open.count].iteration);
    add_step(loader, false);
}

/* A region that is left out of turn ends those inside it too. */
void nesting_leave(struct loader *loader, uint32_t region) {
    uint32_t depth = loader->open.count;
    while (depth && loader->open.items[depth - 1].region != region)
        depth--;

    if (UNLIKELY(!depth || depth != loader->open.count)) {
        definitions_need(loader, DEFINED_REGION, region);
        loader->trace->faults.misnested++;
    }

    while (depth && loader->open.count >= depth)
        leave_innermost(loader);
}

static struct request_event *add_request_event(struct loader *loader, uint64_t id) {
    struct request_event *event = LOADER_ADD(loader, loader->requests);
    if (event) {
        event->ns = loader->now_ns;
        event->id = id;
        event->order = loader->requests.count - 1;
        event->action = TRACE_NONE;
    }

    return event;
}

static void add_completion(struct loader *loader, uint32_t operation, uint32_t request_event) {
    struct completion *completion = LOADER_ADD(loader, loader->completions);
    if (completion)
        *completion = (struct completion){operation, request_event};
}

/* An event outside any MPI region gets a call of no length. */
static bool begin_action(struct loader *loader) { return loader->call_depth || open_call(loader); }

static void end_action(struct loader *loader) {
    if (!loader->call_depth)
        close_call(loader);
}

void nesting_post(struct loader *loader, struct trace_operation operation,
                  const uint64_t *request) {
    struct trace *trace = loader->trace;
    struct trace_operation *added;
    if (!begin_action(loader) || !(added = LOADER_ADD(loader, trace->operations)))
        return;

    uint32_t index = trace->operations.count - 1;
    operation.posted = trace->calls.count - 1;
    operation.completed = request ? TRACE_NONE : operation.posted;
    *added = operation;
    add_action(loader, index, false);

    struct request_event *event;
    if (!request)
        add_completion(loader, index, TRACE_NONE);
    else if ((event = add_request_event(loader, *request)))
        event->operation = index;

    end_action(loader);
}

void nesting_complete(struct loader *loader, const struct trace_operation *described,
                      uint64_t request) {
    struct request_event *event;
    if (!begin_action(loader) || !(event = add_request_event(loader, request)))
        return;

    event->describes = described;
    event->described = described ? *described : TRACE_VOID_OPERATION;
    event->described.completed = loader->trace->calls.count - 1;
    add_completion(loader, 0, event->order);
    end_action(loader);
}

void nesting_fail_send(struct loader *loader, uint64_t request) {
    uint32_t event = loader->requests.count;
    nesting_complete(loader, NULL, request);
    if (event < loader->requests.count)
        loader->requests.items[event].has_failed = true;
}

uint32_t nesting_mark(struct loader *loader, struct trace_mark mark) {
    struct trace_mark *added = LOADER_ADD(loader, loader->trace->marks);
    if (!added)
        return TRACE_NONE;
    *added = mark;
    added->ns = loader->now_ns;
    return loader->trace->marks.count - 1;
}

void nesting_fold(struct loader *loader, uint64_t inside_ns) {
    if (loader->call_depth)
        loader->folded_ns += inside_ns;
}

void nesting_iterate(struct loader *loader, bool begins) {
    const struct profile_node *paths = loader->trace->paths->nodes.items;
    for (uint32_t depth = loader->open.count; depth--;) {
        struct open_region *loop = &loader->open.items[depth];
        if (strcmp(paths[loop->path].attribute, ATTRIBUTE_LOOP) != 0)
            continue;

        end_mark(loader, &loop->iteration);
        if (begins)
            loop->iteration = nesting_mark(
                loader, (struct trace_mark){.kind = MARK_ITERATION, .what = loop->path});

        return;
    }
}

void nesting_switch(struct loader *loader, bool on) {
    if (on)
        end_mark(loader, &loader->pause);
    else if (loader->pause == TRACE_NONE)
        loader->pause = nesting_mark(loader, (struct trace_mark){.kind = MARK_PAUSE});
}

void nesting_end(struct loader *loader) {
    struct trace *trace = loader->trace;
    trace->faults.unclosed += loader->open.count;

    while (loader->open.count)
        leave_innermost(loader);

    end_mark(loader, &loader->pause);
    struct trace_thread *thread = &trace->threads.items[loader->thread];
    thread->steps.count = trace->steps.count - thread->steps.first;
    thread->calls.count = trace->calls.count - thread->calls.first;
    thread->marks.count = trace->marks.count - thread->marks.first;
}
