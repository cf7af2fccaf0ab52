/* Members agree on an id without talking: it is a hash of the parent's, of how many the parent had
 * made before, and of the first member, which tells apart those that one call makes. Whatever could
 * make two ids equal leaves the communicator unknown instead. */
#include "job/mpi/watch_communicators.h"

#include "job/core/runtime.h"
#include "job/mpi/communicators.h"
#include "job/mpi/watch_pool.h"

#include <stdlib.h>

/* A peer may still wait on a communicator that this rank has freed. */
enum { FREED_KEPT = 32, MEMBER_SETS_COUNTED = 1 << 14 };

struct label_table watch_handles;
uint32_t watch_serials[WATCHED_SLOTS];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t children[WATCHED_SLOTS]; /* How many each has made. */
static uint16_t freed_slots[WATCHED_SLOTS];
static uint32_t freed_count, reused_count; /* The two ends of that queue. */

static bool enter(struct guard *guard) {
    if (runtime.forked)
        return false;

    guard_enter(guard);
    pthread_mutex_lock(&lock);
    return true;
}

static void leave(const struct guard *guard) {
    pthread_mutex_unlock(&lock);
    guard_leave(guard);
}

/* From here on, the static functions need the lock. */

static uint32_t reuse_slot(void) {
    uint32_t slot = freed_slots[reused_count++ % WATCHED_SLOTS];
    struct watch_communicator *record = watched.communicators[slot];

    watched.retired_shares[record->id % WATCHED_SUM_COUNT] += watched_share(record);
    SHARED_STORE(record->serial, 0);
    memset(&record->site, 0, sizeof *record - offsetof(struct watch_communicator, site));
    SHARED_STORE(watch_retired_count, watch_retired_count + 1);
    return slot;
}

/* 0 if there is no room. */
static uint32_t take_slot(void) {
    uint32_t slot = watched.slots_used ? watched.slots_used : WATCH_WORLD_SLOT;
    if (freed_count - reused_count > FREED_KEPT)
        return reuse_slot();
    if (slot == WATCHED_SLOTS)
        return 0;

    watched.communicators[slot] =
        journal_add_data(&runtime.journal, WATCH_COMMUNICATOR, sizeof(struct watch_communicator));
    if (!watched.communicators[slot])
        return 0;

    PUBLISH(watched.slots_used, slot + 1);
    return slot;
}

struct description {
    uint64_t id; /* 0 leaves it unknown. */
    uint32_t site;
    int rank, size, remote_size;
    uint8_t side, object;
    const char *name;
};

static void keep(handle_bits handle, struct description described) {
    uint32_t slot = described.id ? take_slot() : 0;
    watch_forget_memos();
    if (!slot) { /* The handle may be that of one which was freed unseen. */
        labels_remove(&watch_handles, handle, labels_find(&watch_handles, handle, 0));
        return;
    }

    struct watch_communicator *record = watched.communicators[slot];
    record->id = record->ring[WATCH_RING - 1].hash = described.id;
    record->site = described.site;
    record->rank = described.rank;
    record->size = described.size;
    record->remote_size = described.remote_size;
    record->side = described.side;
    record->object = described.object;
    if (described.name)
        memcpy(record->name, described.name, strlen(described.name));

    uint32_t serial = watch_serials[slot] ? watch_serials[slot] + WATCHED_SLOTS : slot;
    children[slot] = 0;
    PUBLISH(record->serial, serial);
    PUBLISH(watch_serials[slot], serial);
    labels_set(&watch_handles, handle, slot);
}

void watch_add_predefined(void) {
    struct guard guard;
    if (!enter(&guard))
        return;

    keep(HANDLE_BITS(MPI_COMM_WORLD), (struct description){.id = WATCH_WORLD_ID,
                                                           .rank = (int)runtime.rank,
                                                           .size = (int)runtime.size,
                                                           .name = "MPI_COMM_WORLD"});
    if (!watched.slots_used) /* No other may take the world's slot. */
        watched.slots_used = WATCHED_SLOTS;

    keep(HANDLE_BITS(MPI_COMM_SELF),
         (struct description){.id = hash_combine(WATCH_WORLD_ID + 1, runtime.rank),
                              .size = 1,
                              .name = "MPI_COMM_SELF"});
    leave(&guard);
}

/* What the id of the parent's next child starts from, or 0. */
static uint64_t next_origin(MPI_Comm parent) {
    uint32_t slot = watch_slot_of(HANDLE_BITS(parent));
    const struct watch_communicator *record = watched.communicators[slot];
    if (!record || record->is_unreliable)
        return 0;
    return hash_combine(record->id, children[slot]++);
}

static void add_twin(uint32_t site, MPI_Comm parent, handle_bits made, enum watch_object object) {
    const struct watch_communicator *of_parent =
        watched.communicators[watch_slot_of(HANDLE_BITS(parent))];
    struct description described = {.id = next_origin(parent), .site = site, .object = object};

    if (described.id) {
        described.rank = of_parent->rank;
        described.size = of_parent->size;
        described.remote_size = of_parent->remote_size;
        described.side = of_parent->side;
    }
    keep(made, described);
}

void watch_add_twin(uint32_t site, MPI_Comm parent, handle_bits made, enum watch_object object) {
    struct guard guard;
    if (!enter(&guard))
        return;

    add_twin(site, parent, made, object);
    leave(&guard);
}

/* A hash of the world ranks of the first `count` members; 0 if one is outside the job. */
static uint64_t hash_members(MPI_Comm comm, bool remote, int count) {
    MPI_Group group;
    int *ranks = malloc((size_t)count * sizeof *ranks);
    if (!ranks)
        return 0;

    (remote ? PMPI(Comm_remote_group) : PMPI(Comm_group))(comm, &group);
    uint64_t hash = communicator_translate_all(group, count, ranks);
    for (int i = 0; hash && i < count; i++)
        hash = hash_combine(hash, (uint64_t)ranks[i]);

    PMPI(Group_free)(&group);
    free(ranks);
    return hash;
}

/* Its id is a hash of the members alone: of all, or of each side's first. Needs no lock. */
static struct description describe(uint32_t site, MPI_Comm comm, bool by_all_members) {
    struct description described = {.site = site};
    int saved_errno = errno, is_inter = 0;
    PMPI(Comm_rank)(comm, &described.rank);
    PMPI(Comm_size)(comm, &described.size);
    PMPI(Comm_test_inter)(comm, &is_inter);
    described.id = hash_members(comm, false, by_all_members ? described.size : 1);

    if (is_inter) {
        PMPI(Comm_remote_size)(comm, &described.remote_size);
        uint64_t remote = hash_members(comm, true, by_all_members ? described.remote_size : 1);
        described.side = described.id > remote;
        described.id = described.id && remote ? described.id + remote : 0;
    }

    errno = saved_errno;
    return described;
}

void watch_add_communicator(uint32_t site, MPI_Comm parent, MPI_Comm made) {
    struct description described = {0};
    struct guard guard;
    if (made != MPI_COMM_NULL)
        described = describe(site, made, false);
    if (!enter(&guard))
        return;

    uint64_t origin = next_origin(parent); /* Also on the ranks that are given none. */
    described.id = origin && described.id ? hash_combine(origin, described.id) : 0;
    if (made != MPI_COMM_NULL)
        keep(HANDLE_BITS(made), described);
    leave(&guard);
}

/* Counts one more with these members. Returns how many there are, or 0 if that is not known. */
static uint64_t count_made_with(uint64_t members) {
    static struct map places;
    static ARRAY(uint64_t) counts;
    static bool is_full;

    uint32_t place = map_find(&places, members);
    if (place == MAP_NONE) {
        place = counts.count;
        is_full = is_full || place == MEMBER_SETS_COUNTED || !ARRAY_ADD(counts) ||
                  !map_add(&places, members, place);
        if (is_full)
            return 0;
    }

    return ++counts.items[place];
}

void watch_add_by_members(uint32_t site, int tag, MPI_Comm made) {
    struct guard guard;
    if (made == MPI_COMM_NULL)
        return;

    struct description described = describe(site, made, true);
    if (!enter(&guard))
        return;

    uint64_t origin = hash_combine(described.id, (uint64_t)tag);
    uint64_t count = described.id ? count_made_with(origin) : 0;

    /* Threads may make several at once, which then end in another order on each rank. */
    bool order_is_known = !ACQUIRE(watched.newest_thread)->older;
    described.id = count && order_is_known ? hash_combine(origin, count) : 0;
    keep(HANDLE_BITS(made), described);
    leave(&guard);
}

void watch_rename(MPI_Comm comm) {
    char name[MPI_MAX_OBJECT_NAME + WATCH_NAME_BYTES] = "";
    struct watch_communicator *record = watched.communicators[watch_slot_of(HANDLE_BITS(comm))];
    struct guard guard;
    int length;
    if (!record || !enter(&guard))
        return;

    PMPI(Comm_get_name)(comm, name, &length);
    memcpy(record->name, name, WATCH_NAME_BYTES - 1);
    leave(&guard);
}

void watch_remove(handle_bits handle, uint32_t serial) {
    uint32_t slot = serial % WATCHED_SLOTS;
    struct watch_communicator *record = watched.communicators[slot];
    struct guard guard;
    if (!record || !enter(&guard))
        return;

    if (record->serial == serial && !record->freed_mark) {
        labels_remove(&watch_handles, handle, slot);
        watch_forget_memos();
        record->freed_mark = record->id + record->collectives;
        freed_slots[freed_count++ % WATCHED_SLOTS] = (uint16_t)slot;
    }
    leave(&guard);
}
