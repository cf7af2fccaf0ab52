#include "job/mpi/records.h"

#include "job/core/open_frames.h"
#include "job/mpi/communicators.h"
#include "job/mpi/record_groups.h"
#include "job/mpi/sites.h"

/* Other communicators get the numbers that follow, and 0 when those run out. */
enum { RECORD_WORLD = 1, RECORD_SELF };

enum { MEMBER_SETS_COUNTED = 1 << 14 };

struct record {
    uint64_t children; /* How many communicators have been made from it. */
    struct group_member member;
    uint32_t group;
    bool is_freed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct record records[LABEL_PART_LIMIT];
static uint32_t numbers_used = RECORD_SELF + 1;
static uint16_t spare_numbers[LABEL_PART_LIMIT];
static uint32_t spare_count;

static bool enter(struct guard *guard) {
    if (runtime.forked || !runtime.has_journal)
        return false;

    guard_enter(guard);
    pthread_mutex_lock(&lock);
    return true;
}

static void leave(const struct guard *guard) {
    pthread_mutex_unlock(&lock);
    guard_leave(guard);
}

/* Needs the lock, as do `keep`, `count_made_with` and `next_key`. */
static uint32_t take_number(void) {
    if (spare_count)
        return spare_numbers[--spare_count];
    return numbers_used < LABEL_PART_LIMIT ? numbers_used++ : 0;
}

static void keep(MPI_Comm comm, uint32_t number, const struct group_member *member,
                 uint32_t group) {
    records[number] = (struct record){.member = *member, .group = group};
    labels_set(&labels_of_communicators, HANDLE_BITS(comm), LABEL(number, group));
}

/* For those that are not made by all the ranks of a known parent. */
static uint64_t count_made_with(uint64_t members) {
    static struct map places;
    static ARRAY(uint64_t) counts;
    uint32_t place = map_find(&places, members);
    if (place != MAP_NONE)
        return ++counts.items[place];

    if (counts.count < MEMBER_SETS_COUNTED && ARRAY_ADD(counts))
        (void)!map_add(&places, members, counts.count - 1);
    return 0;
}

static struct group_member describe(MPI_Comm comm) {
    struct group_member member = {0};
    int saved_errno = errno, is_inter = 0;
    MPI_Group group;

    PMPI(Comm_size)(comm, &member.size);
    PMPI(Comm_group)(comm, &group);
    member.members = communicator_hash_some_members(group, member.size);
    PMPI(Group_free)(&group);

    PMPI(Comm_test_inter)(comm, &is_inter);
    if (is_inter) { /* A sum is the same from both sides. */
        PMPI(Comm_remote_size)(comm, &member.remote_size);
        PMPI(Comm_remote_group)(comm, &group);
        member.members += communicator_hash_some_members(group, member.remote_size);
        PMPI(Group_free)(&group);
    }

    errno = saved_errno;
    return member;
}

static void keep_predefined(MPI_Comm comm, uint32_t number, const char *name, uint32_t size) {
    struct group_member member = {
        .key = number, .place = number, .function = "", .size = (int)size};
    keep(comm, number, &member, record_groups_add(&member, name));
}

void records_start(void) {
    struct guard guard;
    if (!labels_are_on || runtime.phase == JOB_NONE || !enter(&guard))
        return;

    labels_set(&labels_of_communicators, HANDLE_BITS(MPI_COMM_NULL), 0);
    labels_set(&labels_of_others, HANDLE_BITS(MPI_REQUEST_NULL), 0);

    if (runtime.phase == JOB_WORLD && !records[RECORD_WORLD].group) {
        keep_predefined(MPI_COMM_WORLD, RECORD_WORLD, "MPI_COMM_WORLD", runtime.size);
        keep_predefined(MPI_COMM_SELF, RECORD_SELF, "MPI_COMM_SELF", 1);
    }
    leave(&guard);
}

void records_find_shared_request(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    if (!labels_are_on && !watch_is_on)
        return;

    for (int i = 0; i < 2; i++)
        PMPI(Isend)(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_SELF, &requests[i]);
    if (requests[0] == requests[1])
        SHARED_STORE(labels_shared_request, HANDLE_BITS(requests[0]));
    PMPI(Waitall)(2, requests, statuses);
}

/* All the parent's ranks count its children, also those that are given none. */
static uint64_t next_key(uint32_t parent, enum traced_making kind, int tag, uint64_t members) {
    if (parent && kind != MADE_BY_GROUP)
        return hash_combine(hash_combine(records[parent].member.key, records[parent].children++),
                            members);
    if (!members)
        return 0;

    uint64_t origin = hash_combine(members, (uint64_t)tag);
    return hash_combine(origin, count_made_with(origin));
}

static void add(struct group_member *member, uint32_t parent, enum traced_making kind, int tag,
                MPI_Comm made, const char *name) {
    struct guard guard;
    if (!enter(&guard))
        return;

    member->key = next_key(parent, kind, tag, member->members);
    if (made != MPI_COMM_NULL)
        keep(made, take_number(), member, record_groups_add(member, name));
    leave(&guard);
}

void records_add(const struct journal_node *node, uint32_t label, enum traced_making kind,
                 MPI_Comm parent, int tag, MPI_Comm made) {
    struct group_member member = {0};
    if (!node && open_frames_end_in_mpi()) /* It is MPI's own, such as a file's. */
        return;

    /* MPI_Comm_idup's may not be used yet, and has its parent's members. */
    if (made != MPI_COMM_NULL)
        member = describe(kind == MADE_LATER ? parent : made);

    member.function = node ? node->name : "";
    if (node) {
        member.site_key = node->record.key;
        member.place = node->record.key ^ site_salt(LABEL_GROUP(label));
    }

    add(&member, LABEL_NUMBER(label), kind, tag, made, "");
}

void records_add_parent(MPI_Comm parent) {
    if (parent == MPI_COMM_NULL ||
        LABEL_GROUP(labels_of_communicator(HANDLE_BITS(parent))) != JOURNAL_GROUP_UNKNOWN)
        return;

    struct group_member member = describe(parent);
    member.function = "";
    add(&member, 0, MADE_BY_GROUP, 0, parent, "MPI_COMM_PARENT");
}

void records_rename(MPI_Comm comm) {
    char name[MPI_MAX_OBJECT_NAME + 1] = "";
    uint32_t number = LABEL_NUMBER(labels_of_communicator(HANDLE_BITS(comm)));
    struct guard guard;
    int length;
    if (!number || !enter(&guard))
        return;

    struct record *record = &records[number];
    PMPI(Comm_get_name)(comm, name, &length);
    record->group = record_groups_move(&record->member, record->group, name);
    labels_set(&labels_of_communicators, HANDLE_BITS(comm), LABEL(number, record->group));
    leave(&guard);
}

void records_remove(MPI_Comm comm, uint32_t label) {
    uint32_t number = LABEL_NUMBER(label);
    struct guard guard;
    if (!label || !enter(&guard))
        return;

    labels_remove(&labels_of_communicators, HANDLE_BITS(comm), label);
    if (number > RECORD_SELF && !records[number].is_freed) {
        records[number].is_freed = true;
        spare_numbers[spare_count++] = (uint16_t)number;
    }

    leave(&guard);
}
