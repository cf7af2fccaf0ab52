#include "runtime/runtime.h"

#include "base/clock.h"
#include "base/launcher.h"
#include "profile/packed.h"
#include "runtime/channel.h"
#include "runtime/sampler.h"
#include "runtime/thread.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_SECONDS = 3 };

struct runtime runtime = {.lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .size = 1};
uint32_t runtime_epoch = EPOCH_UNCONFIGURED;

static ARRAY(char *) untold;
static struct map mentioned;
static bool turned_away;

/* Starting a config calls the loader under our lock. A thread that is in the loader now may want
 * that lock from a constructor, so it is let finish first. */
static void prepare_to_lock(struct guard *guard) {
    const char *variable;
    Dl_info unused;
    guard_enter(guard);
    if (SHARED_LOAD(runtime_epoch) == EPOCH_UNCONFIGURED && spec_from_environment(&variable))
        dladdr(&runtime, &unused);
}

bool runtime_enter(struct guard *guard) {
    if (runtime.forked)
        return false;
    prepare_to_lock(guard);
    pthread_mutex_lock(&runtime.lock);
    return true;
}

bool runtime_enter_soon(struct guard *guard) {
    struct timespec deadline = {0};
    if (runtime.forked)
        return false;
    prepare_to_lock(guard);
    timespec_get(&deadline, TIME_UTC);
    deadline.tv_sec += SHARED_LOAD(turned_away) ? 0 : PATIENCE_SECONDS;
    if (pthread_mutex_timedlock(&runtime.lock, &deadline) == 0)
        return true;
    SHARED_STORE(turned_away, true);
    guard_leave(guard);
    return false;
}

void runtime_leave(const struct guard *guard) {
    if (runtime.has_journal && __atomic_exchange_n(&turned_away, false, __ATOMIC_RELAXED))
        runtime_warn(NULL, "one thread took seconds to start or write a config, so calls that "
                           "others made meanwhile may be missing");
    pthread_mutex_unlock(&runtime.lock);
    guard_leave(guard);
}

void runtime_changed(void) {
    static uint32_t latest = EPOCH_UNCONFIGURED;
    if (!runtime.has_journal)
        return;
    latest = latest + 1 == THREAD_NEVER_FAST ? EPOCH_UNCONFIGURED + 1 : latest + 1;
    runtime.changed_ticks = clock_ticks();
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        struct ranktap_channel *channel = runtime.channels.items[i];
        if (channel_is_recording(channel))
            channel->record->stopped_ticks = 0;
        else if (!channel->record->stopped_ticks)
            channel->record->stopped_ticks = runtime.changed_ticks;
    }
    SHARED_STORE(runtime_epoch, latest);
    thread_current();
    sampler_update();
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

void runtime_tell(const struct ranktap_channel *channel, const char *text) {
    runtime_note(channel, "warning", "0", "0", text, NULL);
    char **slot = runtime_first_mention(text) ? ARRAY_ADD(untold) : NULL;
    if (slot)
        *slot = strdup(text);
}

void runtime_warn(const struct ranktap_channel *channel, const char *text) {
    runtime_note(channel, "problem", text, NULL);
}

bool runtime_has_untold(void) { return untold.count > 0; }

bool runtime_announce(bool speak) {
    bool any = untold.count > 0;
    for (uint32_t i = 0; i < untold.count; i++) {
        if (speak && untold.items[i])
            message_print("%s", untold.items[i]);
        free(untold.items[i]);
    }
    untold.count = 0;
    return any;
}

void runtime_launcher_rank(uint32_t *rank, uint32_t *size) {
    launcher_rank(rank, size, PROFILE_RANK_LIMIT);
}
