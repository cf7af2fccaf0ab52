#include "job/mpi/identities.h"

#include "base/arena.h"
#include "base/array.h"
#include "base/hash.h"
#include "job/mpi/communicators.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* After this many communicators with the same origin, names repeat. So a program that duplicates
 * and frees them for ever does not need ever more memory. */
enum { GENERATIONS = 4096 };

enum table { GROUPS, NAMED, BY_HANDLE, MADE_SO_FAR, PERSISTENT_SO_FAR, TABLES };

union entry {
    const struct tracer_group *group;
    const struct tracer_communicator *communicator;
    uint64_t count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map tables[TABLES];
static ARRAY(union entry) entries;
static struct arena arena;

/* A new entry is zero. NULL if memory runs out. Valid until the next call; needs the lock. */
static union entry *entry_for(enum table table, uint64_t key) {
    uint32_t index = map_find(&tables[table], key);
    if (index != MAP_NONE)
        return &entries.items[index];

    union entry *entry = ARRAY_ADD(entries);
    return entry && map_add(&tables[table], key, entries.count - 1) ? entry : NULL;
}

/* The caller frees the result. NULL on failure, or if a member is outside the job. */
static struct tracer_group *list_members(MPI_Comm comm, bool remote) {
    MPI_Group group = MPI_GROUP_NULL;
    int size = 0;
    if ((remote ? PMPI(Comm_remote_group) : PMPI(Comm_group))(comm, &group) != MPI_SUCCESS)
        return NULL;

    PMPI(Group_size)(group, &size);
    struct tracer_group *members = malloc(sizeof *members + (size_t)size * sizeof *members->ranks);
    bool inside = members && communicator_translate_all(group, size, (int *)members->ranks);

    PMPI(Group_free)(&group);
    if (!inside) {
        free(members);
        return NULL;
    }

    members->count = (uint32_t)size;
    members->key = 0;

    for (int i = 0; i < size; i++)
        members->key = hash_combine(members->key, members->ranks[i]);
    return members;
}

/* Returns a copy that lasts to the end of the process. Needs the lock. */
static const struct tracer_group *keep_group(const struct tracer_group *members) {
    union entry *entry = members ? entry_for(GROUPS, members->key) : NULL;
    if (entry && !entry->group) {
        size_t bytes = sizeof *members + members->count * sizeof *members->ranks;
        void *copy = arena_allocate(&arena, bytes);
        entry->group = copy ? memcpy(copy, members, bytes) : NULL;
    }

    return entry ? entry->group : NULL;
}

/* The same from both sides of an intercommunicator. */
static uint64_t hash_members(const struct tracer_communicator *comm) {
    return comm->local->key + (comm->remote ? comm->remote->key : 0);
}

/* Fills in the groups, and returns their hash, or 0 on failure. */
static uint64_t find_groups(struct tracer_communicator *found, MPI_Comm comm) {
    int is_inter = 0;
    PMPI(Comm_test_inter)(comm, &is_inter);

    struct tracer_group *local = list_members(comm, false),
                        *remote = is_inter ? list_members(comm, true) : NULL;

    pthread_mutex_lock(&lock);
    *found = (struct tracer_communicator){0, keep_group(local), keep_group(remote)};
    pthread_mutex_unlock(&lock);

    free(local);
    free(remote);
    if (!found->local || (is_inter && !found->remote))
        return 0;

    return hash_members(found);
}

/* Needs the lock. */
static const struct tracer_communicator *keep_named(const struct tracer_communicator *named) {
    union entry *entry = entry_for(NAMED, named->key);
    if (entry && !entry->communicator) {
        void *copy = arena_allocate(&arena, sizeof *named);
        entry->communicator = copy ? memcpy(copy, named, sizeof *named) : NULL;
    }

    return entry ? entry->communicator : NULL;
}

void identity_create(MPI_Comm made, bool usable, MPI_Comm parent, int tag) {
    struct tracer_communicator found = {0};
    int saved_errno = errno;
    const struct tracer_communicator *parent_identity =
        parent == MPI_COMM_NULL ? NULL : identity_of(parent);

    uint64_t members = 0;
    if (usable) {
        members = find_groups(&found, made);
    } else if (parent_identity) {
        found = *parent_identity;
        members = hash_members(parent_identity);
    }

    uint64_t origin = hash_combine(
        hash_combine(members, parent_identity ? parent_identity->key : 0), (uint64_t)tag);

    pthread_mutex_lock(&lock);
    union entry *entry = members ? entry_for(MADE_SO_FAR, origin) : NULL;
    found.key = entry ? hash_combine(origin, entry->count++ % GENERATIONS) : 0;
    const struct tracer_communicator *named = entry ? keep_named(&found) : NULL;

    if ((entry = entry_for(BY_HANDLE, (uintptr_t)made)))
        entry->communicator = named;
    pthread_mutex_unlock(&lock);

    communicator_forget(made);
    errno = saved_errno;
}

/* A communicator that was made before the trace began, or by an MPIX_ call, is named by its members
 * alone. */
const struct tracer_communicator *identity_look_up(MPI_Comm comm, int size) {
    struct tracer_communicator found;

    pthread_mutex_lock(&lock);
    const union entry *entry = entry_for(BY_HANDLE, (uintptr_t)comm);
    const struct tracer_communicator *named = entry ? entry->communicator : NULL;
    pthread_mutex_unlock(&lock);

    if (named && named->local->count == (uint32_t)size)
        return named;

    uint64_t members = find_groups(&found, comm);
    if (comm == MPI_COMM_WORLD)
        found.key = TRACER_WORLD_KEY;
    else if (comm == MPI_COMM_SELF)
        found.key = TRACER_SELF_KEY;
    else
        found.key = members;

    pthread_mutex_lock(&lock);
    named = members ? keep_named(&found) : NULL;
    pthread_mutex_unlock(&lock);
    return named;
}

const struct tracer_communicator *identity_of(MPI_Comm comm) {
    struct communicator *known = communicator_of(comm);
    if (LIKELY(known->has_identity) || !known->size)
        return known->identity;

    int saved_errno = errno;
    known = communicator_hold(comm);
    if (!known->has_identity && known->size) {
        known->identity = identity_look_up(comm, known->size);
        known->has_identity = true;
    }

    communicator_release();
    errno = saved_errno;
    return known->identity;
}

int identity_number_persistent(const struct tracer_communicator *communicator) {
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    union entry *entry = entry_for(PERSISTENT_SO_FAR, communicator->key);
    int number = entry ? 1 + (int)(entry->count++ % INT_MAX) : 0;
    pthread_mutex_unlock(&lock);

    errno = saved_errno;
    return number;
}
