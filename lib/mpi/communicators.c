#include "mpi/communicators.h"

#include "base/array.h"
#include "base/hash.h"
#include "mpi/call.h"

#include <stdlib.h>

enum { BUCKET_BITS = 10, CACHE_LIMIT = 4096 };

struct cache {
    struct communicator *latest;
    ARRAY(struct communicator) all;
    struct map index;
};

static uint32_t generations[1 << BUCKET_BITS];
static THREAD_LOCAL struct cache *cache;
static pthread_key_t exit_key;
static MPI_Group world;
static bool has_world;

static int bucket_of(MPI_Comm comm) {
    return (int)((uintptr_t)comm * HASH_MULTIPLIER >> (64 - BUCKET_BITS));
}

uint32_t communicator_generation(MPI_Comm comm) {
    return SHARED_LOAD(generations[bucket_of(comm)]);
}

void communicator_forget_bucket(int bucket) {
    __atomic_add_fetch(&generations[bucket], 1, __ATOMIC_RELAXED);
}

int communicator_forget(const MPI_Comm *comm) {
    int bucket = comm ? bucket_of(*comm) : 0;
    communicator_forget_bucket(bucket);
    return bucket;
}

void communicator_set_world(MPI_Group group) {
    if (has_world)
        PMPI(Group_free)(&world);
    world = group;
    has_world = group != MPI_GROUP_NULL;
    for (int bucket = 0; bucket < 1 << BUCKET_BITS; bucket++)
        communicator_forget_bucket(bucket);
}

static void clear(struct communicator *known) {
    free(known->world_ranks);
    free(known->sources.ranks);
    free(known->destinations.ranks);
    *known = (struct communicator){0};
}

static void free_cache(void *own) {
    (void)own;
    for (uint32_t i = 0; cache && i < cache->all.count; i++)
        clear(&cache->all.items[i]);
    if (cache) {
        free(cache->all.items);
        map_free(&cache->index);
    }
    free(cache);
    cache = NULL;
}

static bool has_exit_key;

static void make_exit_key(void) { has_exit_key = pthread_key_create(&exit_key, free_cache) == 0; }

static struct communicator *place_for(MPI_Comm comm) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (cache && cache->all.count >= CACHE_LIMIT)
        free_cache(NULL);
    if (!cache) {
        cache = calloc(1, sizeof *cache);
        pthread_once(&once, make_exit_key);
        if (has_exit_key)
            pthread_setspecific(exit_key, cache);
    }
    if (!cache)
        return NULL;
    uint32_t index = map_find(&cache->index, (uintptr_t)comm);
    if (index != MAP_NONE)
        return &cache->all.items[index];
    struct communicator *known = ARRAY_ADD(cache->all);
    return known && map_add(&cache->index, (uintptr_t)comm, cache->all.count - 1) ? known : NULL;
}

static void warn_of_memory(void) {
    call_warn("memory ran out, so some bytes and peers are missing");
}

OUT_OF_LINE static struct communicator *look_up(MPI_Comm comm, uint32_t generation) {
    static struct communicator unknown;
    int saved_errno = errno, is_inter = 0;
    struct communicator *known = place_for(comm);
    if (cache)
        cache->latest = known;
    if (!known) {
        warn_of_memory();
    } else if (!known->size || known->generation != generation) {
        clear(known);
        known->handle = comm;
        known->generation = generation;
        PMPI(Comm_rank)(comm, &known->rank);
        PMPI(Comm_size)(comm, &known->size);
        PMPI(Comm_test_inter)(comm, &is_inter);
        known->is_inter = is_inter;
        known->partners = known->size;
        if (is_inter)
            PMPI(Comm_remote_size)(comm, &known->partners);
    }
    errno = saved_errno;
    return known ? known : &unknown;
}

HOT_INLINE struct communicator *find(MPI_Comm comm) {
    uint32_t generation = communicator_generation(comm);
    struct communicator *latest = cache ? cache->latest : NULL;
    return LIKELY(latest && latest->handle == comm && latest->generation == generation)
               ? latest
               : look_up(comm, generation);
}

struct communicator *communicator_of(MPI_Comm comm) {
    return find(comm);
}

MPI_Group communicator_partners(MPI_Comm comm) {
    MPI_Group group = MPI_GROUP_NULL;
    (find(comm)->is_inter ? PMPI(Comm_remote_group) : PMPI(Comm_group))(comm, &group);
    return group;
}

int communicator_translate_in(MPI_Group group, int rank) {
    int translated = MPI_UNDEFINED, size = 0;
    if (has_world && group != MPI_GROUP_NULL && PMPI(Group_size)(group, &size) == MPI_SUCCESS &&
        rank >= 0 && rank < size)
        PMPI(Group_translate_ranks)(group, 1, &rank, world, &translated);
    return translated < 0 ? RANKTAP_NO_PEER : translated;
}

bool communicator_translate_all(MPI_Group group, int size, int *world_ranks) {
    int *ranks = malloc((size_t)size * sizeof *ranks);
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

int communicator_translate(MPI_Comm comm, int rank) {
    struct communicator *known = find(comm);
    if (rank < 0 || rank >= known->partners)
        return RANKTAP_NO_PEER;
    if (LIKELY(known->world_ranks && known->world_ranks[rank]))
        return known->world_ranks[rank] - 2;
    int saved_errno = errno;
    MPI_Group group = communicator_partners(comm);
    int translated = communicator_translate_in(group, rank);
    if (group != MPI_GROUP_NULL)
        PMPI(Group_free)(&group);
    if (!known->world_ranks)
        known->world_ranks = calloc((size_t)known->partners, sizeof *known->world_ranks);
    if (known->world_ranks)
        known->world_ranks[rank] = translated + 2;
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
    PMPI(Topo_test)(comm, &topology);
    if (topology == MPI_CART)
        PMPI(Cartdim_get)(comm, &in), out = in *= 2;
    else if (topology == MPI_GRAPH)
        PMPI(Graph_neighbors_count)(comm, known->rank, &in), out = in;
    else if (topology == MPI_DIST_GRAPH)
        PMPI(Dist_graph_neighbors_count)(comm, &in, &out, &weighted);
    if (!make_room(known, in, out))
        return;
    int *sources = known->sources.ranks, *destinations = known->destinations.ranks;
    for (int i = 0; topology == MPI_CART && i < in; i += 2)
        PMPI(Cart_shift)(comm, i / 2, 1, &sources[i], &sources[i + 1]);
    if (topology == MPI_DIST_GRAPH)
        PMPI(Dist_graph_neighbors)
    (comm, in, sources, sources + in, out, destinations, destinations + out);
    else /* A graph's neighbours are all real, as the zeros say. */
        memcpy(destinations, sources, (size_t)in * sizeof *sources);
}

const struct communicator *communicator_with_neighbors(MPI_Comm comm) {
    struct communicator *known = find(comm);
    if (known->size && !known->has_neighbors) {
        int saved_errno = errno;
        known->has_neighbors = true;
        find_neighbors(known);
        errno = saved_errno;
    }
    return known;
}
