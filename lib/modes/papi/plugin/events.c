#include "modes/papi/plugin/events.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct running_group {
    const struct source *source;
    void *running;
    uint32_t first, count; /* In `members`. */
};

struct counters {
    unsigned users;
    uint32_t event_count, group_count;
    struct running_group groups[EVENT_LIMIT];
    uint8_t members[EVENT_LIMIT];
    uint64_t earlier[EVENT_LIMIT]; /* Counted before the groups were last started. */
    uint64_t counts[EVENT_LIMIT];
};

static struct event_list list;
static bool seen_scaled, seen_lost;
static _Thread_local struct counters *own;

static const struct source *source_for(const char *name, bool is_raw) {
    if (is_raw)
        return &raw_source;
    return usage_knows(name) ? &usage_source : &papi_source;
}

uint32_t events_find(const char *name, const uint64_t *raw_config, struct error *error) {
    for (uint32_t i = 0; i < list.count; i++) {
        if (strcasecmp(list.items[i].name, name) == 0)
            return i;
    }

    if (list.count == EVENT_LIMIT || strlen(name) >= EVENT_NAME_BYTES) {
        error_format(error, "the limits are %d events, and %d bytes a name", EVENT_LIMIT,
                     EVENT_NAME_BYTES - 1);
        return EVENT_NONE;
    }

    struct event *event = &list.items[list.count++];
    *event = (struct event){.source = source_for(name, raw_config != NULL),
                            .code = raw_config ? *raw_config : 0};
    memcpy(event->name, name, strlen(name) + 1);

    if (event->source->admit(&list, error))
        return list.count - 1;

    list.count--;
    return EVENT_NONE;
}

uint32_t events_count(void) { return list.count; }

void events_truncate(uint32_t count) { list.count = count; }

bool events_scaled(void) {
    bool scaled = SHARED_LOAD(seen_scaled);
    for (uint32_t i = 0; i < list.count; i++)
        scaled |= list.items[i].is_multiplexed;
    return scaled;
}

bool events_lost(void) { return SHARED_LOAD(seen_lost); }

static bool in_same_group(const struct event *left, const struct event *right) {
    return left->source == right->source && left->group == right->group;
}

static void start_groups(struct counters *counters) {
    uint64_t placed = 0; /* A bit for each event that is in a group already. */
    uint32_t member_count = 0;
    counters->event_count = list.count;

    for (uint32_t i = 0; i < list.count; i++) {
        if (placed >> i & 1)
            continue;

        struct running_group group = {list.items[i].source, NULL, member_count, 0};
        for (uint32_t j = i; j < list.count; j++) {
            if (in_same_group(&list.items[i], &list.items[j])) {
                counters->members[member_count++] = (uint8_t)j;
                placed |= UINT64_C(1) << j;
            }
        }

        group.count = member_count - group.first;
        group.running = group.source->start(&list, counters->members + group.first, group.count);
        if (group.running)
            counters->groups[counters->group_count++] = group;
        else
            SHARED_STORE(seen_lost, true);
    }
}

static void stop_groups(struct counters *counters) {
    memcpy(counters->earlier, counters_read(counters), sizeof counters->earlier);
    for (uint32_t i = 0; i < counters->group_count; i++)
        counters->groups[i].source->stop(counters->groups[i].running);
    counters->group_count = 0;
}

struct counters *counters_acquire(void) {
    if (!own && !(own = calloc(1, sizeof *own))) {
        SHARED_STORE(seen_lost, true);
        return NULL;
    }

    own->users++;
    if (own->event_count != list.count) {
        stop_groups(own);
        start_groups(own);
    }

    return own;
}

void counters_release(struct counters *counters) {
    if (--counters->users)
        return;

    stop_groups(counters);
    free(counters);
    own = NULL;
}

const uint64_t *counters_read(struct counters *counters) {
    for (uint32_t i = 0; i < counters->group_count; i++) {
        const struct running_group *group = &counters->groups[i];
        uint64_t counts[EVENT_LIMIT];
        bool scaled = false;
        if (!group->source->read(group->running, counts, &scaled)) {
            SHARED_STORE(seen_lost, true);
            continue;
        }

        if (scaled && !SHARED_LOAD(seen_scaled))
            SHARED_STORE(seen_scaled, true);

        for (uint32_t j = 0; j < group->count; j++) {
            uint8_t event = counters->members[group->first + j];
            if (counters->earlier[event] + counts[j] > counters->counts[event])
                counters->counts[event] = counters->earlier[event] + counts[j];
        }
    }

    return counters->counts;
}
