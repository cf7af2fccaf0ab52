#include "job/mpi/communicators.h"

#include "job/mpi/handles.h"
#include "job/mpi/warning.h"

#include <errno.h>
#include <stdlib.h>

enum { BUCKET_BITS = 10, CACHE_LIMIT = 4096 };

/* Each rises when a handle that hashes to it is freed. */
static uint32_t generations[1 << BUCKET_BITS];
static MPI_Group world;
static bool has_world;

static int bucket_of(MPI_Comm comm) {
    return (int)((uintptr_t)comm * HASH_MULTIPLIER >> (64 - BUCKET_BITS));
}

static uint32_t generation_of(MPI_Comm comm) { return SHARED_LOAD(generations[bucket_of(comm)]); }

static void forget_bucket(int bucket) {
    __atomic_add_fetch(&generations[bucket], 1, __ATOMIC_RELAXED);
}

void communicator_forget(MPI_Comm comm) { forget_bucket(bucket_of(comm)); }

static void clear(struct communicator *known) {
    free(known->world_ranks);
    free(known->sources.ranks);
    free(known->destinations.ranks);
    if (known->is_saved && known->group != MPI_GROUP_NULL)
        PMPI(Group_free)(&known->group);
    *known = (struct communicator){0};
}

void communicator_set_world(MPI_Group group) {
    if (has_world)
        PMPI(Group_free)(&world);
    world = group;
    has_world = group != MPI_GROUP_NULL;

    for (int bucket = 0; bucket < 1 << BUCKET_BITS; bucket++)
        forget_bucket(bucket);

    /* MPI is ending, and would report the saved groups as leaks. */
    for (struct handles *handles = handles_first(); handles && !has_world;
         handles = handles->next) {
        handles_lock(handles);
        SHARED_STORE(handles->comm, NO_COMM);
        clear(&handles->freed_comm);
        handles_unlock(handles);
    }
}

static void empty_cache(struct communicator_cache *cache) {
    for (uint32_t i = 0; i < cache->all.count; i++)
        clear(&cache->all.items[i]);
    cache->all.count = 0;
    map_free(&cache->index);
}

/* NULL if memory runs out. */
static struct communicator *place_for(struct communicator_cache *cache, MPI_Comm comm) {
    uint32_t index = map_find(&cache->index, (uintptr_t)comm);
    if (index != MAP_NONE)
        return &cache->all.items[index];

    cache->latest = NULL; /* It may move. */
    if (cache->all.count >= CACHE_LIMIT)
        empty_cache(cache);

    struct communicator *known = ARRAY_ADD(cache->all);
    return known && map_add(&cache->index, (uintptr_t)comm, cache->all.count - 1) ? known : NULL;
}

static void warn_of_memory(void) {
    call_warn("memory ran out, so some bytes and peers are missing");
}

static void describe(struct communicator *known, MPI_Comm comm) {
    int is_inter = 0;
    clear(known);
    known->handle = comm;
    known->generation = generation_of(comm);

    PMPI(Comm_rank)(comm, &known->rank);
    PMPI(Comm_size)(comm, &known->size);
    PMPI(Comm_test_inter)(comm, &is_inter);
    known->is_inter = is_inter;
    known->partners = known->size;
    if (is_inter)
        PMPI(Comm_remote_size)(comm, &known->partners);
}

/* Needs the handles' lock. */
static bool was_freed(const struct handles *handles, MPI_Comm comm) {
    return SHARED_LOAD(handles->comm) != comm && handles->freed_comm.handle == comm;
}

OUT_OF_LINE static struct communicator *look_up(MPI_Comm comm) {
    static struct communicator unknown;
    struct handles *handles = handles_current();
    int saved_errno = errno;
    struct communicator *known = place_for(&handles->communicators, comm);

    if (!known) {
        warn_of_memory();
        known = &unknown;
    } else if (known->size && known->generation == generation_of(comm)) {
        handles->communicators.latest = known;
    } else {
        handles_lock(handles);
        if (was_freed(handles, comm)) {
            known = &handles->freed_comm;
        } else {
            describe(known, comm);
            handles->communicators.latest = known;
        }
        handles_unlock(handles);
    }

    errno = saved_errno;
    return known;
}

HOT_INLINE struct communicator *find(MPI_Comm comm) {
    struct communicator *latest = handles_current()->communicators.latest;
    if (LIKELY(latest && latest->handle == comm && latest->generation == generation_of(comm)))
        return latest;
    return look_up(comm);
}

struct communicator *communicator_of(MPI_Comm comm) {
    return find(comm);
}

struct communicator *communicator_hold(MPI_Comm comm) {
    struct handles *handles = handles_current();
    struct communicator *known = find(comm);
    handles_lock(handles);
    return was_freed(handles, comm) ? &handles->freed_comm : known;
}

void communicator_release(void) { handles_unlock(handles_current()); }

/* For one that is held. The caller frees the group. */
static MPI_Group partner_group(const struct communicator *known) {
    MPI_Group group = MPI_GROUP_NULL;
    if (!known->size)
        return group;

    if (!known->is_saved)
        (known->is_inter ? PMPI(Comm_remote_group) : PMPI(Comm_group))(known->handle, &group);
    else if (known->group != MPI_GROUP_NULL) /* MPI has no call that copies a group. */
        PMPI(Group_union)(known->group, known->group, &group);
    return group;
}

struct partners communicator_partners(MPI_Comm comm) {
    const struct communicator *known = communicator_hold(comm);
    struct partners partners = {partner_group(known), comm, known->generation};
    communicator_release();
    return partners;
}

static int translate_in(MPI_Group group, int rank) {
    int translated = MPI_UNDEFINED, size = 0;
    if (has_world && group != MPI_GROUP_NULL && PMPI(Group_size)(group, &size) == MPI_SUCCESS &&
        rank >= 0 && rank < size)
        PMPI(Group_translate_ranks)(group, 1, &rank, world, &translated);
    return translated < 0 ? RANKTAP_NO_PEER : translated;
}

bool communicator_translate_all(MPI_Group group, int size, int *world_ranks) {
    int *ranks = calloc((size_t)size, sizeof *ranks);
    for (int i = 0; ranks && i < size; i++)
        ranks[i] = i;

    bool inside =
        ranks && has_world &&
        PMPI(Group_translate_ranks)(group, size, ranks, world, world_ranks) == MPI_SUCCESS;
    for (int i = 0; inside && i < size; i++)
        inside = world_ranks[i] >= 0;

    free(ranks);
    return inside;
}

uint64_t communicator_hash_some_members(MPI_Group group, int size) {
    enum { SAMPLES = 16 };
    int count = size < SAMPLES ? size : SAMPLES, ranks[SAMPLES], world_ranks[SAMPLES] = {0};
    for (int i = 0; i < count; i++) /* The first two tell a grid's rows from its columns. */
        ranks[i] = i < 2 ? i : (int)((int64_t)i * (size - 1) / (count - 1));
    if (has_world && count > 0)
        PMPI(Group_translate_ranks)(group, count, ranks, world, world_ranks);

    uint64_t hash = (uint64_t)size;
    for (int i = 0; i < count; i++)
        hash = hash_combine(hash, (uint32_t)world_ranks[i]);
    return hash;
}

/* `group` holds the partners of `known`. */
static int translate_and_cache(struct communicator *known, MPI_Group group, int rank) {
    if (rank < 0 || rank >= known->partners)
        return RANKTAP_NO_PEER;
    if (known->world_ranks && known->world_ranks[rank])
        return known->world_ranks[rank] - WORLD_RANK_BIAS;

    int translated = translate_in(group, rank);
    if (!known->world_ranks)
        known->world_ranks = calloc((size_t)known->partners, sizeof *known->world_ranks);
    if (known->world_ranks)
        known->world_ranks[rank] = translated + WORLD_RANK_BIAS;
    return translated;
}

OUT_OF_LINE static int translate_slowly(MPI_Comm comm, int rank) {
    int saved_errno = errno;
    struct communicator *known = communicator_hold(comm);
    MPI_Group group = partner_group(known);
    communicator_release();

    int translated = translate_and_cache(known, group, rank);
    if (group != MPI_GROUP_NULL)
        PMPI(Group_free)(&group);
    errno = saved_errno;
    return translated;
}

int communicator_translate(MPI_Comm comm, int rank) {
    const struct communicator *known = find(comm);
    if (rank < 0 || rank >= known->partners)
        return RANKTAP_NO_PEER;
    if (LIKELY(known->world_ranks && known->world_ranks[rank]))
        return known->world_ranks[rank] - WORLD_RANK_BIAS;
    return translate_slowly(comm, rank);
}

/* The cache's entry for the partners, or NULL. Asks nothing of their communicator. */
static struct communicator *entry_for_partners(const struct partners *partners) {
    struct communicator_cache *cache = &handles_current()->communicators;
    struct communicator *known = cache->latest;
    if (partners->generation != generation_of(partners->comm) || partners->group == MPI_GROUP_NULL)
        return NULL;

    if (!known || known->handle != partners->comm)
        known = place_for(cache, partners->comm);
    if (!known || (known->partners && known->generation == partners->generation))
        return known;

    /* Another thread posted the receive. With no size, the entry serves for nothing else. */
    cache->latest = NULL;
    clear(known);
    known->generation = partners->generation;
    PMPI(Group_size)(partners->group, &known->partners);
    return known;
}

int communicator_translate_partner(const struct partners *partners, int rank) {
    int saved_errno = errno;
    struct communicator *known = entry_for_partners(partners);
    int translated = known ? translate_and_cache(known, partners->group, rank)
                           : translate_in(partners->group, rank);
    errno = saved_errno;
    return translated;
}

/* Twice the room: the second half takes the weights. */
static bool make_room(struct communicator *known, int sources, int destinations) {
    known->sources.ranks = calloc(2 * (size_t)sources + 1, sizeof(int));
    known->destinations.ranks = calloc(2 * (size_t)destinations + 1, sizeof(int));
    if (!known->sources.ranks || !known->destinations.ranks) {
        warn_of_memory();
        return false;
    }

    known->sources.count = sources;
    known->destinations.count = destinations;
    return true;
}

static void find_neighbors(struct communicator *known) {
    MPI_Comm comm = known->handle;
    int topology = MPI_UNDEFINED, in = 0, out = 0, weighted;
    known->has_neighbors = true;

    if (!known->is_inter)
        PMPI(Topo_test)(comm, &topology);

    if (topology == MPI_CART) {
        int dimensions = 0;
        PMPI(Cartdim_get)(comm, &dimensions);
        in = out = 2 * dimensions;
    } else if (topology == MPI_GRAPH) {
        PMPI(Graph_neighbors_count)(comm, known->rank, &in);
        out = in;
    } else if (topology == MPI_DIST_GRAPH) {
        PMPI(Dist_graph_neighbors_count)(comm, &in, &out, &weighted);
    }

    if (!make_room(known, in, out))
        return;

    int *sources = known->sources.ranks, *destinations = known->destinations.ranks;
    for (int i = 0; topology == MPI_CART && i < in; i += 2)
        PMPI(Cart_shift)(comm, i / 2, 1, &sources[i], &sources[i + 1]);

    if (topology == MPI_DIST_GRAPH)
        (void)PMPI(Dist_graph_neighbors)(comm, in, sources, sources + in, out, destinations,
                                         destinations + out);
    else /* For MPI_GRAPH both stay zero, which only says that none is MPI_PROC_NULL. */
        memcpy(destinations, sources, (size_t)in * sizeof *sources);
}

const struct communicator *communicator_with_neighbors(MPI_Comm comm) {
    struct communicator *known = find(comm);
    if (LIKELY(known->has_neighbors))
        return known;

    int saved_errno = errno;
    known = communicator_hold(comm);
    if (known->size && !known->has_neighbors)
        find_neighbors(known);
    communicator_release();
    errno = saved_errno;
    return known;
}

void communicator_save(struct communicator *saved, MPI_Comm comm) {
    describe(saved, comm);
    find_neighbors(saved);
    saved->group = partner_group(saved);
    saved->is_saved = true;
}
