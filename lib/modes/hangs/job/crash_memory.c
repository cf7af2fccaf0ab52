#include "modes/hangs/job/crash_memory.h"

#include "base/clock.h"
#include "modes/hangs/job/memory_pool.h"
#include "os/ticker.h"

enum {
    SHORTEST_WAIT_NS = 20000000,
    FASTEST_BYTES_PER_NS = 8, /* Above the rate at which a thread can touch new memory. */
    LEAST_RISE_BYTES = 1 << 20,
    READINGS_TO_EXHAUSTION = 256,
};

#define POOL_LIFE_NS (5 * NS_PER_SECOND)
#define RISE_LIFE_NS (5 * NS_PER_SECOND)

static struct memory_files files;
static struct memory_pool pool;
static uint64_t pool_read_ns, resident_then_bytes, rose_ns;

static uint64_t excess(uint64_t value, uint64_t other) { return value > other ? value - other : 0; }

/* All ranks of a node ask the kernel the same, and in a cgroup it is slow to answer. So it is asked
 * only when the answer may have changed by enough to matter. */
static bool pool_is_due(uint64_t resident_bytes, uint64_t now_ns) {
    uint64_t change_bytes =
        excess(resident_bytes, resident_then_bytes) + excess(resident_then_bytes, resident_bytes);
    uint64_t left_bytes = excess(pool.limit_bytes, pool.used_bytes);

    return !pool_read_ns || now_ns - pool_read_ns >= POOL_LIFE_NS ||
           change_bytes >= LEAST_RISE_BYTES + left_bytes / READINGS_TO_EXHAUSTION;
}

uint64_t crash_memory_read(struct vitals *vitals) {
    uint64_t now_ns = clock_monotonic_ns(), resident_bytes;
    if (!memory_read_resident(&files, &resident_bytes))
        return ticker_until_beat();

    if (pool_is_due(resident_bytes, now_ns)) {
        pool = memory_read_pool(&files);
        pool_read_ns = now_ns;
        resident_then_bytes = resident_bytes;
    }

    uint64_t rise_bytes = excess(pool.used_bytes, vitals->pool_used_bytes);
    bool is_comparable = vitals->pool_limit_bytes && vitals->pool_is_cgroup == pool.is_cgroup;
    if (is_comparable && rise_bytes >= LEAST_RISE_BYTES) {
        rose_ns = now_ns;
        SHARED_STORE(vitals->pool_rise_bytes, rise_bytes);
    } else if (now_ns - rose_ns > RISE_LIFE_NS) {
        SHARED_STORE(vitals->pool_rise_bytes, 0);
    }

    SHARED_STORE(vitals->resident_bytes, resident_bytes);
    SHARED_STORE(vitals->pool_used_bytes, pool.used_bytes);
    SHARED_STORE(vitals->pool_limit_bytes, pool.limit_bytes);
    SHARED_STORE(vitals->pool_is_cgroup, pool.is_cgroup);

    uint64_t wait_ns = excess(pool.limit_bytes, pool.used_bytes) / FASTEST_BYTES_PER_NS;
    if (!pool.limit_bytes || wait_ns > TICKER_BEAT_NS)
        return ticker_until_beat();
    return wait_ns > SHORTEST_WAIT_NS ? wait_ns : SHORTEST_WAIT_NS;
}

void crash_memory_open(struct vitals *vitals) {
    memory_files_open(&files);
    crash_memory_read(vitals);
}
