#include "os/ticker.h"

#include "base/clock.h"
#include "os/loaded.h"
#include "os/own_time.h"
#include "os/tasks.h"

#include <time.h>
#include <unistd.h>

/* The default stack follows `ulimit -s`, which some sites set to gigabytes. */
enum { TICKER_LIMIT = 16, STACK_BYTES = 2 << 20 };

/* Asking whether the program has ended costs more than most ticks do. */
enum { ASKING_PERIOD_NS = 900000000 };

static pthread_mutex_t ids_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t ids[TICKER_LIMIT]; /* 0 is a free place. */
static THREAD_LOCAL bool is_starting;

bool ticker_is_starting(void) { return is_starting; }

static uint64_t until_multiple(uint64_t step_ns, uint64_t least_ns) {
    return least_ns + step_ns - (clock_wall_ns() + least_ns) % step_ns;
}

uint64_t ticker_until_beat(void) { return until_multiple(TICKER_BEAT_NS, TICKER_BEAT_NS / 8); }

uint64_t ticker_until_half_beat(void) {
    return until_multiple(TICKER_BEAT_NS / 2, TICKER_BEAT_NS / 16);
}

uint64_t ticker_until_shared_moment(uint64_t least_ns, uint64_t leeway_ns) {
    uint64_t step_ns = TICKER_BEAT_NS;
    while (step_ns > leeway_ns && step_ns % 2 == 0)
        step_ns /= 2;

    return until_multiple(step_ns, least_ns);
}

/* Needs the lock. */
static void replace_id(pid_t old, pid_t new) {
    for (size_t i = 0; i < TICKER_LIMIT; i++) {
        if (ids[i] == old) {
            ids[i] = new;
            return;
        }
    }
}

static unsigned count_ids(pid_t id) {
    unsigned count = 0;
    pthread_mutex_lock(&ids_lock);
    for (size_t i = 0; i < TICKER_LIMIT; i++)
        count += ids[i] == id;
    pthread_mutex_unlock(&ids_lock);
    return count;
}

unsigned ticker_count(void) { return TICKER_LIMIT - count_ids(0); }

bool ticker_has_id(pid_t id) { return count_ids(id) > 0; }

/* After pthread_exit in main, the process ends with its last thread. Main stays listed. */
static bool program_has_ended(void) {
    if (!task_main_has_ended())
        return false;

    unsigned tickers = ticker_count();
    return task_count() == 1 + tickers && tickers == ticker_count();
}

/* Returns false if the ticker is told to stop. */
static bool wait_a_period(struct ticker *ticker) {
    uint64_t due = clock_monotonic_ns() + ticker->period_ns;
    struct timespec until = {(time_t)(due / NS_PER_SECOND), (long)(due % NS_PER_SECOND)};

    pthread_mutex_lock(&ticker->lock);
    while (!ticker->stopping && pthread_cond_timedwait(&ticker->wake, &ticker->lock, &until) == 0) {
    }
    bool continues = !ticker->stopping;
    pthread_mutex_unlock(&ticker->lock);
    return continues;
}

static void *run(void *argument) {
    struct ticker *ticker = argument;
    bool ended = false;
    if (ticker->is_companion)
        task_leave_shared_descriptors();

    pid_t id = thread_id();
    uint64_t counted_ns = 0, asked_ns = 0;
    while (!ended && wait_a_period(ticker) && ticker->tick()) {
        uint64_t now_ns = clock_monotonic_ns();
        if (!ticker->is_companion && now_ns - asked_ns >= ASKING_PERIOD_NS) {
            ended = program_has_ended();
            asked_ns = now_ns;
        }

        uint64_t used_ns = task_cpu_ns(id);
        own_time_add(used_ns > counted_ns ? used_ns - counted_ns : 0);
        counted_ns = used_ns;
    }

    if (ticker->companion)
        ticker_stop(ticker->companion);
    pthread_mutex_lock(&ids_lock);
    replace_id(ticker->id, 0);
    pthread_mutex_unlock(&ids_lock);

    if (ended) /* The program's exit handlers may run on this thread. */
        pthread_sigmask(SIG_SETMASK, &ticker->creator_mask, NULL);
    return NULL;
}

static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *bytes) {
    const ElfW(Phdr) *segment = loaded_segment(object, PT_TLS, NULL);
    (void)size;
    if (segment)
        *(size_t *)bytes += segment->p_memsz + segment->p_align;
    return 0;
}

/* The one that the program itself would call. A sanitizer crashes on a thread that it did not
 * start. */
static __typeof__(&pthread_create) first_pthread_create(void) {
    struct dl_phdr_info first;
    if (!loaded_find_definer("pthread_create", &first))
        return pthread_create; /* The program is static. */
    return (__typeof__(&pthread_create))loaded_symbol(&first, "pthread_create");
}

static bool create_thread(struct ticker *ticker) {
    pthread_attr_t attributes;
    sigset_t all;
    size_t stack_bytes = STACK_BYTES;

    dl_iterate_phdr(add_thread_locals, &stack_bytes); /* libc takes them out of the stack. */
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &ticker->creator_mask);

    __typeof__(&pthread_create) create = first_pthread_create();

    /* Under the lock, so that no listing of threads takes it for the program's. */
    pthread_mutex_lock(&ids_lock);
    is_starting = true;
    bool created = create(&ticker->thread, &attributes, run, ticker) == 0;
    is_starting = false;
    if (created) {
        ticker->id = task_id_of(ticker->thread);
        replace_id(0, ticker->id);
        pthread_setname_np(ticker->thread, "ranktap");
    }
    pthread_mutex_unlock(&ids_lock);

    pthread_sigmask(SIG_SETMASK, &ticker->creator_mask, NULL);
    pthread_attr_destroy(&attributes);
    return created;
}

void ticker_start(struct ticker *ticker, uint64_t period_ns, uint64_t companions_period_ns) {
    pthread_condattr_t monotonic;
    if (ticker->running)
        return;

    if (companions_period_ns) {
        ticker->companion->is_companion = true;
        ticker_start(ticker->companion, companions_period_ns, 0);
    }

    ticker->period_ns = period_ns;
    ticker->stopping = false;
    pthread_mutex_init(&ticker->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&ticker->wake, &monotonic);
    pthread_condattr_destroy(&monotonic);

    ticker->running = create_thread(ticker);
    if (!ticker->running && ticker->companion)
        ticker_stop(ticker->companion);
}

void ticker_stop(struct ticker *ticker) {
    if (!ticker->running)
        return;

    pthread_mutex_lock(&ticker->lock);
    ticker->stopping = true;
    pthread_cond_signal(&ticker->wake);
    pthread_mutex_unlock(&ticker->lock);

    if (!pthread_equal(ticker->thread, pthread_self()))
        pthread_join(ticker->thread, NULL);
    pthread_cond_destroy(&ticker->wake);
    ticker->running = false;
}
