/* A rank that has made no progress for the whole time posts a question. Any rank that has made some
 * takes it down. The others save their journals and answer, and when all have, the asker prints the
 * diagnosis. No clocks are compared, and a healthy job only reads one link now and then. */
#include "modes/hangs/job/timeout.h"

#include "base/clock.h"
#include "base/digits.h"
#include "job/core/job.h"
#include "job/core/job_mode.h"
#include "job/core/runtime.h"
#include "job/core/tracer.h"
#include "job/session/rescue.h"
#include "journal/runs.h"
#include "modes/hangs/crash_records.h"
#include "modes/hangs/job/crash_notes.h"
#include "modes/hangs/job/stalls.h"
#include "modes/hangs/job/timeout_board.h"
#include "modes/hangs/job/timeout_progress.h"
#include "modes/hangs/timeout_option.h"
#include "modes/hangs/verdict.h"
#include "os/ticker.h"
#include "profile/names.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    TIMED_OUT_STATUS = 124, /* As from timeout(1). */
    READS_PER_LIMIT = 20,
    SHORTEST_READ_NS = 50000000,
    LONGEST_LOOK_NS = 250000000,
};

#define LONGEST_READ_NS (15 * NS_PER_SECOND)
#define LEAST_PATIENCE_NS (10 * NS_PER_SECOND)
#define LONGEST_DIAGNOSIS_NS (300 * NS_PER_SECOND)

static struct {
    const struct ranktap_channel *channel;
    char limit_text[32];
    bool aborts;
    uint64_t limit_ns;
    uint64_t look_ns, read_ns; /* Between looks at the rank's progress, and at the board. */
    uint64_t patience_ns;      /* After this, a rank that has not answered is stopped or dead. */
} settings;

/* Only the watcher uses this. Its times count only while it runs, so a job that is suspended and
 * resumed has not stalled. */
static struct {
    uint64_t looked_ns, idle_ns, unread_ns;
    struct notice notice;
    uint64_t notice_age_ns;
    uint64_t asked, answered; /* Questions, or 0. */
    uint32_t answers;         /* The ranks below this have answered ours. */
    bool is_told;             /* This stall has had its diagnosis. */
} watch;

/* The watcher has descriptors of its own, and so no stderr. The speaker prints for it. */
enum stage { STAGE_WATCHING, STAGE_DIAGNOSING, STAGE_TO_PRINT, STAGE_PRINTED };
static uint32_t stage;
static struct text diagnosis;

static bool watch_job(void);
static bool speak(void);
static struct ticker watcher = {.tick = watch_job};
static struct ticker speaker = {.tick = speak, .companion = &watcher};

static void end_process(void) {
    crash_notes_asked_to_stop(STOPPED_BY_TIMEOUT);
    rescue_silently(JOURNAL_TERMINATED);
    syscall(SYS_exit_group, TIMED_OUT_STATUS);
}

static void add_verdicts(void *context, struct run *run) {
    (void)context;
    if (run->profile->run_id == runtime.journal.header->run_id)
        verdicts_add_text(&diagnosis, run->profile);
}

static void add_error(void *context, const char *message) {
    (void)context;
    text_printf(&diagnosis, "%s\n", message);
}

static void diagnose(void) {
    struct guard guard;
    if (!runtime_enter_soon(&guard))
        return;

    struct text output = {0};
    text_add(&output, rescue_folder() ? rescue_folder() : NAME_JOURNALS);
    char *paths[] = {output.bytes};

    if (!output.failed) {
        runs_visit(paths, 1, &(struct run_visitor){.run = add_verdicts, .error = add_error});
        text_printf(&diagnosis, "The journals are saved. For more: ranktap report %.*s\n",
                    (int)(output.length - strlen(NAME_JOURNALS)), output.bytes);
    }

    job_modes_after_view(); /* Closes the files that gave the names. */
    text_free(&output);
    runtime_leave(&guard);
}

static void print_diagnosis(bool is_ready) {
    message_print("no rank has made progress for %s (hangs.timeout)", settings.limit_text);
    for (const char *line = is_ready ? text_string(&diagnosis) : ""; *line;) {
        size_t length = strcspn(line, "\n");
        message_print("%.*s", (int)length, line);
        line += length + (line[length] != '\0');
    }

    message_print("%s", settings.aborts ? "ending the job (hangs.abort)"
                                        : "the job runs on; hangs.abort would end it");
    message_await_reader();
}

/* The diagnosis needs malloc and the loader, whose locks a hung program may hold. */
static bool speak(void) {
    static uint64_t diagnosing_ns;
    uint32_t now = ACQUIRE(stage);
    diagnosing_ns = now == STAGE_DIAGNOSING ? diagnosing_ns + speaker.period_ns : 0;

    if (now == STAGE_TO_PRINT) {
        print_diagnosis(true);
        PUBLISH(stage, STAGE_PRINTED);
    } else if (settings.aborts && diagnosing_ns > LONGEST_DIAGNOSIS_NS) {
        print_diagnosis(false);
        end_process();
    }

    return true;
}

/* One rank copies the journals of its whole node, which serves the others for a while. */
static void answer(uint64_t question) {
    uint64_t copied_ns = ACQUIRE(runtime.journal.header->rescue_ns);
    if (clock_wall_ns() - copied_ns > watch.notice_age_ns + settings.look_ns)
        rescue_silently(JOURNAL_RUNNING);
    progress_skip_traffic();

    if (board_answer(question))
        watch.answered = question;
}

static void ask(void) {
    watch.asked = clock_wall_ns() * HASH_MULTIPLIER + runtime.rank;
    watch.answers = 0;
    board_post((struct notice){NOTICE_QUESTION, watch.asked});
}

static void object(void) {
    board_post((struct notice){NOTICE_BUSY, watch.notice.question});
    board_remove_answer(runtime.rank);
    watch.answered = 0;
}

static bool all_have_stalled(void) {
    while (watch.answers < runtime.size && board_has_answer(watch.answers, watch.asked))
        watch.answers++;
    if (watch.answers < runtime.size && watch.notice_age_ns < settings.patience_ns)
        return false;

    struct notice latest = board_read();
    return latest.kind == NOTICE_QUESTION && latest.question == watch.asked;
}

/* Another thread puts the stall in the journal. With a short limit it may not have done so yet, and
 * the diagnosis would find nothing. */
static bool journal_is_behind(void) {
    return stalls_are_watched() && SHARED_LOAD(runtime.in_run) &&
           stalls_still_ns() < settings.limit_ns / 2 &&
           watch.notice_age_ns < settings.patience_ns / 2;
}

/* Waiting before the answer lets a busy rank object first, so most questions cost one link. */
static void consider_question(void) {
    uint64_t question = watch.notice.question;
    if (watch.idle_ns < settings.limit_ns / 2) {
        object();
        return;
    }

    if (watch.idle_ns < settings.limit_ns)
        return;

    if (watch.answered != question && watch.notice_age_ns >= settings.read_ns &&
        !journal_is_behind())
        answer(question);
    if (watch.asked != question || watch.answered != question || !all_have_stalled())
        return;

    PUBLISH(stage, STAGE_DIAGNOSING);
    text_truncate(&diagnosis, 0);
    if (watch.answers < runtime.size)
        text_printf(&diagnosis, "Rank %u does not answer, so it is stopped or dead.\n",
                    watch.answers);

    diagnose();
    progress_skip_traffic();
    PUBLISH(stage, STAGE_TO_PRINT);
}

/* The leader goes first, so that the ranks do not all ask at once. A rank in MPI_Finalize leaves it
 * to the others: if all are there, the job is writing its output. */
static bool may_ask(void) {
    uint64_t delay_ns = runtime_is_leader() ? 0 : 2 * settings.read_ns;
    if (watch.idle_ns < settings.limit_ns + delay_ns || watch.is_told ||
        !SHARED_LOAD(runtime.in_run))
        return false;

    if (watch.notice.kind == NOTICE_QUESTION) /* Its asker may have died. */
        return watch.notice_age_ns > 2 * settings.patience_ns + LONGEST_DIAGNOSIS_NS;
    return watch.notice.kind != NOTICE_BUSY ||
           watch.notice_age_ns >= settings.limit_ns / 4 + delay_ns;
}

static void read_board(void) {
    struct notice notice = board_read();
    if (notice.kind != watch.notice.kind || notice.question != watch.notice.question) {
        watch.notice = notice;
        watch.notice_age_ns = 0;
        watch.is_told = notice.kind == NOTICE_TOLD && notice.question == watch.answered;
    }

    /* The stalls in the journal are measured apart from ours, and may be a look or two behind. */
    bool is_due = notice.kind != NOTICE_NONE && notice.kind != NOTICE_BUSY &&
                  watch.idle_ns >= settings.limit_ns;
    stalls_note_timeout(is_due ? settings.limit_ns / 4 : 0);

    if (notice.kind == NOTICE_END)
        end_process();
    if (notice.kind == NOTICE_QUESTION)
        consider_question();
    if (ACQUIRE(stage) == STAGE_WATCHING && may_ask())
        ask();
}

static void announce_outcome(void) {
    board_post((struct notice){settings.aborts ? NOTICE_END : NOTICE_TOLD, watch.asked});
    for (uint32_t rank = 0; rank < runtime.size; rank++)
        board_remove_answer(rank);

    if (settings.aborts)
        end_process();
    PUBLISH(stage, STAGE_WATCHING);
}

static bool watch_job(void) {
    uint64_t now_ns = clock_monotonic_ns(), passed_ns = now_ns - watch.looked_ns;
    watch.looked_ns = now_ns;
    if (passed_ns > 2 * settings.look_ns)
        passed_ns = 2 * settings.look_ns;

    watch.idle_ns += passed_ns;
    watch.unread_ns += passed_ns;
    watch.notice_age_ns += passed_ns;

    bool moved = progress_was_made(passed_ns);
    if (moved) {
        watch.idle_ns = 0;
        watch.is_told = false;
    }

    if (ACQUIRE(stage) == STAGE_PRINTED)
        announce_outcome();

    /* An answer that is no longer true is taken back at once. */
    bool has_news = moved && watch.notice.kind == NOTICE_QUESTION;
    if (ACQUIRE(stage) == STAGE_WATCHING && (has_news || watch.unread_ns >= settings.read_ns)) {
        watch.unread_ns = 0;
        read_board();
    }

    return true;
}

static uint64_t within(uint64_t least, uint64_t value, uint64_t most) {
    if (value < least)
        return least;
    return value < most ? value : most;
}

static void start(const struct ranktap_channel *channel) {
    const char *limit = spec_value(channel->spec, "hangs.timeout");
    snprintf(settings.limit_text, sizeof settings.limit_text, "%s%s", limit,
             is_digit(limit[strlen(limit) - 1]) ? "s" : "");

    settings.channel = channel;
    settings.aborts = spec_enabled(channel->spec, "hangs.abort");
    settings.limit_ns = timeout_option_ns(limit);
    settings.read_ns =
        within(SHORTEST_READ_NS, settings.limit_ns / READS_PER_LIMIT, LONGEST_READ_NS);
    settings.look_ns = within(0, settings.read_ns, LONGEST_LOOK_NS);
    settings.patience_ns = within(LEAST_PATIENCE_NS, settings.limit_ns, UINT64_MAX);

    /* The ranks' reads are spread over the period. */
    watch.unread_ns = settings.read_ns / runtime.size * runtime.rank;
    watch.looked_ns = clock_monotonic_ns();
    ticker_start(&speaker, settings.look_ns, settings.look_ns);
}

static bool all_say(bool mine) {
    return runtime.size > 1 ? job_ops.participants()->all(mine) : mine;
}

/* Silence can count as a stall only if every rank is able to object. Collective. */
static bool all_share_board(void) {
    const char *folder = rescue_folder();
    bool works = folder && stalls_are_watched() &&
                 board_open(folder, runtime.journal.header->run_id, runtime.rank);
    pthread_mutex_unlock(&runtime.lock);

    if (works && runtime_is_leader())
        works = board_post((struct notice){.kind = NOTICE_BUSY});
    works = all_say(works) && all_say(board_read().kind == NOTICE_BUSY);

    if (folder && runtime_is_leader())
        board_remove_notice();
    pthread_mutex_lock(&runtime.lock);
    return works;
}

void timeout_open(const struct ranktap_channel *channel) {
    if (spec_value(channel->spec, "hangs.timeout") && !channel->automatic)
        warn_for_job(channel, "hangs.timeout is off: it works only in the environment's config");
}

void timeout_ranks_known(bool all_met) {
    const struct ranktap_channel *channel = NULL;
    for (uint32_t i = 0; i < runtime.channels.count && !channel; i++) {
        const struct ranktap_channel *each = runtime.channels.items[i];
        if (each->automatic && spec_value(each->spec, "hangs.timeout"))
            channel = each;
    }

    if (!channel || settings.channel)
        return;

    if (!all_met && runtime.size > 1)
        warn_for_job(channel, "hangs.timeout is off: some ranks may run without ranktap, and "
                              "their progress would not be seen");
    else if (!all_share_board())
        warn_for_job(channel, "hangs.timeout is off: it needs journals, and an output in a folder "
                              "that all hosts share and can write to");
    else
        start(channel);
}

void timeout_channel_ended(const struct ranktap_channel *channel) {
    if (channel != settings.channel)
        return;

    ticker_stop(&speaker);
    settings.channel = NULL;
    if (watch.answered)
        board_remove_answer(runtime.rank);
    if (watch.answered || watch.asked || watch.notice.kind != NOTICE_NONE)
        board_remove_notice();
}
