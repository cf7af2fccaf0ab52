#include "modes/ga/wrap/arrays.h"

#include "base/hash.h"

#include <errno.h>
#include <macdecls.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REMEMBERED_OWNERS = 1 << 20 };

struct array *array_slots[ARRAY_SLOTS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* The sizes of the types that the program has registered. GA has no more types than this. */
static size_t own_type_bytes[256];

void array_type_registered(int type, size_t bytes) {
    own_type_bytes[(unsigned)type % COUNT_OF(own_type_bytes)] = bytes;
}

uint64_t array_type_bytes(Integer type) {
    size_t own = own_type_bytes[(unsigned)type % COUNT_OF(own_type_bytes)];
    if (own) /* MA_sizeof does not know these types, and would report an error in the program. */
        return own;
    return (uint64_t)MA_sizeof(pnga_type_f2c(type), 1, MT_C_CHAR);
}

static void read_name(struct array *array) {
    char *given;
    pnga_inquire_name(array->handle, &given);

    int length = (int)strnlen(given, sizeof array->name.text - 1);
    while (length && given[length - 1] == ' ') /* Fortran pads names with spaces. */
        length--;

    if (length)
        snprintf(array->name.text, sizeof array->name.text, "%.*s", length, given);
    else
        strcpy(array->name.text, "(unnamed)");

    array->name.hash = hash_string(0, array->name.text);
}

/* Identifies the block at `index` along the axis: by its rank in the group if the array is regular,
 * else by its number. */
static Integer locate_along(const struct array *array, Integer axis, Integer index) {
    Integer subscript[GA_MAX_DIM], found = -1;
    for (Integer i = 0; i < array->dimensions; i++)
        subscript[i] = i == axis ? index : 1;

    pnga_locate(array->handle, subscript, &found);
    return found;
}

/* Finds the start of the next block by bisection. Most blocks are as wide as the one before, so the
 * two indices that would confirm that are tried first. */
static Integer find_next_start(const struct array *array, Integer axis, Integer start,
                               Integer width, Integer extent) {
    Integer block = locate_along(array, axis, start), inside = start, outside = extent + 1;
    for (Integer guess = start + width - 1; outside - inside > 1; guess++) {
        bool guessing = guess <= start + width && guess > inside && guess < outside;
        Integer tried = guessing ? guess : inside + (outside - inside) / 2;
        if (locate_along(array, axis, tried) == block)
            inside = tried;
        else
            outside = tried;
    }

    return outside;
}

/* Finds where the blocks along one axis start. GA's own pnga_locate_region is no substitute: it
 * misses blocks of cyclic arrays, and is too slow to use at each call. */
static bool find_starts(struct array *array, Integer number, Integer extent) {
    struct axis *axis = &array->axes[number];
    for (Integer start = 1, width = 1, room = 0;; axis->blocks++) {
        if (axis->blocks == room) {
            room = 2 * room + 8;
            Integer *larger = realloc(axis->starts, (size_t)room * sizeof *larger);
            if (!larger)
                return false;
            axis->starts = larger;
        }

        axis->starts[axis->blocks] = start;
        if (start > extent)
            return true;

        width = find_next_start(array, number, start, width, extent) - start;
        start += width;
    }
}

static Integer place_in_grid(const struct array *array, const Integer *position) {
    Integer place = 0;
    for (Integer i = array->dimensions; i-- > 0;)
        place = place * array->axes[i].processes + position[i] % array->axes[i].processes;
    return place;
}

static bool read_grid(struct array *array) {
    Integer shape[GA_MAX_DIM], position[GA_MAX_DIM], size = 1;
    pnga_get_proc_grid(array->handle, shape);

    for (Integer i = 0; i < array->dimensions; i++) {
        array->axes[i].processes = shape[i];
        size *= shape[i];
    }

    array->grid = size > 0 ? calloc((size_t)size, sizeof *array->grid) : NULL;
    for (Integer rank = 0; array->grid && rank < size; rank++) {
        pnga_get_proc_index(array->handle, rank, position);
        array->grid[place_in_grid(array, position)] = (int)rank;
    }

    return array->grid != NULL;
}

static int world_rank(const struct array *array, Integer rank) {
    /* The group of a mirrored array is the ranks of this host, and has no communicator. */
    return (int)(pnga_is_mirrored(array->handle) ? pnga_cluster_procid(pnga_cluster_nodeid(), rank)
                                                 : pnga_pgroup_absolute_id(array->group, rank));
}

int array_ask_owner(struct array *array, const Integer *position) {
    Integer subscript[GA_MAX_DIM], rank = 0;
    for (Integer i = 0; i < array->dimensions; i++)
        subscript[i] = array->axes[i].starts[position[i]];

    if (array->grid)
        rank = array->grid[place_in_grid(array, position)];
    else
        pnga_locate(array->handle, subscript, &rank);

    /* Where GA gives a block's number, the blocks go to the ranks in turn. */
    return world_rank(array, rank % array->group_size);
}

static bool read_layout(struct array *array) {
    Integer type, extents[GA_MAX_DIM];
    char distribution[64];
    uint64_t blocks = 1;

    pnga_inquire(array->handle, &type, &array->dimensions, extents);
    pnga_get_distribution_type(array->handle, distribution);
    array->element_bytes = array_type_bytes(type);
    array->group = pnga_get_pgroup(array->handle);
    array->group_size = pnga_pgroup_nnodes(array->group);
    array->own_rank = world_rank(array, pnga_pgroup_nodeid(array->group));

    for (Integer i = 0; i < array->dimensions; i++) {
        if (!find_starts(array, i, extents[i]))
            return false;
        blocks *= (uint64_t)array->axes[i].blocks;
    }

    if (blocks && blocks <= MOST_REMEMBERED_OWNERS)
        array->owners = calloc(blocks, sizeof *array->owners);

    bool has_grid = strcmp(distribution, "scalapack") == 0 || strstr(distribution, "tiled");
    return !has_grid || read_grid(array);
}

static void array_free(struct array *array) {
    for (int i = 0; i < GA_MAX_DIM; i++)
        free(array->axes[i].starts);

    free(array->grid);
    free(array->owners);
    free(array);
}

static struct array *read_array(Integer handle) {
    struct array *array = pnga_valid_handle(handle) ? calloc(1, sizeof *array) : NULL;
    if (!array)
        return NULL;

    array->handle = handle;
    read_name(array);
    if (read_layout(array))
        return array;

    array_free(array);
    return NULL;
}

static struct array **slot_of(Integer handle) { return &array_slots[handle & (ARRAY_SLOTS - 1)]; }

struct array *array_learn(Integer handle) {
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    if (!*slot_of(handle))
        PUBLISH(*slot_of(handle), read_array(handle));
    struct array *array = *slot_of(handle);
    pthread_mutex_unlock(&lock);

    errno = saved_errno;
    return array && array->handle == handle ? array : NULL;
}

void array_renamed(Integer handle) {
    struct array *array = ACQUIRE(*slot_of(handle));
    if (array && array->handle == handle)
        read_name(array);
}

void array_forget(Integer handle) {
    struct array *array = ACQUIRE(*slot_of(handle));
    if (!array)
        return;

    int saved_errno = errno;
    PUBLISH(*slot_of(handle), NULL);
    array_free(array);
    errno = saved_errno;
}

void array_forget_all(void) {
    for (Integer handle = 0; handle < ARRAY_SLOTS; handle++)
        array_forget(handle);
}
