#include "job/core/repeats.h"

#include "base/clock.h"
#include "base/hash.h"
#include "job/core/scripts.h"
#include "os/tasks.h"

enum { STACK_WORDS = 256, KNOWN_STATES = 4096, WRAPPER_DEPTH = 8, LONG_SLEEP_NS = 1500000000 };
enum { ASKING_PERIOD_NS = 500000000 };

struct repeats repeats;

static uint64_t hash_stack(struct unwind walk) {
    uint64_t hash = 0;
    uintptr_t word, top = walk.registers[UNWIND_SP];
    for (size_t i = 0; i < STACK_WORDS && unwind_read_stack(&walk, top + i * sizeof word, &word);
         i++)
        hash = hash_step(hash, word);
    return hash;
}

static uint64_t hash_state(const struct unwind *walk) {
    uint64_t hash = hash_stack(*walk);
    for (int i = 0; i < CPU_REGISTERS; i++)
        hash = hash_step(hash, i == UNWIND_PC ? 0 : walk->registers[i]);
    return hash;
}

static bool is_new(uint64_t hash) {
    static uint32_t known[KNOWN_STATES];
    uint32_t state = (uint32_t)(hash_step(hash, SHARED_LOAD(repeats.stall)) >> 32);
    return __atomic_exchange_n(&known[state % KNOWN_STATES], state, __ATOMIC_RELAXED) != state;
}

static void count_look(bool found_new_state) {
    __atomic_fetch_add(&repeats.new_states, found_new_state, __ATOMIC_RELAXED);
    __atomic_fetch_add(&repeats.looks, 1, __ATOMIC_RELAXED);
}

void repeats_note_running(const struct unwind *walk) { count_look(is_new(hash_state(walk))); }

/* An interpreter's state also changes once or twice as it optimises a loop. */
static bool script_keeps_changing(const struct script_reader *scripts, pid_t id) {
    enum { LEAST_IN_A_ROW = 3 };
    static uint64_t in_a_row;

    in_a_row = is_new(scripts->state(id)) ? in_a_row + 1 : 0;
    return in_a_row >= LEAST_IN_A_ROW;
}

void repeats_note_waiting(const struct unwind *walk, pid_t id, uint64_t cpu_ns) {
    static struct wait {
        uint64_t cpu_ns, began_ns, asked_ns;
        bool ends_by_itself;
    } wait;

    /* Each wait counts once. An interpreter keeps the time of its next waking on the stack. */
    if (cpu_ns != wait.cpu_ns) {
        wait = (struct wait){.cpu_ns = cpu_ns, .began_ns = clock_monotonic_ns()};
        const struct script_reader *scripts = ACQUIRE(script_reader);
        count_look(scripts ? script_keeps_changing(scripts, id) : is_new(hash_state(walk)));
        __atomic_fetch_add(&repeats.new_waits, 1, __ATOMIC_RELAXED);
    }

    /* It may be waiting for the thread that sleeps. */
    uint64_t now_ns = clock_monotonic_ns();
    if (now_ns - wait.began_ns >= LONG_SLEEP_NS && now_ns - wait.asked_ns >= ASKING_PERIOD_NS) {
        wait.asked_ns = now_ns;
        wait.ends_by_itself = task_has_time_out(id) || task_any_sleeps();
    }
    if (wait.ends_by_itself)
        __atomic_fetch_add(&repeats.long_sleeps, 1, __ATOMIC_RELAXED);
}

/* The other registers hold what earlier calls have left there. */
OUT_OF_LINE uint64_t repeats_state_of_caller(const void *wrapper_stack) {
    static const uint8_t preserved[] = {CPU_SAVED_REGISTERS};
    int saved_errno = errno;
    struct unwind walk;

    unwind_from_here(&walk);
    for (int steps = 0; steps < WRAPPER_DEPTH; steps++) {
        if (walk.registers[UNWIND_SP] >= (uintptr_t)wrapper_stack || !unwind_step(&walk))
            break;
    }

    uint64_t hash = hash_stack(walk);
    for (size_t i = 0; i < COUNT_OF(preserved); i++)
        hash = hash_step(hash, walk.registers[preserved[i]]);

    errno = saved_errno;
    return hash;
}
