#include "modes/hangs/job/clock_reads.h"

#include "base/clock.h"
#include "base/compiler.h"
#include "base/text.h"
#include "job/core/scripts.h"
#include "os/divert.h"
#include "os/loaded.h"

#define QUIET_NS (2 * (uint64_t)NS_PER_SECOND)

/* The clocks that are watched take up to three words, and return one or nothing. */
typedef long clock_function(long, long, long);

static bool was_read;
static clock_function *originals[8];

/* Threads that only load the flag can all keep it in their caches. */
HOT_INLINE void note_read(void) {
    if (!SHARED_LOAD(was_read))
        SHARED_STORE(was_read, true);
}

#define EACH_RELAY(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define DEFINE_RELAY(number)                             \
    static long relay_##number(long a, long b, long c) { \
        note_read();                                     \
        return ACQUIRE(originals[number])(a, b, c);      \
    }
#define RELAY_ADDRESS(number) relay_##number,

EACH_RELAY(DEFINE_RELAY)
static clock_function *const relays[] = {EACH_RELAY(RELAY_ADDRESS)};

static struct {
    struct dl_phdr_info executable;
    void **slots[COUNT_OF(relays)];
    uint32_t count;
    bool has_unwatched;     /* A timer, or a clock that no relay can serve. */
    uint64_t quiet_from_ns; /* In the stall; 0 before the clocks are watched in it. */
} clocks;

static bool has_any_prefix(const char *name, const char *const *prefixes) {
    while (*prefixes && !has_prefix(name, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

static bool is_plain_clock(const char *name) {
    static const char *const names[] = {"time",         "times",        "clock",    "clock_gettime",
                                        "gettimeofday", "timespec_get", "getrusage"};
    static const char *const families[] = {"_ZNSt6chrono3_V2", "_ZNSt3__16chrono12steady_clock3now",
                                           "_gfortran_system_clock", "_gfortran_cpu_time", NULL};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return has_any_prefix(name, families);
}

static bool note_import(const struct dl_phdr_info *object, const char *name, void **slot,
                        const void *context) {
    /* clang-format off */
    static const char *const others[] = {
        "alarm", "ualarm", "setitimer", "timer_create", "timerfd_create", "omp_get_wtime",
        "_ZNSt6chrono", "_ZNSt3__16chrono", "_gfortran_date_and_time", NULL};
    /* clang-format on */
    (void)context;

    bool is_plain = is_plain_clock(name);
    if (is_plain && loaded_is_call_slot(object, slot) && clocks.count < COUNT_OF(clocks.slots))
        clocks.slots[clocks.count++] = slot;
    else
        clocks.has_unwatched |= is_plain || has_any_prefix(name, others);
    return false;
}

/* The first object is the executable. */
static int search_executable(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size, (void)unused;
    clocks.executable = *object;
    loaded_visit_imports(object, note_import, NULL);
    return 1;
}

void clock_reads_begin(void) { dl_iterate_phdr(search_executable, NULL); }

/* Until its first call, an import leads into the executable itself, and is left alone. */
static void insert_relays(void) {
    for (uint32_t i = 0; i < clocks.count; i++) {
        void *target = SHARED_LOAD(*clocks.slots[i]);
        if (!target || target == (void *)relays[i] ||
            loaded_segment(&clocks.executable, PT_LOAD, target))
            continue;

        /* If it has changed since, another tool leads its calls on to the relay. */
        if (!originals[i]) {
            PUBLISH(originals[i], (clock_function *)target);
            divert_word(&clocks.executable, (uintptr_t *)clocks.slots[i], (uintptr_t)relays[i]);
        }
        SHARED_STORE(was_read, true);
    }
}

bool clock_reads_may_matter(uint64_t still_ns, bool is_looping) {
    if (clocks.has_unwatched || ACQUIRE(script_reader))
        return true;
    if (!clocks.count)
        return false;

    if (still_ns < clocks.quiet_from_ns)
        clocks.quiet_from_ns = 0;
    if (!still_ns || !(is_looping || clocks.quiet_from_ns))
        return true;

    insert_relays();
    if (__atomic_exchange_n(&was_read, false, __ATOMIC_RELAXED) || !clocks.quiet_from_ns)
        clocks.quiet_from_ns = still_ns;
    return still_ns < clocks.quiet_from_ns + QUIET_NS;
}
