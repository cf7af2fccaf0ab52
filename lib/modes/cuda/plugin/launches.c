#include "modes/cuda/plugin/launches.h"

#include "base/compiler.h"
#include "base/hash.h"

#include <pthread.h>

/* A slot holds the place in its low half, and the id in its high half. The slot's index gives the
 * id's lowest bits, so two of those serve as flags. */
static const uint64_t USED = UINT64_C(1) << 32, AWAITED = UINT64_C(1) << 33;
static uint64_t recent[LAUNCHES_RECENT];

/* The places of launches that lost their slot before any record came, as a long kernel's does. */
static struct map late;
static pthread_mutex_t late_lock = PTHREAD_MUTEX_INITIALIZER;

/* Of the launch in the slot that `sharing_id` would take. */
static uint32_t id_in(uint64_t entry, uint32_t sharing_id) {
    return (uint32_t)(entry >> 32) / LAUNCHES_RECENT * LAUNCHES_RECENT +
           sharing_id % LAUNCHES_RECENT;
}

static void keep_late(uint32_t id, uint32_t place) {
    pthread_mutex_lock(&late_lock);
    if (late.count >= LAUNCHES_MOST_LATE || !map_add(&late, id, place))
        map_free(&late);
    pthread_mutex_unlock(&late_lock);
}

void launches_add(uint32_t id, uint32_t place) {
    uint64_t *slot = &recent[id % LAUNCHES_RECENT], old = SHARED_LOAD(*slot);
    if ((old & AWAITED) && id_in(old, id) != id)
        keep_late(id_in(old, id), (uint32_t)old);

    PUBLISH(*slot, (uint64_t)(id - id % LAUNCHES_RECENT) << 32 | USED | AWAITED | place);
}

enum launch_record launches_find(uint32_t id, uint32_t *place) {
    uint64_t *slot = &recent[id % LAUNCHES_RECENT], entry = ACQUIRE(*slot);
    if ((entry & USED) && id_in(entry, id) == id) {
        *place = (uint32_t)entry;
        if (!(entry & AWAITED))
            return LAUNCH_LATER_RECORD;

        __atomic_compare_exchange_n(slot, &entry, entry & ~AWAITED, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
        return LAUNCH_FIRST_RECORD;
    }

    pthread_mutex_lock(&late_lock);
    uint32_t found = map_find(&late, id);
    pthread_mutex_unlock(&late_lock);

    *place = found == MAP_NONE ? 0 : found;
    return found == MAP_NONE ? LAUNCH_NOT_SEEN : LAUNCH_FIRST_RECORD;
}
