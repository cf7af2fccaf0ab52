#include "modes/trace/plugin/stream.h"

#include "job/core/tracer_copy.h"
#include "modes/trace/plugin/encoder.h"
#include "modes/trace/plugin/regions.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MARK_LIMIT = 1 << 15,
    MARK_EVERY_NS = 10000000, /* NTP steers CLOCK_MONOTONIC, and not the cycle counter. */
    POLL_GAP_NS = 20000,      /* Polls further apart than this have work between them. */
    /* A buffer is flushed between calls, unless one call has more records than fit in this. */
    CALL_SLACK_BYTES = 64 << 10,
    RECORD_SLACK_BYTES = 1 << 10,
};

struct stream {
    char *cursor; /* Where the next record goes. */
    /* The records before this stay. After it may come counter readings, and the entry of an MPI
     * call, which are taken back if the call turns out to be a poll that found nothing. */
    char *committed;
    const struct timed_record *call; /* That call. */
    struct polls_record *polls;      /* The last committed record, if it is a run that may go on. */
    char *published;                 /* Another thread may read up to here. */
    char *soft_end;                  /* Past this, the buffer is flushed between calls. */
    char *hard_end;                  /* Past this, it is flushed at once. */
    uint64_t next_mark_ticks, mark_every_ticks, poll_gap_ticks;
    uint32_t mark_count;
    struct clock_mark *marks; /* Readings of both clocks, by which ticks become nanoseconds. */
    char *buffer;

    pthread_mutex_t lock; /* Held while the buffer is read, and guards the encoder. */
    struct encoder encoder;
    bool closed;
    struct recording *recording;
    /* The recording's lock guards these. */
    bool attached;
    struct stream *next;
};

static uint64_t ticks_in(const struct clocks *clocks, uint64_t ns) {
    return (ns << 32) / (clocks->rate ? clocks->rate : 1);
}

static struct stream *make_stream(struct recording *recording) {
    size_t bytes = recording->settings.buffer_bytes;
    struct stream *stream = malloc(sizeof *stream);
    char *buffer = malloc(bytes);
    struct clock_mark *marks = malloc(MARK_LIMIT * sizeof *marks);
    if (!stream || !buffer || !marks) {
        free(stream);
        free(buffer);
        free(marks);
        recording_cut_short(recording, OUT_OF_MEMORY);
        return NULL;
    }

    marks[0] = recording->clocks.opened;
    *stream = (struct stream){.cursor = buffer,
                              .committed = buffer,
                              .published = buffer,
                              .soft_end = buffer + bytes - CALL_SLACK_BYTES,
                              .hard_end = buffer + bytes - RECORD_SLACK_BYTES,
                              .mark_every_ticks = ticks_in(&recording->clocks, MARK_EVERY_NS),
                              .poll_gap_ticks = ticks_in(&recording->clocks, POLL_GAP_NS),
                              .mark_count = 1,
                              .marks = marks,
                              .buffer = buffer,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .encoder.location.recording = recording,
                              .recording = recording,
                              .next = recording->streams};

    return recording->streams = stream;
}

/* The stream of an ended thread serves a new one, so short-lived threads take no more room. */
struct stream *stream_attach(struct recording *recording) {
    pthread_mutex_lock(&recording->lock);
    struct stream *stream = recording->ended ? NULL : recording->streams;
    while (stream && (stream->attached || stream == recording->lead))
        stream = stream->next;

    if (!stream && !recording->ended)
        stream = make_stream(recording);
    if (stream)
        stream->attached = true;
    if (!recording->lead)
        recording->lead = stream;

    pthread_mutex_unlock(&recording->lock);
    return stream;
}

void stream_lead(struct stream *stream) {
    struct recording *recording = stream->recording;
    pthread_mutex_lock(&recording->lock);
    if (!recording->taken)
        recording->lead = stream;
    pthread_mutex_unlock(&recording->lock);
}

/* Makes all records so far final, and visible to other threads. */
HOT_INLINE void commit(struct stream *stream) {
    stream->call = NULL;
    stream->polls = NULL;
    stream->committed = stream->cursor;
    PUBLISH(stream->published, stream->cursor);
}

static void free_buffer(struct stream *stream) {
    free(stream->buffer);
    free(stream->marks);
    stream->buffer = NULL;
}

void stream_detach(struct stream *stream) {
    commit(stream);

    pthread_mutex_lock(&stream->lock);
    pthread_mutex_lock(&stream->recording->lock);
    stream->attached = false;
    if (stream->closed)
        free_buffer(stream);

    pthread_mutex_unlock(&stream->recording->lock);
    pthread_mutex_unlock(&stream->lock);
}

/* Returns false while the rank is not known. Needs the stream's lock. */
static bool open_location(struct stream *stream) {
    return location_open(&stream->encoder.location, OTF2_LOCATION_TYPE_CPU_THREAD, NULL, stream);
}

static void write_out(struct stream *stream, struct clock_mark now) {
    struct batch batch = {.first = (const struct record *)stream->buffer,
                          .end = (const struct record *)ACQUIRE(stream->published),
                          .marks = stream->marks,
                          .now = now};

    batch.mark_count = ACQUIRE(stream->mark_count);
    if (stream->encoder.location.writer)
        encoder_write(&stream->encoder, &batch);
}

/* While there is no file yet, a full buffer is dropped, except for the entries of open frames. */
static char *keep_open_frames(struct stream *stream) {
    struct timed_record *first = (struct timed_record *)stream->buffer, *kept = first;
    const struct record *end = (const struct record *)stream->cursor;
    for (const struct record *record = &first->head, *next; record < end; record = next) {
        next = record_next(record);
        if (record->type == RECORD_ENTER)
            memmove(kept++, record, sizeof *kept);
        else if (record->type == RECORD_LEAVE && kept > first)
            kept--;
        else if (record->type == RECORD_SWITCH)
            kept = first;
    }

    return (char *)kept;
}

OUT_OF_LINE static void flush(struct stream *stream) {
    const struct clocks *clocks = &stream->recording->clocks;
    int saved_errno = errno, cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    commit(stream);
    pthread_mutex_lock(&stream->lock);

    struct clock_mark began = clocks_mark(clocks);
    if (open_location(stream)) {
        write_out(stream, began);
        stream->cursor = stream->buffer;
        stream->marks[0] = began;
        stream->encoder.flush_ns[0] = began.ns;
        stream->encoder.flush_ns[1] = clocks_mark(clocks).ns;
    } else {
        stream->cursor = keep_open_frames(stream);
    }

    commit(stream);
    stream->mark_count = 1;
    stream->next_mark_ticks = 0;

    pthread_mutex_unlock(&stream->lock);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

OUT_OF_LINE static void add_mark(struct stream *stream) {
    struct clock_mark mark = clocks_mark(&stream->recording->clocks);
    stream->marks[stream->mark_count] = mark;
    stream->next_mark_ticks = mark.ticks + stream->mark_every_ticks;
    PUBLISH(stream->mark_count, stream->mark_count + 1);

    if (stream->mark_count == MARK_LIMIT)
        flush(stream);
}

/* Callers add the record first and flush afterwards, so that its time is before the flush's. */
HOT_INLINE void *add_record(struct stream *stream, enum record_type type, unsigned detail,
                            size_t bytes) {
    struct record *record = (struct record *)stream->cursor;
    *record = (struct record){type, (uint8_t)detail, (uint16_t)bytes};
    stream->cursor += bytes;
    return record;
}

HOT_INLINE struct timed_record *add_timed(struct stream *stream, enum record_type type,
                                          unsigned detail, uint64_t ticks) {
    struct timed_record *record = add_record(stream, type, detail, sizeof *record);
    record->ticks = ticks;
    return record;
}

HOT_INLINE void flush_if_past(struct stream *stream, const char *end) {
    if (UNLIKELY(stream->cursor > end))
        flush(stream);
}

OUT_OF_LINE static void flush_or_mark(struct stream *stream, const char *end, uint64_t ticks) {
    flush_if_past(stream, end);
    if (ticks > stream->next_mark_ticks)
        add_mark(stream);
}

/* After a record that has a time. */
HOT_INLINE void end_record(struct stream *stream, const char *end, uint64_t ticks) {
    if (UNLIKELY(stream->cursor > end || ticks > stream->next_mark_ticks))
        flush_or_mark(stream, end, ticks);
}

void stream_set_recording(struct stream *stream, bool recording, uint64_t ticks) {
    add_timed(stream, RECORD_SWITCH, recording, ticks);
    commit(stream);
    flush_if_past(stream, stream->hard_end);
}

void stream_enter(struct stream *stream, const char *name, unsigned kind, uint64_t ticks) {
    if (UNLIKELY(stream->call))
        commit(stream);

    struct timed_record *record = add_timed(stream, RECORD_ENTER, kind, ticks);
    record->name = name;
    if (kind == RANKTAP_MPI_CALL)
        stream->call = record;
    else
        commit(stream);

    end_record(stream, stream->hard_end, ticks);
}

/* The function's place in the run that `call` continues, or NULL. */
static struct poll *place_in_run(const struct stream *stream, const struct timed_record *call) {
    struct polls_record *polls = stream->polls;
    if (!polls || call->ticks - polls->end_ticks > stream->poll_gap_ticks)
        return NULL;

    for (struct poll *poll = polls->of; poll < polls->of + POLL_FUNCTIONS; poll++) {
        if (!poll->name || poll->name == call->name)
            return poll;
    }

    return NULL;
}

/* Replaces the call that is ending by a share in a run of polls, which it starts or continues. */
static void fold_poll(struct stream *stream, uint64_t ticks) {
    struct timed_record call = *stream->call;
    struct poll *poll = place_in_run(stream, &call);
    stream->call = NULL;
    stream->cursor = stream->committed;

    if (!poll) {
        commit(stream);
        stream->polls = add_record(stream, RECORD_POLLS, 0, sizeof *stream->polls);
        stream->polls->begin.ticks = call.ticks;
        poll = memset(stream->polls->of, 0, sizeof stream->polls->of);
        stream->committed = stream->cursor;
    }

    *poll = (struct poll){call.name, poll->calls + 1, poll->ticks + ticks - call.ticks};
    stream->polls->end_ticks = ticks;
}

HOT_INLINE void add_leave(struct stream *stream, uint64_t ticks) {
    add_timed(stream, RECORD_LEAVE, 0, ticks);
    commit(stream);
}

/* Ends a call that has told of no operation. */
OUT_OF_LINE static void leave_empty_call(struct stream *stream, uint64_t ticks) {
    if (region_is_poll(stream->call->name))
        fold_poll(stream, ticks);
    else
        add_leave(stream, ticks);
    end_record(stream, stream->soft_end, ticks);
}

void stream_leave(struct stream *stream, uint64_t ticks) {
    if (stream->call) {
        leave_empty_call(stream, ticks);
        return;
    }

    add_leave(stream, ticks);
    end_record(stream, stream->soft_end, ticks);
}

void stream_iteration(struct stream *stream, int64_t number, bool begins) {
    uint64_t ticks = clock_ticks();
    add_timed(stream, RECORD_ITERATION, begins, ticks)->iteration = number;
    commit(stream);
    end_record(stream, stream->soft_end, ticks);
}

void stream_operation(struct stream *stream, const struct tracer_operation *operation) {
    struct operation_record *record = add_record(stream, RECORD_OPERATION, 0, sizeof *record);
    tracer_copy(&record->operation, operation);
    commit(stream);
    flush_if_past(stream, stream->hard_end);
}

void stream_reading(struct stream *stream, const struct tracer_counters *counters,
                    const uint64_t *values) {
    size_t bytes = counters->count * sizeof *values;
    struct reading_record *record = add_record(stream, RECORD_READING, 0, sizeof *record + bytes);
    record->counters = counters;
    memcpy(record->values, values, bytes);
    flush_if_past(stream, stream->hard_end);
}

bool streams_open_lead(struct recording *recording) {
    pthread_mutex_lock(&recording->lock);
    if (!recording->lead)
        recording->lead = make_stream(recording);
    struct stream *lead = recording->lead;
    pthread_mutex_unlock(&recording->lock);

    if (!lead)
        return false;

    pthread_mutex_lock(&lead->lock);
    bool has_room = open_location(lead) && !lead->encoder.location.full;
    pthread_mutex_unlock(&lead->lock);
    return has_room;
}

void streams_end(struct recording *recording, uint64_t ticks, bool discard) {
    pthread_mutex_lock(&recording->lock);
    struct stream *first = recording->ended ? NULL : recording->streams;
    recording->ended = true;
    pthread_mutex_unlock(&recording->lock);

    struct clock_mark ended = clocks_mark(&recording->clocks);
    for (struct stream *stream = first; stream; stream = stream->next) {
        pthread_mutex_lock(&stream->lock);
        if (!discard && open_location(stream))
            write_out(stream, clocks_mark(&recording->clocks));

        encoder_close(&stream->encoder, ticks, ended.ns);
        stream->encoder.location.full = stream->closed = true;

        pthread_mutex_lock(&recording->lock);
        if (!stream->attached)
            free_buffer(stream);

        pthread_mutex_unlock(&recording->lock);
        pthread_mutex_unlock(&stream->lock);
    }
}
