#include "job/mpi/record_groups.h"

#include "job/core/runtime.h"
#include "job/core/thread.h"
#include "job/mpi/labels.h"
#include "journal/live_note.h"
#include "profile/packed.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    GROUP_LIMIT = 1024,
    GROUPS_PER_PLACE = 32, /* A place's further ones share a group of size 0. */
    NAME_BYTES = 128,
    NOTE_BYTES = 3 * NAME_BYTES + 160, /* Escapes may triple a name. */
};

struct group {
    uint64_t likeness; /* A hash of its members and name; 0 if those vary. */
    struct group_member first;
    char name[NAME_BYTES];
    uint64_t made;        /* How many communicators it has had, less those that have moved. */
    uint64_t sum_of_keys; /* Of those. */
    uint32_t heir;        /* Where the last of those went. */
    struct live_note note;
};

static struct group groups[GROUP_LIMIT];
static uint32_t group_count = JOURNAL_GROUP_UNKNOWN + 1;

static void write_note(uint32_t number) {
    struct group *group = &groups[number];
    if (!group->note.spare && !live_note_open(&group->note, &runtime.journal, NULL, NOTE_BYTES))
        return;

    struct text names = {0};
    packed_string(&names, group->first.function);
    packed_string(&names, group->name);

    int size = group->likeness ? group->first.size + group->first.remote_size : 0;
    live_note_add_row(&group->note, "group %u %" PRIu64 " %d %" PRIu64 " %u %" PRIu64 "%s", number,
                      group->first.key, size, group->made, group->heir, group->first.site_key,
                      text_string(&names));
    live_note_publish(&group->note);
    text_free(&names);
}

static uint64_t likeness_of(const struct group_member *member, const char *name) {
    return hash_string(member->members, name) | 1;
}

/* 0 if there is none. */
static uint32_t find(uint64_t place, uint64_t likeness) {
    for (uint32_t i = JOURNAL_GROUP_UNKNOWN + 1; i < group_count; i++) {
        if (groups[i].first.place == place && groups[i].likeness == likeness)
            return i;
    }

    return 0;
}

static uint32_t count_at(uint64_t place) {
    uint32_t count = 0;
    for (uint32_t i = JOURNAL_GROUP_UNKNOWN + 1; i < group_count; i++)
        count += groups[i].first.place == place;
    return count;
}

static void set_name(struct group *group, uint64_t likeness, const char *name) {
    group->likeness = likeness;
    snprintf(group->name, sizeof group->name, "%s", likeness ? name : "");
}

static uint8_t rank_class_of(const struct group_member *member) {
    uint32_t rank_class = thread_size_class((uint64_t)member->size + (uint64_t)member->remote_size);
    return rank_class < thread_size_class((uint64_t)runtime.size) ? (uint8_t)rank_class : 0;
}

uint32_t record_groups_add(const struct group_member *member, const char *name) {
    uint64_t likeness = likeness_of(member, name);
    uint32_t number = find(member->place, likeness);
    if (!number && count_at(member->place) >= GROUPS_PER_PLACE) {
        likeness = 0;
        number = find(member->place, likeness);
    }

    if (!number && group_count == GROUP_LIMIT)
        return JOURNAL_GROUP_UNKNOWN;
    if (!number) {
        number = group_count++;
        set_name(&groups[number], likeness, name);
        SHARED_STORE(labels_rank_class[number], likeness ? rank_class_of(member) : 0);
    }

    groups[number].sum_of_keys += member->key;
    if (groups[number].made++ == 0)
        groups[number].first = *member;
    write_note(number);
    return number;
}

uint32_t record_groups_move(const struct group_member *member, uint32_t group, const char *name) {
    struct group *old = &groups[group];
    uint64_t likeness = likeness_of(member, name);
    if (group == JOURNAL_GROUP_UNKNOWN || old->likeness == likeness)
        return group;

    /* A group of one is only renamed, so that the calls before this one count too. */
    bool is_alone = old->made == 1 && old->likeness && count_at(member->place) < GROUPS_PER_PLACE;
    if (is_alone && !find(member->place, likeness)) {
        set_name(old, likeness, name);
        write_note(group);
        return group;
    }

    /* The key must not stay that of a communicator which is now in another group. */
    old->made--;
    old->sum_of_keys -= member->key;
    if (old->first.key == member->key)
        old->first.key = old->sum_of_keys;

    old->heir = record_groups_add(member, name);
    write_note(group);
    return old->heir;
}
