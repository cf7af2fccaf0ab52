#include "modes/sampling/job/sampled_threads.h"

#include "base/clock.h"
#include "job/core/next_wait.h"
#include "job/process/signal_stacks.h"
#include "modes/sampling/job/sample_ring.h"
#include "modes/sampling/job/sample_signal.h"
#include "os/loader_lock.h"
#include "os/pages.h"
#include "os/stack_call.h"
#include "os/tasks.h"
#include "os/ticker.h"

#include <link.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { THREAD_LIMIT = 4096, WALKING_STACK_BYTES = 32 << 10, FORK_WAIT_LIMIT_MS = 1000 };

/* Never freed: a signal can outlive its timer. */
struct thread_memory {
    struct sample_ring ring;
    alignas(16) char walking_stack[WALKING_STACK_BYTES];
};

struct sampled_thread {
    struct thread_memory *memory;
    pid_t id; /* 0 if the place is free. */
    timer_t timer;
    bool armed, belongs_to_mpi;
    bool seen; /* By the scan that is under way. */
    struct sample_clock clock;
    /* In the thread's own memory, so it is set only if we will hear of that thread's end. */
    const struct team_member *member;
};

static struct {
    pthread_mutex_t lock; /* Taken after the runtime's, and never by the handler. */
    struct sampled_thread threads[THREAD_LIMIT];
    uint32_t count;
    struct sampling_settings settings;
    bool running, user_time_only, warned, mpi_is_starting;
    pid_t only_thread;
    pthread_key_t exit_key;
} sampled; /* It starts as zeros, the mutex too, so it takes no room in the library's file. */

/* thread_id, cached. Nothing here runs in a forked child, where the cached id would be stale. */
static pid_t own_id(void) {
    static THREAD_LOCAL pid_t id;
    if (!id)
        id = thread_id();
    return id;
}

static struct ranktap_sample sample_of(const struct sampled_thread *thread, uint64_t ns) {
    return (struct ranktap_sample){.ns = ns,
                                   .thread_id = SHARED_LOAD(thread->id),
                                   .mpi_thread = SHARED_LOAD(thread->belongs_to_mpi)};
}

/* Returns false if the time is left for a later sample. */
static bool add_sample(struct sampled_thread *thread, struct sample_source *source, uint64_t ns) {
    struct ranktap_sample sample = sample_of(thread, ns);
    if (!ns || !sample.thread_id || sample.thread_id == SHARED_LOAD(runtime.thread_starting_mpi))
        return true;

    return ring_add_sample(&thread->memory->ring, source, sample);
}

/* Needs the lock. */
static void count_rest(struct sampled_thread *thread) {
    if (!thread->armed)
        return;

    uint64_t ns = sample_clock_take_rest(&thread->clock);
    if (!ring_add_rest(&thread->memory->ring, thread_with_id(thread->id), sample_of(thread, ns)))
        sample_clock_give_back(&thread->clock, ns);
}

static struct timespec to_timespec(uint64_t ns) {
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static void set_timer(const struct sampled_thread *thread, uint64_t first_ns) {
    struct itimerspec times = {to_timespec(SHARED_LOAD(thread->clock.interval_ns)),
                               to_timespec(first_ns)};
    timer_settime(thread->timer, 0, &times, NULL);
}

/* In the handler. Another thread may have just deleted the timer. That is harmless, since the
 * kernel does not give its id to the next one. */
static void draw_next_interval(struct sampled_thread *thread) {
    uint64_t interval_ns = sample_schedule_draw(0);
    if (interval_ns == SHARED_LOAD(thread->clock.interval_ns))
        return;

    SHARED_STORE(thread->clock.interval_ns, interval_ns);
    set_timer(thread, interval_ns);
}

struct delivery {
    struct sampled_thread *thread;
    ucontext_t *context;
};

static void sample_self(void *argument) {
    const struct delivery *delivery = argument;
    struct sample_source source = {.thread = thread_locals.thread,
                                   .member = team_member_read(&team_member),
                                   .busy_frame = busy_frame};

    signal_stacks_provide(delivery->context);
    unwind_from_signal(&source.walk, delivery->context);

    uint64_t ns = sample_clock_take(&delivery->thread->clock);
    if (!add_sample(delivery->thread, &source, ns))
        sample_clock_give_back(&delivery->thread->clock, ns);
    draw_next_interval(delivery->thread);
}

static void on_signal(siginfo_t *info, ucontext_t *context) {
    uint32_t index = (uint32_t)info->si_value.sival_int;
    if (!ACQUIRE(sampled.running) || index >= ACQUIRE(sampled.count))
        return;

    int saved_errno = errno;
    struct sampled_thread *thread = &sampled.threads[index];
    if (ACQUIRE(thread->id) == own_id())
        stack_call(sample_self, &(struct delivery){thread, context},
                   thread->memory->walking_stack + WALKING_STACK_BYTES);
    errno = saved_errno;
}

void sampled_threads_warn(const struct sampling_settings *settings, const char *text) {
    if (settings->is_default)
        runtime_note(NULL, "fact", FACT_LEFT_OUT_PREFIX "sampling", text, NULL);
    else
        warn_for_rank(NULL, text);
}

static void warn_of_missed_thread(const char *reason) {
    struct error warning;
    error_format(&warning, "some threads are not sampled: %s", reason);
    if (!sampled.warned)
        sampled_threads_warn(&sampled.settings, warning.text);
    sampled.warned = true;
}

static bool is_on_wall_clock(pid_t id) {
    const struct ranktap_thread *lead = ACQUIRE(thread_lead);
    if (sampled.settings.schedule.kind == SAMPLE_MIXED)
        return lead && SHARED_LOAD(lead->id) == id;
    return sampled.settings.schedule.kind == SAMPLE_WALL;
}

static void start_clock(struct sampled_thread *thread) {
    ring_forget_stack(&thread->memory->ring);
    set_timer(thread, sample_clock_start(&thread->clock, thread->id, is_on_wall_clock(thread->id)));
}

static void arm(struct sampled_thread *thread) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLE_SIGNAL,
                             .sigev_value.sival_int = (int)(thread - sampled.threads)};
    event._sigev_un._tid = thread->id;

    thread->armed =
        timer_create(task_clock(thread->id, sampled.user_time_only), &event, &thread->timer) == 0;

    if (thread->armed)
        start_clock(thread);
    else if (errno != EINVAL) /* EINVAL means that the thread has just ended. */
        warn_of_missed_thread("no timer could be made; see ulimit -i");
}

static void disarm(struct sampled_thread *thread) {
    count_rest(thread);
    if (thread->armed)
        timer_delete(thread->timer);
    thread->armed = false;
}

static void release(struct sampled_thread *thread) {
    disarm(thread);
    PUBLISH(thread->id, 0);
}

static struct sampled_thread *find_thread(pid_t id) {
    for (uint32_t i = 0; i < sampled.count; i++) {
        if (sampled.threads[i].id == id)
            return &sampled.threads[i];
    }
    return NULL;
}

static struct sampled_thread *add_place(void) {
    void *memory =
        sampled.count < THREAD_LIMIT ? pages_allocate(sizeof(struct thread_memory)) : NULL;
    if (!memory) {
        warn_of_missed_thread("there is no room for so many");
        return NULL;
    }

    sampled.threads[sampled.count].memory = memory;
    PUBLISH(sampled.count, sampled.count + 1);
    return &sampled.threads[sampled.count - 1];
}

static struct sampled_thread *add_thread(pid_t id, bool belongs_to_mpi) {
    struct sampled_thread *thread = find_thread(0);
    if (!thread && !(thread = add_place()))
        return NULL;

    thread->member = id == own_id() && id == getpid() ? &team_member : NULL;
    SHARED_STORE(thread->belongs_to_mpi, belongs_to_mpi);
    PUBLISH(thread->id, id);
    return thread;
}

static void found_thread(int id) {
    if ((sampled.only_thread && id != sampled.only_thread) || ticker_has_id(id))
        return;

    struct sampled_thread *thread = find_thread(id);
    if (!thread && !(thread = add_thread(id, sampled.mpi_is_starting)))
        return;

    thread->seen = true;
    if (!thread->armed)
        arm(thread);
}

/* Finds the threads that pthread_create's wrapper has not told us of. */
static void scan_threads(void) {
    if (!task_visit_all(found_thread)) {
        warn_of_missed_thread("/proc/self/task cannot be read");
        return;
    }

    for (uint32_t i = 0; i < sampled.count; i++) {
        if (!sampled.threads[i].seen)
            release(&sampled.threads[i]);
        sampled.threads[i].seen = false;
    }
}

static void thread_ended(void *unused) {
    (void)unused;
    if (runtime.forked)
        return;

    pthread_mutex_lock(&sampled.lock);
    struct sampled_thread *thread = find_thread(own_id());
    if (thread)
        release(thread);
    pthread_mutex_unlock(&sampled.lock);
}

void sampled_threads_add_self(bool belongs_to_mpi) {
    struct guard guard;
    if (!ACQUIRE(sampled.settings.schedule.period_ns) || SHARED_LOAD(sampled.only_thread))
        return;

    guard_enter(&guard);
    thread_ended(NULL); /* A scan may have listed it already, or an earlier thread of this id. */

    pthread_mutex_lock(&sampled.lock);
    struct sampled_thread *thread = add_thread(own_id(), belongs_to_mpi);
    if (thread)
        thread->member = &team_member;
    if (thread && sampled.running)
        arm(thread);
    pthread_mutex_unlock(&sampled.lock);

    pthread_setspecific(sampled.exit_key, &sampled);
    guard_leave(&guard);
}

void sampled_threads_count_rest(void) {
    pthread_mutex_lock(&sampled.lock);
    for (uint32_t i = 0; i < sampled.count; i++)
        count_rest(&sampled.threads[i]);
    pthread_mutex_unlock(&sampled.lock);
}

void sampled_threads_drain(void (*visit)(const struct ranktap_sample *sample)) {
    uint32_t wait_count = next_wait_count();
    for (uint32_t i = 0; i < ACQUIRE(sampled.count); i++)
        ring_drain(&sampled.threads[i].memory->ring, visit);
    ring_finish_draining(wait_count);
}

struct waiting_sample {
    struct sampled_thread *thread;
    struct sample_source source;
    uint64_t ns;
    bool is_sleep, is_counted, needs_looks;
};

/* No library can be unloaded during a callback of dl_iterate_phdr. */
static int add_waiting_sample(struct dl_phdr_info *object, size_t size, void *argument) {
    struct waiting_sample *waiting = argument;
    (void)object, (void)size;

    waiting->is_counted = add_sample(waiting->thread, &waiting->source, waiting->ns);
    if (waiting->is_counted)
        sample_clock_count_wait(&waiting->thread->clock, waiting->ns, waiting->is_sleep);
    return 1;
}

/* Keeps a fork from happening during that callback, since the child would inherit the loader's list
 * locked. The wait has a limit: a fork from inside the program's own such callback could otherwise
 * wait for ever. */
static pthread_mutex_t fork_lock = PTHREAD_MUTEX_INITIALIZER;
static THREAD_LOCAL bool holds_fork_lock;

static void before_fork(void) {
    struct timespec deadline = clock_wall_deadline(FORK_WAIT_LIMIT_MS);
    holds_fork_lock = pthread_mutex_timedlock(&fork_lock, &deadline) == 0;
}

static void after_fork(void) {
    if (holds_fork_lock)
        pthread_mutex_unlock(&fork_lock);
}

/* Returns the thread's id if it may be waiting, and else 0. Its CPU clock tells that for much less
 * than a look in /proc costs. */
static pid_t read_clocks(struct waiting_sample *waiting) {
    struct sampled_thread *thread = waiting->thread;

    pthread_mutex_lock(&sampled.lock);
    pid_t id = thread->id;
    if (thread->armed)
        sample_clock_choose(&thread->clock, is_on_wall_clock(id));

    if (thread->armed && thread->clock.on_wall) {
        waiting->ns = sample_clock_watch(&thread->clock);
        waiting->source.waiting_cpu_ns = waiting->ns ? task_cpu_ns(id) : 0;
        waiting->needs_looks = !thread->clock.is_steady;
        if (thread->member)
            waiting->source.member = team_member_read(thread->member);
    }
    pthread_mutex_unlock(&sampled.lock);

    return waiting->source.waiting_cpu_ns ? id : 0;
}

/* The watcher's own waking ends a very brief nap, so a loop of them may hardly ever be found
 * asleep. Until a sample shows other code, the naps are taken to be where the last one was. */
static void count_missed_naps(const struct waiting_sample *waiting) {
    struct sampled_thread *thread = waiting->thread;

    pthread_mutex_lock(&sampled.lock);
    if (thread->armed && thread->clock.keeps_napping &&
        ring_extend_wait(&thread->memory->ring, waiting->source.thread,
                         sample_of(thread, waiting->ns)))
        sample_clock_count_wait(&thread->clock, waiting->ns, true);
    pthread_mutex_unlock(&sampled.lock);
}

/* Holds sampled.lock only briefly, and never while it takes the loader's list: a thread that holds
 * that list may be waiting for the lock. Returns whether the thread needs frequent looks. */
static bool watch_thread(struct sampled_thread *thread) {
    static uintptr_t page_copy[4096 / sizeof(uintptr_t)];
    struct waiting_sample waiting = {.thread = thread};

    pid_t id = read_clocks(&waiting);
    if (!id)
        return waiting.needs_looks;

    uintptr_t stack_pointer, instruction;
    waiting.source.thread = thread_with_id(id);
    enum task_state state = task_look(id, &stack_pointer, &instruction);
    waiting.is_sleep = state == TASK_SLEEPING;

    if (state == TASK_GONE) {
        pthread_mutex_lock(&sampled.lock);
        if (thread->id == id)
            release(thread);
        pthread_mutex_unlock(&sampled.lock);
    } else if (state != TASK_RUNNING && pthread_mutex_trylock(&fork_lock) == 0) {
        /* Whoever has the list may be about to wait for this thread to end. */
        if (loader_lock_try_list()) {
            unwind_from_waiting(&waiting.source.walk, stack_pointer, instruction, page_copy);
            dl_iterate_phdr(add_waiting_sample, &waiting);
            loader_lock_release_list();
        }
        pthread_mutex_unlock(&fork_lock);
    }

    if (!waiting.is_counted && state != TASK_GONE)
        count_missed_naps(&waiting);
    return waiting.needs_looks;
}

bool sampled_threads_watch(void) {
    enum { SCAN_EVERY_NS = 10000000 };
    static uint64_t scanned_ns;

    pthread_mutex_lock(&sampled.lock);
    if (sampled.running && !sampled.settings.told_of_threads &&
        clock_monotonic_ns() - scanned_ns >= SCAN_EVERY_NS) {
        scan_threads();
        scanned_ns = clock_monotonic_ns();
    }

    uint32_t watched = sampled.settings.schedule.kind == SAMPLE_CPU ? 0 : sampled.count;
    bool is_needed = !sampled.settings.told_of_threads || SHARED_LOAD(runtime.thread_starting_mpi);
    pthread_mutex_unlock(&sampled.lock);

    for (uint32_t i = 0; i < watched; i++)
        is_needed |= watch_thread(&sampled.threads[i]);

    sample_clock_price_naps();
    return is_needed;
}

/* Newer kernels send a CPU timer's signal once the thread is on its way back to the program. Older
 * ones send it from the tick, even inside a system call, which may then fail or return short. A
 * timer of user time expires only at a tick that interrupted the program itself. */
static bool kernel_signals_inside_calls(void) {
    struct utsname system;
    return uname(&system) != 0 || strverscmp(system.release, "5.10") < 0;
}

/* Does its work once. */
static bool prepare(void) {
    static bool prepared;
    if (prepared)
        return true;

    sampled.user_time_only = kernel_signals_inside_calls();
    prepared = sample_signal_take(on_signal) &&
               pthread_key_create(&sampled.exit_key, thread_ended) == 0 &&
               pthread_atfork(before_fork, after_fork, after_fork) == 0;
    return prepared;
}

/* Threads that are starting, and late signals, read these without the lock. */
static void apply(const struct sampling_settings *settings) {
    SHARED_STORE(sampled.only_thread, settings->main_thread_only ? own_id() : 0);
    sampled.settings.schedule.kind = settings->schedule.kind;
    sampled.settings.told_of_threads = settings->told_of_threads;
    sampled.settings.is_default = settings->is_default;
    PUBLISH(sampled.settings.schedule.period_ns, settings->schedule.period_ns);
}

bool sampled_threads_start(const struct sampling_settings *settings) {
    pthread_mutex_lock(&sampled.lock);
    bool ready = prepare();
    if (ready)
        apply(settings);

    PUBLISH(sampled.running, ready);
    if (ready)
        scan_threads();

    pthread_mutex_unlock(&sampled.lock);
    return ready;
}

void sampled_threads_stop(void) {
    pthread_mutex_lock(&sampled.lock);
    PUBLISH(sampled.running, false);
    for (uint32_t i = 0; i < sampled.count; i++)
        disarm(&sampled.threads[i]);
    pthread_mutex_unlock(&sampled.lock);
}

void sampled_threads_expect_mpi(bool mpi_is_starting) {
    pthread_mutex_lock(&sampled.lock);
    if (sampled.running && sampled.mpi_is_starting && !sampled.settings.told_of_threads)
        scan_threads();

    /* The next sample must not stand for any of MPI_Init. */
    struct sampled_thread *starter = find_thread(own_id());
    if (sampled.mpi_is_starting && !mpi_is_starting && starter && starter->armed)
        start_clock(starter);

    sampled.mpi_is_starting = mpi_is_starting;
    pthread_mutex_unlock(&sampled.lock);
}
