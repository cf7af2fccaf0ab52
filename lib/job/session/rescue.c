#include "job/session/rescue.h"

#include "base/clock.h"
#include "base/file.h"
#include "cali/cali.h"
#include "job/core/ending.h"
#include "job/core/job_mode.h"
#include "job/core/runtime.h"
#include "job/process/fatal_signals.h"
#include "job/session/metadata.h"
#include "journal/journal_copies.h"
#include "journal/sweep.h"
#include "os/signal_kinds.h"
#include "os/spare_descriptors.h"
#include "os/ticker.h"
#include "profile/names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FOLDER_LIMIT = 4, BEATS_PER_FILE_DATE = 2400 }; /* Ten minutes. */
enum { LONG_PAUSE_NS = 700000000 };                    /* Nearly three beats. */

/* Where the journals are copied if the run dies. The buffers are fixed, because a signal handler
 * reads them. */
static char folders[FOLDER_LIMIT][PATH_MAX];
static size_t folder_count;
static pid_t owner_pid;

static uint64_t *awake_wall_ns, marked_ns;

void rescue_note_waking_in(uint64_t *wall_ns) { PUBLISH(awake_wall_ns, wall_ns); }

static void mark_alive(void) {
    uint64_t now_ns = clock_monotonic_ns(), *awake = ACQUIRE(awake_wall_ns);
    uint64_t before_ns = __atomic_exchange_n(&marked_ns, now_ns, __ATOMIC_RELAXED);
    if (awake && before_ns && now_ns > before_ns + LONG_PAUSE_NS)
        SHARED_STORE(*awake, clock_wall_ns());

    journal_touch(&runtime.journal);
}

static void explain_missing_output(void) {
    const char *cause = SHARED_LOAD(runtime.journal.header->state) == JOURNAL_EXITED
                            ? "the program ended without MPI_Finalize"
                            : "the program called MPI_Abort";

    for (size_t i = 0; i < ACQUIRE(folder_count); i++)
        message_print("%s, so %.*s is not written; 'ranktap report' and 'ranktap recover' take "
                      "that name all the same",
                      cause, (int)(strlen(folders[i]) - strlen(NAME_JOURNALS)), folders[i]);

    message_await_reader();
}

static void copy_journals(void *speak) {
    const char *names[FOLDER_LIMIT];
    size_t count = runtime.saves_journal ? ACQUIRE(folder_count) : 0;
    for (size_t i = 0; i < count; i++)
        names[i] = folders[i];

    journal_rescue(&runtime.journal, names, count, *(void (**)(void))speak);
}

static void rescue(enum journal_state ending, void (*speak)(void)) {
    if (!runtime.has_journal || getpid() != owner_pid)
        return;

    mark_alive();

    uint32_t running = JOURNAL_RUNNING;
    bool was_running = __atomic_compare_exchange_n(&runtime.journal.header->state, &running, ending,
                                                   false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    if (!was_running && ending == JOURNAL_EXITED)
        return; /* MPI_Abort calls exit, and has done the rest already. */

    if (ending != JOURNAL_RUNNING)
        job_modes_dying();
    spare_descriptors_call(copy_journals, (void *)&speak);
}

void rescue_now(enum journal_state ending) {
    bool explains = ending == JOURNAL_ABORTED || ending == JOURNAL_EXITED;
    rescue(ending, explains ? explain_missing_output : NULL);
}

void rescue_silently(enum journal_state ending) { rescue(ending, NULL); }

const char *rescue_folder(void) {
    return runtime.saves_journal && ACQUIRE(folder_count) ? folders[0] : NULL;
}

/* A crash leaves the state at JOURNAL_RUNNING, so the rank is reported as killed. */
static void on_fatal_signal(const struct signal_frame *frame) {
    ending_by_signal(frame);
    job_modes_dying();
    rescue_now(signal_is_fault(frame->number) ? JOURNAL_RUNNING : JOURNAL_TERMINATED);
}

void rescue_forget(void) { fatal_signals_catch(NULL); }

bool rescue_expand(struct text *path, const struct ranktap_channel *channel,
                   const struct text *pattern) {
    struct profile *known = strchr(text_string(pattern), '%') ? profile_new() : NULL;
    bool whole = true;

    if (known) {
        metadata_complete(known, channel);
        whole = name_expand(path, text_string(pattern), known, PROFILE_NONE, true);
    } else {
        text_add(path, text_string(pattern));
    }

    profile_free(known);
    return whole;
}

void rescue_prepare(void) {
    size_t count = 0;
    if (!runtime.has_journal)
        return;

    owner_pid = getpid();
    for (uint32_t i = 0; i < runtime.channels.count && count < FOLDER_LIMIT; i++) {
        const struct ranktap_channel *channel = runtime.channels.items[i];
        struct text path = {0};
        rescue_expand(&path, channel, &channel->recovery);

        if (!channel->record->done && journal_has_place_beside(text_string(&path)) &&
            path.length + sizeof NAME_JOURNALS <= PATH_MAX) {
            if (!count)
                runtime.journal.header->output_key = hash_string(0, path.bytes);
            snprintf(folders[count++], PATH_MAX, "%s" NAME_JOURNALS, path.bytes);
        }

        text_free(&path);
    }

    PUBLISH(folder_count, count);
    fatal_signals_catch(count && runtime.saves_journal ? on_fatal_signal : NULL);
}

static bool beat(void);
static struct ticker heartbeat = {.tick = beat};

static bool beat(void) {
    static unsigned beats;
    mark_alive();
    heartbeat.period_ns = ticker_until_beat();

    /* Writes through a mapping leave the file's date alone, and old journals are swept by it. */
    if (++beats % BEATS_PER_FILE_DATE == 0)
        utimensat(AT_FDCWD, runtime.journal.path, NULL, 0);

    return true;
}

void rescue_start_heartbeat(void) {
    if (runtime.has_journal && runtime.journal.path[0]) {
        mark_alive();
        ticker_start(&heartbeat, TICKER_BEAT_NS, 0);
    }
}

void rescue_stop_heartbeat(void) { ticker_stop(&heartbeat); }

static void add_journal_folder(struct text *folder) {
    const char *path = runtime.journal.path;
    text_add_bytes(folder, path, (size_t)(basename(path) - path));
}

/* The marker is an incomplete profile that holds only the run's metadata. */
static bool encode_marker(struct text *content, const struct ranktap_channel *channel) {
    const struct journal_header *header = runtime.journal.header;
    struct profile *profile = profile_new();
    if (!profile)
        return false;

    profile->complete = false;
    profile->size = runtime.size;
    profile->run_id = header->run_id;
    profile->started_ns = header->start_wall_ns;
    profile->ended_ns = clock_wall_ns();
    metadata_complete(profile, channel);

    struct text folder = {0};
    add_journal_folder(&folder);
    if (folder.length)
        profile_set_text(profile, "ranktap.journal.dir", folder.bytes);
    text_free(&folder);

    if (channel->spec->output_turn) {
        struct text turn = {0};
        text_add_u64(&turn, channel->spec->output_turn);
        profile_set_text(profile, NAME_TURN, text_string(&turn));
        text_free(&turn);
    }

    cali_write(profile, content);
    profile_free(profile);
    return true;
}

static void write_marker(struct ranktap_channel *channel, const char *output) {
    struct text content = {0};
    if (!encode_marker(&content, channel))
        return;

    rescue_remove_marker(channel);

    /* A run that died, or one that overlaps this one, may already have a marker of this name. */
    text_printf(&channel->marker, "%s" NAME_JOURNALS "/" NAME_STARTED, output);
    if (access(text_string(&channel->marker), F_OK) == 0)
        text_printf(&channel->marker, "-%" PRIu64, clock_wall_ns());

    struct error ignored; /* check_output has already warned if nothing can be written there. */
    if (!file_replace(text_string(&channel->marker), &content, &ignored))
        rescue_remove_marker(channel);

    text_free(&content);
}

static void check_output(const struct ranktap_channel *channel) {
    struct text path = {0};
    struct error error;

    /* If some %name% has no value yet, only the folders before it can be checked. */
    if (!rescue_expand(&path, channel, &channel->output) && path.bytes) {
        text_truncate(&path, strcspn(path.bytes, "%"));
        text_add(&path, "_");
    }

    if (*text_string(&path) == '/' && !file_check_writable(path.bytes, &error)) {
        error_format(&error, "cannot write %s: %s. The job runs on%s", path.bytes, error.text,
                     channel->recovery.length && runtime.journal.path[0]
                         ? ", and will say at its end how to recover the profile"
                         : "");
        warn_for_job(channel, error.text);
    }

    text_free(&path);
}

void rescue_mark_start(struct ranktap_channel *channel) {
    struct text output = {0}, folder = {0};
    bool known = rescue_expand(&output, channel, &channel->recovery);
    bool is_profile_file = channel_writes_profile(channel) && *text_string(&channel->output) == '/';

    if (runtime_is_leader() && channel->spec->config->output != OUTPUT_FOLDER) {
        check_output(channel);
        if (known && is_profile_file && journal_has_place_beside(text_string(&output)))
            write_marker(channel, output.bytes);
    }

    add_journal_folder(&folder);
    if (folder.length)
        sweep_journals(folder.bytes, known && output.length ? hash_string(0, output.bytes) : 0);

    text_free(&output);
    text_free(&folder);
}

void rescue_remove_marker(struct ranktap_channel *channel) {
    if (!channel->marker.length)
        return;

    unlink(channel->marker.bytes);

    text_truncate(&channel->marker,
                  (size_t)(basename(channel->marker.bytes) - channel->marker.bytes));
    rmdir(channel->marker.bytes);

    text_truncate(&channel->marker, 0);
}

void rescue_remove_copies(const struct ranktap_channel *channel, bool all_ranks) {
    struct text folder = {0};
    rescue_expand(&folder, channel, &channel->recovery);
    text_add(&folder, NAME_JOURNALS);

    if (channel->recovery.length)
        journal_remove_copies(text_string(&folder), runtime.journal.header, all_ranks);
    text_free(&folder);
}

void rescue_clean_up(struct ranktap_channel *channel) {
    rescue_remove_marker(channel);
    if (runtime.journals_copied && !channel->automatic)
        rescue_remove_copies(channel, true);
}
