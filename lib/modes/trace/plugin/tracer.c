/* The plug-in's entry points: the life of a recording. */
#include "modes/trace/plugin/folder.h"
#include "modes/trace/plugin/newest.h"
#include "modes/trace/plugin/stream.h"
#include "modes/trace/plugin/tracks.h"
#include "modes/trace/plugin/unify.h"
#include "os/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static struct recording *open_recording(const struct tracer_settings *settings) {
    struct recording *recording = malloc(sizeof *recording);
    if (!recording)
        return NULL;

    *recording = (struct recording){.settings = *settings, .lock = PTHREAD_MUTEX_INITIALIZER};
    clocks_open(&recording->clocks);

    for (uint64_t key = TRACER_WORLD_KEY; key <= TRACER_SELF_KEY; key++)
        definitions_add(&recording->definitions, DEFINED_COMMUNICATOR, key, NULL, 0);

    if (recording->definitions.of[DEFINED_COMMUNICATOR].count == 2 &&
        (recording->tracks = tracks_open(recording)))
        return recording;

    definitions_free(&recording->definitions);
    free(recording);
    return NULL;
}

static void place(struct recording *recording, const char *folder, uint32_t rank, uint32_t size) {
    pthread_mutex_lock(&recording->lock);
    if (!recording->taken) {
        text_truncate(&recording->asked, 0);
        text_add(&recording->asked, folder);
    }

    /* Files written before a late MPI_Init are valid only if the rank was guessed right. */
    if (recording->taken && rank != recording->rank && recording->folder.length) {
        error_format(&recording->trouble, "its first events were written before MPI_Init gave the "
                                          "rank; raise trace.buffer");
        folder_give_up(recording);
    }

    recording->rank = rank;
    recording->size = size;
    pthread_mutex_unlock(&recording->lock);
}

static void close_recording(struct recording *recording) {
    if (!recording->finished) {
        streams_end(recording, 0, true);
        tracks_end(recording->tracks, true);

        pthread_mutex_lock(&recording->lock);
        if (recording->rank == 0)
            newest_forget_owner(recording);
        folder_give_up(recording);
        pthread_mutex_unlock(&recording->lock);
    }

    recording->finished = true;
    definitions_free(&recording->definitions);

    /* It is never freed, since threads may hold its streams. The list is for leak checkers. */
    static struct recording *volatile last_closed;
    recording->closed_before = last_closed;
    last_closed = recording;
}

/* Among several ranks, rank 0 chooses for all. Returns whether every rank can write. */
static bool take_folder(struct recording *recording,
                        const struct tracer_participants *participants) {
    pthread_mutex_lock(&recording->lock);
    if (!participants)
        folder_take_alone(recording);
    else if (recording->rank == 0 && !recording->taken)
        folder_take(recording, ANY_NUMBER, !recording->meets_late);

    int number = recording->folder_number;
    pthread_mutex_unlock(&recording->lock);

    if (participants)
        participants->broadcast(&number, sizeof number);

    pthread_mutex_lock(&recording->lock);
    if (!recording->taken && number >= 0)
        folder_take(recording, number, false);

    bool taken = recording->folder.length && recording->folder_number == number;
    pthread_mutex_unlock(&recording->lock);
    return taken;
}

/* Among several, a rank that did not fail itself says nothing, unless it is rank 0. */
static void explain_absence(struct recording *recording, bool in_participants,
                            struct error *warning) {
    const char *reason = SHARED_LOAD(recording->cut_short);
    const char *folder = text_string(&recording->asked);

    if (recording->trouble.text[0])
        error_format(warning, "there is no trace: %s", recording->trouble.text);
    else if (reason)
        error_format(warning, "there is no trace: %s cannot be written, since %s", folder, reason);
    else if (!in_participants || recording->rank == 0)
        error_format(warning, "there is no trace: %s cannot be written on some rank", folder);
}

/* How long the main thread has been ready to run but without a CPU; 0 if that is not known. */
static uint64_t read_queued_ns(void) {
    uint64_t ran_ns, queued_ns;
    return proc_main_schedule(&ran_ns, &queued_ns) ? queued_ns : 0;
}

static bool begin(struct recording *recording, const struct tracer_participants *participants,
                  struct error *warning) {
    bool ready = take_folder(recording, participants) && streams_open_lead(recording);
    if (!(participants ? participants->all(ready) : ready)) {
        explain_absence(recording, participants, warning);

        /* Rank 0 made the folder, so it removes its files after all the others have. */
        if (participants && recording->rank == 0)
            participants->all(true);
        close_recording(recording);
        if (participants && recording->rank != 0)
            participants->all(true);
        return false;
    }

    recording->begun = true;
    if (recording->rank == 0)
        newest_mark_owner(recording);

    clocks_begin(&recording->clocks, participants, recording->rank, recording->size);
    recording->queued_before_ns = read_queued_ns();
    return true;
}

static void describe_rank(struct recording *recording, uint64_t sample_ns, uint64_t queued_ns) {
    struct defined_rank rank = {.clock = recording->clocks.own, .sample_ns = sample_ns};
    const char *reason = SHARED_LOAD(recording->cut_short);
    if (recording->begun && queued_ns > recording->queued_before_ns)
        rank.queued_ns = queued_ns - recording->queued_before_ns;

    rank.region_count = recording->definitions.of[DEFINED_REGION].count;
    rank.context_count = recording->definitions.of[DEFINED_CONTEXT].count;

    gethostname(rank.host, sizeof rank.host - 1);
    snprintf(rank.cut_short, sizeof rank.cut_short, "%s", reason ? reason : "");
    definitions_add(&recording->definitions, DEFINED_RANK, recording->rank, &rank, sizeof rank);
}

/* Tells the user if there is no trace, or if it is incomplete. */
static void explain_outcome(struct recording *recording, bool in_participants,
                            struct error *warning) {
    const char *reason = SHARED_LOAD(recording->cut_short);
    if (!recording->finished)
        explain_absence(recording, in_participants, warning);
    else if (reason)
        error_format(warning, "the trace in %s ends early, because %s", recording->folder.bytes,
                     reason);
    else if (recording->missing)
        error_format(warning, "the trace lacks %s", recording->missing);
}

static const char *finish(struct recording *recording,
                          const struct tracer_participants *participants, uint64_t ticks,
                          struct error *warning) {
    uint64_t queued_ns = read_queued_ns();

    if (participants ? !participants->all(recording->begun) : !recording->begun) {
        recording->meets_late = true;
        take_folder(recording, participants);
    }

    clocks_finish(&recording->clocks, participants, recording->rank, recording->size);
    streams_open_lead(recording);
    streams_end(recording, ticks, false);

    uint64_t sample_ns = tracks_end(recording->tracks, false);
    describe_rank(recording, sample_ns, queued_ns);

    if (participants)
        recording->finished = unify_together(recording, participants);
    else
        recording->finished = recording->folder.length && unify_apart(recording);
    recording->wrote_apart = !participants && recording->size > 1;

    if (recording->rank == 0)
        newest_forget_owner(recording);
    if (recording->rank == 0 && recording->finished && !recording->wrote_apart)
        newest_take_name(recording);

    explain_outcome(recording, participants, warning);
    return recording->finished ? recording->folder.bytes : NULL;
}

static uint64_t held_bytes(struct recording *recording) {
    /* The default buffer of one thread, OTF2's code and chunks, and a batch of names. */
    enum { FIXED_BYTES = 20 << 20 };

    pthread_mutex_lock(&recording->lock);
    uint64_t bytes = recording->definitions.held_bytes;
    pthread_mutex_unlock(&recording->lock);
    return bytes + FIXED_BYTES;
}

static void conclude(struct recording *recording) {
    if (recording->wrote_apart)
        newest_take_name_if_last(recording);
}

EXPORT const struct tracer ranktap_tracer = {.version = RANKTAP_VERSION,
                                             .open = open_recording,
                                             .place = place,
                                             .begin = begin,
                                             .lead = stream_lead,
                                             .finish = finish,
                                             .conclude = conclude,
                                             .held_bytes = held_bytes,
                                             .close = close_recording,
                                             .abandon = newest_mark_dead,
                                             .attach = stream_attach,
                                             .detach = stream_detach,
                                             .iteration = stream_iteration,
                                             .events = {.set_recording = stream_set_recording,
                                                        .enter = stream_enter,
                                                        .leave = stream_leave,
                                                        .operation = stream_operation,
                                                        .reading = stream_reading},
                                             .take_device_work = tracks_take_device_work,
                                             .take_sample = tracks_take_sample,
                                             .name_stacks = tracks_name_stacks};
