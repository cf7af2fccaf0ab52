#include "modes/trace/plugin/tracks.h"

#include "modes/trace/plugin/location.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* A GPU's work arrives in no order. So once this many spans are pending, only the earlier half
     * is written, and spans that come late can still be sorted in among the rest. */
    PENDING_LIMIT = 8192,
    TRACK_LIMIT = 256, /* Of each kind. */
    STACK_LIMIT_BYTES = 16 << 20,
};

struct span {
    uint64_t begin_ns, end_ns;
    uint32_t id;    /* Of the region, or the stack. */
    uint32_t depth; /* Of the stack. */
};

struct track {
    struct location location;
    char name[sizeof((struct defined_location){0}).name];
    bool is_device;
    ARRAY(struct span) pending;
};

struct stack {
    uint64_t context; /* Its key, once the codes have names. */
    uint64_t codes[];
};

struct tracks {
    pthread_mutex_t lock; /* Comes before the recording's. */
    struct recording *recording;
    ARRAY(struct track *) all;
    struct map index[2]; /* Places in `all`: of sampled threads, and of GPU streams. */
    uint64_t sample_ns, stack_bytes;
    bool named, ended;
};

struct tracks *tracks_open(struct recording *recording) {
    struct tracks *tracks = malloc(sizeof *tracks);
    if (tracks)
        *tracks = (struct tracks){.lock = PTHREAD_MUTEX_INITIALIZER, .recording = recording};
    return tracks;
}

static struct track *find_track(struct tracks *tracks, bool is_device, uint64_t key) {
    struct map *index = &tracks->index[is_device];
    uint32_t place = map_find(index, key);
    if (place != MAP_NONE)
        return tracks->all.items[place];

    struct track *track = index->count < TRACK_LIMIT ? calloc(1, sizeof *track) : NULL;
    struct track **slot = track ? ARRAY_ADD(tracks->all) : NULL;
    if (!slot || !map_add(index, key, tracks->all.count - 1)) {
        if (slot)
            tracks->all.count--;
        SHARED_STORE(tracks->recording->missing,
                     "the GPU streams or sampled threads past the 256th");
        free(track);
        return NULL;
    }

    track->location.recording = tracks->recording;
    track->is_device = is_device;
    if (is_device)
        snprintf(track->name, sizeof track->name, "GPU %u stream %u", (uint32_t)(key >> 32),
                 (uint32_t)key);
    else
        snprintf(track->name, sizeof track->name, "Samples of thread %u", (uint32_t)key);

    return *slot = track;
}

static int compare_spans(const void *left, const void *right) {
    const struct span *a = left, *b = right;
    return COMPARE(a->begin_ns, b->begin_ns);
}

static void write_earliest(struct track *track, uint32_t count) {
    struct location *location = &track->location;
    uint8_t type =
        track->is_device ? OTF2_LOCATION_TYPE_ACCELERATOR_STREAM : OTF2_LOCATION_TYPE_CPU_THREAD;
    location_open(location, type, track->name, NULL);

    ARRAY_SORT(track->pending, compare_spans);
    otf2_take_failure();

    for (uint32_t i = 0; i < count && location->writer && !location->full && !otf2_has_failed();
         i++) {
        const struct span *span = &track->pending.items[i];
        uint64_t begin = location_time(location, span->begin_ns);
        if (track->is_device) {
            OTF2_EvtWriter_Enter(location->writer, NULL, begin, span->id);
            OTF2_EvtWriter_Leave(location->writer, NULL, location_time(location, span->end_ns),
                                 span->id);
        } else {
            OTF2_EvtWriter_CallingContextSample(location->writer, NULL, begin, span->id,
                                                span->depth + 1, 0);
        }
    }

    if (location->writer)
        location_check(location);

    track->pending.count -= count;
    if (track->pending.count)
        memmove(track->pending.items, track->pending.items + count,
                track->pending.count * sizeof(struct span));
}

static void add_span(struct tracks *tracks, bool is_device, uint64_t key, struct span span) {
    struct track *track = find_track(tracks, is_device, key);
    struct span *slot = track && span.id != MAP_NONE ? ARRAY_ADD(track->pending) : NULL;
    if (!slot) {
        if (track)
            SHARED_STORE(tracks->recording->missing, "some kernels or samples, for want of memory");
        return;
    }

    *slot = span;
    if (track->pending.count == PENDING_LIMIT)
        write_earliest(track, PENDING_LIMIT / 2);
}

void tracks_take_device_work(void *state, const struct ranktap_device_work *work) {
    struct recording *recording = state;
    struct tracks *tracks = recording->tracks;
    struct span span = {clocks_ns(&recording->clocks, work->start_ns),
                        clocks_ns(&recording->clocks, work->end_ns), MAP_NONE, 0};
    uint8_t role =
        work->kind == RANKTAP_KERNEL ? OTF2_REGION_ROLE_FUNCTION : OTF2_REGION_ROLE_DATA_TRANSFER;

    pthread_mutex_lock(&tracks->lock);
    if (!tracks->ended) {
        pthread_mutex_lock(&recording->lock);
        if (recording->definitions.of[DEFINED_REGION].count < DEFINITION_LIMIT)
            span.id = definitions_add_region(&recording->definitions, work->name, role,
                                             OTF2_PARADIGM_CUDA);
        pthread_mutex_unlock(&recording->lock);

        add_span(tracks, true, (uint64_t)work->device << 32 | work->stream, span);
    }

    pthread_mutex_unlock(&tracks->lock);
}

/* Once stacks have used up their memory, each new one is recorded as the empty stack. */
static void define_stack(struct tracks *tracks, const struct ranktap_sample *sample,
                         struct span *span) {
    struct definitions *definitions = &tracks->recording->definitions;
    struct text stack = {0};

    span->depth = sample->depth;
    span->id = definitions_find(definitions, DEFINED_STACK, sample->stack);
    if (span->id != MAP_NONE)
        return;

    bool has_room = tracks->stack_bytes < STACK_LIMIT_BYTES;
    span->depth = has_room ? sample->depth : 0;
    text_add_bytes(&stack, &(struct stack){0}, sizeof(struct stack));
    if (span->depth)
        text_add_bytes(&stack, sample->codes, span->depth * sizeof *sample->codes);

    if (!stack.failed)
        span->id = definitions_add(definitions, DEFINED_STACK, has_room ? sample->stack : 0,
                                   stack.bytes, stack.length);

    tracks->stack_bytes += stack.length + sizeof(struct definition);
    text_free(&stack);
}

void tracks_take_sample(void *state, const struct ranktap_sample *sample) {
    struct recording *recording = state;
    struct tracks *tracks = recording->tracks;
    struct clock_mark now = clocks_mark(&recording->clocks);
    uint64_t age_ns = clock_ticks_to_ns(now.ticks > sample->ticks ? now.ticks - sample->ticks : 0,
                                        clock_rate(recording->clocks.opened, now));
    struct span span = {.begin_ns = now.ns - age_ns};

    pthread_mutex_lock(&tracks->lock);
    if (!tracks->ended && !tracks->named) {
        if (!tracks->sample_ns || sample->ns < tracks->sample_ns)
            tracks->sample_ns = sample->ns;

        pthread_mutex_lock(&recording->lock);
        define_stack(tracks, sample, &span);
        pthread_mutex_unlock(&recording->lock);
        add_span(tracks, false, (uint32_t)sample->thread_id, span);
    }

    pthread_mutex_unlock(&tracks->lock);
}

/* Returns the id of the function's context, or MAP_NONE. */
static uint32_t define_context(struct definitions *definitions, uint32_t parent,
                               const char *function) {
    uint32_t region = definitions_add_region(definitions, function, OTF2_REGION_ROLE_FUNCTION,
                                             OTF2_PARADIGM_SAMPLING);
    if (region == MAP_NONE)
        return MAP_NONE;

    uint64_t parent_key =
        parent == MAP_NONE ? 0 : definitions->of[DEFINED_CONTEXT].items[parent].key;
    struct defined_context context = {region, parent};
    return definitions_add(definitions, DEFINED_CONTEXT, hash_string(parent_key, function),
                           &context, sizeof context);
}

/* `lines` are "FUNCTION\tPLACE\n", the innermost inlined function first. */
static uint32_t define_inlined(struct definitions *definitions, uint32_t parent,
                               const char *lines) {
    struct text function = {0};
    for (const char *end = lines + strlen(lines), *line; end > lines; end = line) {
        for (line = end - 1; line > lines && line[-1] != '\n';)
            line--;

        text_truncate(&function, 0);
        text_add_bytes(&function, line, strcspn(line, "\t\n"));
        parent = define_context(definitions, parent, text_string(&function));
    }

    text_free(&function);
    return parent;
}

void tracks_name_stacks(struct recording *recording, const char *(*name_code)(uint64_t code)) {
    struct definitions *definitions = &recording->definitions;
    pthread_mutex_lock(&recording->tracks->lock);
    recording->tracks->named = true;
    pthread_mutex_lock(&recording->lock);

    for (uint32_t id = 0; id < definitions->of[DEFINED_STACK].count; id++) {
        struct stack *stack = definitions->of[DEFINED_STACK].items[id].bytes;
        size_t depth = definitions->of[DEFINED_STACK].items[id].size / sizeof *stack->codes - 1;
        uint32_t context = MAP_NONE;

        while (name_code && depth-- > 0)
            context = define_inlined(definitions, context, name_code(stack->codes[depth]));

        if (context == MAP_NONE)
            context = define_context(definitions, MAP_NONE, "(unknown)");
        stack->context = context;
    }

    pthread_mutex_unlock(&recording->lock);
    pthread_mutex_unlock(&recording->tracks->lock);
}

uint64_t tracks_end(struct tracks *tracks, bool discard) {
    if (!discard && !tracks->named)
        tracks_name_stacks(tracks->recording, NULL);

    pthread_mutex_lock(&tracks->lock);
    tracks->ended = true;

    for (uint32_t i = 0; i < tracks->all.count; i++) {
        struct track *track = tracks->all.items[i];
        if (!discard)
            write_earliest(track, track->pending.count);
        location_close(&track->location);
        free(track->pending.items);
        free(track);
    }

    free(tracks->all.items);
    tracks->all.items = NULL;
    tracks->all.count = 0;

    map_free(&tracks->index[false]);
    map_free(&tracks->index[true]);
    pthread_mutex_unlock(&tracks->lock);
    return tracks->sample_ns;
}
