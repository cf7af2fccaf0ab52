#include "job/core/watched.h"

struct watched watched;

uint64_t watched_share(const struct watch_communicator *communicator) {
    uint64_t hash = communicator->ring[(communicator->collectives - 1) % WATCH_RING].hash;
    uint64_t members = (uint64_t)communicator->size + (uint64_t)communicator->remote_size;

    bool is_first = communicator->rank == 0 && communicator->side == 0;
    return is_first ? (1 - members) * hash : hash;
}

void watched_note_loss(uint32_t lost) {
    if (!(SHARED_LOAD(watched.process->lost) & lost))
        __atomic_or_fetch(&watched.process->lost, lost, __ATOMIC_RELAXED);
}
