#include "job/core/runtime.h"

#include "base/clock.h"
#include "base/secrets.h"
#include "os/launcher.h"
#include "os/loader_lock.h"
#include "profile/packed.h"

#include <stdlib.h>
#include <string.h>

enum { WAIT_LIMIT_MS = 3000 };

struct runtime runtime = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .size = 1};
uint32_t runtime_epoch = EPOCH_UNCONFIGURED;

static ARRAY(char *) unprinted;
static struct map mentioned;
static bool timed_out, skipped_in_handler;

/* After one time-out, the lock is probably still held, so later callers do not wait. */
static unsigned wait_limit_ms(void) { return SHARED_LOAD(timed_out) ? 0 : WAIT_LIMIT_MS; }

/* Whoever enters next will start the environment's config, and load its plug-ins. */
static bool config_is_waiting(void) {
    const char *variable;
    return SHARED_LOAD(runtime_epoch) == EPOCH_UNCONFIGURED && spec_from_environment(&variable);
}

static bool enter(struct guard *guard, bool loads) {
    if (runtime.forked)
        return false;

    guard_enter(guard);
    if (loads || config_is_waiting())
        guard->holds_loader = loader_lock_take(WAIT_LIMIT_MS);
    pthread_mutex_lock(&runtime.lock);
    return true;
}

bool runtime_enter(struct guard *guard) { return enter(guard, false); }

bool runtime_enter_to_load(struct guard *guard) { return enter(guard, true); }

static void leave_guard(const struct guard *guard) {
    if (guard->holds_loader)
        loader_lock_release();
    guard_leave(guard);
}

bool runtime_enter_soon(struct guard *guard) {
    if (runtime.forked)
        return false;

    guard_enter(guard);
    bool loads = config_is_waiting();
    guard->holds_loader = loads && loader_lock_take(wait_limit_ms());
    struct timespec deadline = clock_wall_deadline(wait_limit_ms());
    if (guard->holds_loader == loads && pthread_mutex_timedlock(&runtime.lock, &deadline) == 0)
        return true;

    SHARED_STORE(timed_out, true);
    leave_guard(guard);
    return false;
}

bool runtime_config_is_blocked(unsigned wait_ms) {
    if (runtime.forked || !config_is_waiting())
        return false;
    if (loader_lock_take(wait_ms)) {
        loader_lock_release();
        return false;
    }

    /* If ours is taken too, the other thread is starting the config. */
    if (pthread_mutex_trylock(&runtime.lock) != 0)
        return false;
    pthread_mutex_unlock(&runtime.lock);
    return config_is_waiting();
}

void runtime_skipped_while_waiting(void) { SHARED_STORE(timed_out, true); }

void runtime_skipped_in_handler(void) { SHARED_STORE(skipped_in_handler, true); }

void runtime_warn_of_skipped(void) {
    static bool warned;
    if (!runtime.has_journal)
        return;

    if (__atomic_exchange_n(&timed_out, false, __ATOMIC_RELAXED))
        warn_for_rank(NULL, "one thread took seconds to load a library, or to start or write a "
                            "config, so calls that others made meanwhile may be missing");
    if (SHARED_LOAD(skipped_in_handler) && !warned) {
        warn_for_rank(NULL, "some regions in signal handlers are missing: the signal interrupted "
                            "ranktap, or a thread that had not recorded yet");
        warned = true;
    }
}

void runtime_leave(const struct guard *guard) {
    runtime_warn_of_skipped();
    pthread_mutex_unlock(&runtime.lock);
    leave_guard(guard);
}

void runtime_add_note(const struct ranktap_channel *channel, struct text *rows) {
    if (runtime.has_journal && !rows->failed)
        journal_add_note(&runtime.journal, channel ? channel->record : NULL, text_string(rows));
    text_free(rows);
}

void runtime_note(const struct ranktap_channel *channel, const char *keyword, ...) {
    struct text row = {0};
    va_list fields;
    packed_row(&row, keyword);
    va_start(fields, keyword);

    for (const char *field; (field = va_arg(fields, const char *));)
        packed_string(&row, field);

    va_end(fields);
    runtime_add_note(channel, &row);
}

bool runtime_first_mention(const char *text) {
    struct text clean = {0};
    text_add_clean(&clean, text); /* As a profile would hold it. */
    uint64_t key = hash_string(0, text_string(&clean));
    text_free(&clean);
    return map_find(&mentioned, key) == MAP_NONE && map_add(&mentioned, key, 0);
}

/* A message may quote the config, or a file that it names. */
void warn_for_job(const struct ranktap_channel *channel, const char *text) {
    struct text masked = {0};
    secrets_add_masked(&masked, text);
    runtime_note(channel, "warning", "0", "0", text_string(&masked), NULL);

    char **slot = runtime_first_mention(text_string(&masked)) ? ARRAY_ADD(unprinted) : NULL;
    if (slot)
        *slot = strdup(text_string(&masked));
    text_free(&masked);
}

void warn_of_unserved(const struct ranktap_channel *channel, const char *option, const char *text) {
    if (spec_is_set(channel->spec, option) || !spec_enabled(channel->spec, "diagnose")) {
        warn_for_job(channel, text);
        return;
    }

    struct text name = {0};
    text_printf(&name, FACT_LEFT_OUT_PREFIX "%s", option);
    runtime_note(channel, "fact", text_string(&name), text, NULL);
    text_free(&name);
}

void warn_for_rank(const struct ranktap_channel *channel, const char *text) {
    runtime_note(channel, "problem", text, NULL);
}

bool runtime_has_unprinted(void) { return unprinted.count > 0; }

bool runtime_print_warnings(bool speak) {
    bool any = unprinted.count > 0;
    for (uint32_t i = 0; i < unprinted.count; i++) {
        if (speak && unprinted.items[i])
            message_print("%s", unprinted.items[i]);
        free(unprinted.items[i]);
    }

    unprinted.count = 0;
    return any;
}

static struct {
    uint32_t rank, size;
    bool knows_size;
} launched;

static void ask_launcher(void) {
    launched.knows_size = launcher_rank(&launched.rank, &launched.size, PROFILE_RANK_LIMIT);
}

/* Only the first answer counts: an Open MPI that runs alone sets such variables for itself. */
bool runtime_launcher_rank(uint32_t *rank, uint32_t *size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, ask_launcher);

    *rank = launched.rank;
    *size = launched.size;
    return launched.knows_size;
}

void runtime_say_now(const char *text) {
    uint32_t rank = runtime.rank, size;
    if (runtime.phase == JOB_NONE)
        runtime_launcher_rank(&rank, &size);
    if (rank == 0 && runtime_first_mention(text))
        message_print("%s", text);
}
