/* The calls that need Caliper's own engine. They link, do nothing, and leave a warning. */
#include "job/api/api.h"

#include "base/text.h"
#include "job/session/lifecycle_config.h"

#include <caliper/cali.h>
#include <caliper/cali_datatracker.h>
#include <stdlib.h>

/* Every argument here is ignored. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

enum { UNSERVED_LIMIT = 64 };

static char *unserved[UNSERVED_LIMIT];
static uint32_t unserved_count, noted_count;

void api_note_unserved(void) {
    for (; runtime.has_journal && noted_count < unserved_count; noted_count++)
        warn_for_rank(NULL, unserved[noted_count]);
}

void api_not_served(bool *said, const char *what) {
    struct guard guard;
    struct error line;
    if ((said && SHARED_LOAD(*said)) || !runtime_enter_soon(&guard))
        return;

    lifecycle_configure();
    error_format(&line, "Caliper's %s is not served by ranktap, and is ignored", what);

    uint32_t i = 0;
    while (i < unserved_count && strcmp(unserved[i], line.text) != 0)
        i++;

    if (i == unserved_count && i < UNSERVED_LIMIT && (unserved[i] = strdup(line.text)))
        unserved_count++;
    api_note_unserved();

    if (said)
        SHARED_STORE(*said, true);
    runtime_leave(&guard);
}

void ranktap_not_served(const char *what) { api_not_served(NULL, what ? what : ""); }

#define NOT_SERVED()                                          \
    do {                                                      \
        static bool said;                                     \
        api_not_served(&said, &__func__[strlen("ranktap_")]); \
    } while (0)

void cali_config_set(const char *key, const char *value) {
    /* These settings need no warning: workers' regions are always placed under the main thread's,
     * and there is no log. */
    static const char *const needless[] = {"CALI_CALIPER_ATTRIBUTE_", "CALI_LOG_",
                                           "CALI_CHANNEL_CONFIG_CHECK"};
    struct error what;

    for (size_t i = 0; i < COUNT_OF(needless); i++) {
        if (!key || has_prefix(key, needless[i]))
            return;
    }

    error_format(&what, "setting %.200s", key);
    api_not_served(NULL, what.text);
}

void cali_config_preset(const char *key, const char *value) { cali_config_set(key, value); }

void cali_config_allow_read_env(int allow) {
    if (!allow)
        NOT_SERVED();
}

/* The program asked for measurements, so this warns even if no config is set. */
cali_id_t cali_create_channel(const char *name, int flags, cali_configset_t set) {
    struct guard guard;
    if (runtime_enter(&guard)) {
        runtime_say_now("Caliper's cali_create_channel is not served by ranktap, so such a channel "
                        "records nothing; use a ConfigManager or CALI_CONFIG");
        runtime_leave(&guard);
    }

    return CALI_INV_ID;
}

/* These matter only to cali_create_channel, whose warning covers them. */
cali_configset_t cali_create_configset(const char *pairs[][2]) { return NULL; }
void cali_configset_set(cali_configset_t set, const char *key, const char *value) {}
void cali_delete_configset(cali_configset_t set) {}
void cali_delete_channel(cali_id_t channel) {}
int cali_channel_is_active(cali_id_t channel) { return 0; }

void cali_activate_channel(cali_id_t channel) { NOT_SERVED(); }
void cali_deactivate_channel(cali_id_t channel) { NOT_SERVED(); }
void cali_channel_flush(cali_id_t channel, int options) { NOT_SERVED(); }

void cali_push_snapshot(int scope, int count, const cali_id_t keys[],
                        const cali_variant_t values[]) {
    NOT_SERVED();
}

void cali_channel_push_snapshot(cali_id_t channel, int scope, int count, const cali_id_t keys[],
                                const cali_variant_t values[]) {
    NOT_SERVED();
}

size_t cali_channel_pull_snapshot(cali_id_t channel, int scope, size_t room,
                                  unsigned char *snapshot) {
    NOT_SERVED();
    return 0;
}

void cali_unpack_snapshot(const unsigned char *snapshot, size_t *bytes_read,
                          cali_entry_proc_fn visit, void *context) {
    NOT_SERVED();
}

cali_variant_t cali_find_first_in_snapshot(const unsigned char *snapshot, cali_id_t attribute,
                                           size_t *bytes_read) {
    NOT_SERVED();
    return cali_make_empty_variant();
}

void cali_find_all_in_snapshot(const unsigned char *snapshot, cali_id_t attribute,
                               size_t *bytes_read, cali_entry_proc_fn visit, void *context) {
    NOT_SERVED();
}

cali_variant_t cali_get(cali_id_t attribute) {
    NOT_SERVED();
    return cali_make_empty_variant();
}

cali_variant_t cali_channel_get(cali_id_t channel, cali_id_t attribute) {
    NOT_SERVED();
    return cali_make_empty_variant();
}

const char *cali_get_current_region_or(const char *otherwise) {
    NOT_SERVED();
    return otherwise;
}

void cali_datatracker_track(const void *memory, const char *label, size_t bytes) { NOT_SERVED(); }

void cali_datatracker_track_dimensional(const void *memory, const char *label, size_t item_bytes,
                                        const size_t *extents, size_t extent_count) {
    NOT_SERVED();
}

void cali_datatracker_untrack(const void *memory) {}

// NOLINTEND(misc-unused-parameters)
