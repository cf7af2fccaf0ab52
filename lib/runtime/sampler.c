#include "runtime/sampler.h"

#include "base/clock.h"
#include "base/unwind.h"
#include "runtime/channel.h"
#include "runtime/sample_ring.h"
#include "runtime/ticker.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    THREAD_LIMIT = 4096,
    SAMPLES_PER_DRAIN = 20,
    LEAST_DRAIN_NS = 10000000,
    MOST_DRAIN_NS = 100000000
};

struct sampled_thread {
    struct sample_ring *ring; /* Never freed: a signal can outlive its timer. */
    pid_t id;                 /* 0 if the place is free. */
    timer_t timer;
    bool armed, belongs_to_mpi, seen;
    /* It has run since the sampler started. Until then it may be in a sleep that began unguarded,
     * so it is timed by its CPU clock. */
    bool guarded;
    bool on_wall_clock;
};

struct listener {
    void (*take)(void *state, const struct ranktap_sample *sample);
    void *state;
};

static struct {
    pthread_mutex_t lock; /* Taken after the runtime's, and never by the handler. */
    struct sampled_thread threads[THREAD_LIMIT];
    uint32_t count;
    ARRAY(struct listener) listeners; /* Of the channels that are started. */
    uint64_t period_ns;               /* 0 until a channel has asked. */
    bool wall_clock, wrapped, given_up, warned, mpi_is_starting;
    pid_t only_thread;
    pthread_key_t exit_key;
    struct ticker ticker;
} sampler; /* All zero, the mutex too, so that it takes no room in the file. */

bool sampler_running;
THREAD_LOCAL volatile sig_atomic_t sampler_is_muted;
static THREAD_LOCAL bool is_mpi_thread;

/* Nothing here runs in a forked child, where the id would be stale. */
static pid_t own_id(void) {
    static THREAD_LOCAL pid_t id;
    return id ? id : (id = (pid_t)syscall(SYS_gettid));
}

static void on_signal(int number, siginfo_t *info, void *context) {
    uint32_t index = (uint32_t)info->si_value.sival_int;
    (void)number;
    if (info->si_code != SI_TIMER || !ACQUIRE(sampler_running) || index >= ACQUIRE(sampler.count))
        return;
    int saved_errno = errno;
    struct sampled_thread *thread = &sampler.threads[index];
    pid_t id = own_id();
    if (ACQUIRE(thread->id) == id) {
        /* Periods that passed unseen count too: CPU timers fire only at the kernel's tick. */
        struct ranktap_sample sample = {.ns = (1 + (uint64_t)info->si_overrun) * sampler.period_ns,
                                        .thread_id = id,
                                        .mpi_thread = SHARED_LOAD(thread->belongs_to_mpi)};
        if (!sampler_is_muted)
            ring_add_sample(thread->ring, context, sample);
        SHARED_STORE(thread->guarded, true);
    }
    errno = saved_errno;
}

static void warn_of_missed_thread(const char *reason) {
    struct error words;
    error_format(&words, "some threads are not sampled: %s", reason);
    if (!sampler.warned)
        runtime_warn(NULL, words.text);
    sampler.warned = true;
}

static struct timespec to_timespec(uint64_t ns) {
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static void arm(struct sampled_thread *thread) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLER_SIGNAL,
                             .sigev_value.sival_int = (int)(thread - sampler.threads)};
    event._sigev_un._tid = thread->id;
    /* What pthread_getcpuclockid gives, for a thread known only by its id. */
    clockid_t cpu_clock = (clockid_t)(~(unsigned)thread->id << 3 | 6);
    /* A random first period treats short threads fairly. */
    uint64_t first_ns = 1 + (clock_monotonic_ns() * HASH_MULTIPLIER >> 20) % sampler.period_ns;
    struct itimerspec times = {to_timespec(sampler.period_ns), to_timespec(first_ns)};
    thread->on_wall_clock =
        sampler.wall_clock && (SHARED_LOAD(thread->guarded) || thread->id == own_id());
    thread->armed = timer_create(thread->on_wall_clock ? CLOCK_MONOTONIC : cpu_clock, &event,
                                 &thread->timer) == 0;
    if (thread->armed)
        timer_settime(thread->timer, 0, &times, NULL);
    else if (errno != EINVAL) /* That one means it has just ended. */
        warn_of_missed_thread("no timer could be made; see ulimit -i");
}

static void disarm(struct sampled_thread *thread) {
    if (thread->armed)
        timer_delete(thread->timer);
    thread->armed = false;
}

static void release(struct sampled_thread *thread) {
    disarm(thread);
    SHARED_STORE(thread->guarded, false);
    PUBLISH(thread->id, 0);
}

static struct sampled_thread *find_thread(pid_t id) {
    for (uint32_t i = 0; i < sampler.count; i++) {
        if (sampler.threads[i].id == id)
            return &sampler.threads[i];
    }
    return NULL;
}

static struct sampled_thread *add_thread(pid_t id, bool belongs_to_mpi) {
    struct sampled_thread *thread = find_thread(0);
    if (!thread) {
        void *ring = sampler.count == THREAD_LIMIT
                         ? MAP_FAILED
                         : mmap(NULL, sizeof *thread->ring, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (ring == MAP_FAILED) {
            warn_of_missed_thread("there is no room for so many");
            return NULL;
        }
        thread = &sampler.threads[sampler.count];
        thread->ring = ring;
        PUBLISH(sampler.count, sampler.count + 1);
    }
    SHARED_STORE(thread->belongs_to_mpi, belongs_to_mpi);
    PUBLISH(thread->id, id);
    return thread;
}

/* Such a thread, as ours are, wants no signals, or collects them for the program. */
static bool blocks_signal(pid_t id) {
    char line[256];
    unsigned long long mask = ~0ULL;
    snprintf(line, sizeof line, "/proc/self/task/%d/status", (int)id);
    FILE *status = fopen(line, "re");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, "SigBlk:", strlen("SigBlk:")) == 0)
            mask = strtoull(line + strlen("SigBlk:"), NULL, 16);
    }
    if (status)
        fclose(status);
    return mask >> (SAMPLER_SIGNAL - 1) & 1;
}

/* Finds the threads that pthread_create's wrapper has not told us of. */
static void scan_threads(void) {
    DIR *folder = opendir("/proc/self/task");
    if (!folder) {
        warn_of_missed_thread("/proc/self/task cannot be read");
        return;
    }
    for (struct dirent *entry; (entry = readdir(folder));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!id || (sampler.only_thread && id != sampler.only_thread))
            continue;
        struct sampled_thread *thread = find_thread(id);
        if (!thread && !(thread = add_thread(id, sampler.mpi_is_starting)))
            continue;
        thread->seen = true;
        if (!thread->armed && !blocks_signal(id))
            arm(thread);
    }
    closedir(folder);
    for (uint32_t i = 0; i < sampler.count; i++) {
        if (!sampler.threads[i].seen)
            release(&sampler.threads[i]);
        sampler.threads[i].seen = false;
    }
}

static void thread_ended(void *unused) {
    (void)unused;
    if (runtime.forked)
        return;
    pthread_mutex_lock(&sampler.lock);
    struct sampled_thread *thread = find_thread(own_id());
    if (thread)
        release(thread);
    pthread_mutex_unlock(&sampler.lock);
}

bool sampler_creates_for_mpi(void) {
    const struct journal_node *node = thread_locals.thread->tree.current;
    return is_mpi_thread || (node && node->record.type == JOURNAL_MPI_CALL);
}

void sampler_thread_began(bool belongs_to_mpi) {
    sigset_t blocked;
    is_mpi_thread = belongs_to_mpi;
    pthread_sigmask(SIG_SETMASK, NULL, &blocked);
    if (sigismember(&blocked, SAMPLER_SIGNAL) || sampler.only_thread)
        return;
    struct guard guard;
    guard_enter(&guard);
    thread_ended(NULL); /* A scan may have met it first, or an earlier thread of this id. */
    pthread_mutex_lock(&sampler.lock);
    struct sampled_thread *thread = add_thread(own_id(), belongs_to_mpi);
    if (thread && sampler_running)
        arm(thread);
    pthread_mutex_unlock(&sampler.lock);
    pthread_setspecific(sampler.exit_key, &sampler);
    guard_leave(&guard);
}

static void tell_listeners(const struct ranktap_sample *sample) {
    for (uint32_t i = 0; i < sampler.listeners.count; i++)
        sampler.listeners.items[i].take(sampler.listeners.items[i].state, sample);
}

void sampler_drain(void) {
    pthread_mutex_lock(&sampler.lock);
    for (uint32_t i = 0; i < sampler.count; i++)
        ring_drain(sampler.threads[i].ring, tell_listeners);
    pthread_mutex_unlock(&sampler.lock);
}

void sampler_add_listener(struct ranktap_channel *channel,
                          void (*take)(void *state, const struct ranktap_sample *sample)) {
    if (channel->being_opened)
        channel->being_opened->take_sample = take;
}

static void add_listeners(const struct ranktap_channel *channel) {
    for (uint32_t i = 0; i < channel->openings.count; i++) {
        const struct opening *opening = channel->openings.items[i];
        struct listener *listener = opening->take_sample ? ARRAY_ADD(sampler.listeners) : NULL;
        if (listener)
            *listener = (struct listener){opening->take_sample, opening->state};
    }
}

static void stop_timers(void) {
    PUBLISH(sampler_running, false);
    for (uint32_t i = 0; i < sampler.count; i++) {
        disarm(&sampler.threads[i]);
        SHARED_STORE(sampler.threads[i].guarded, false);
    }
}

static void move_to_wall_clock(void) {
    for (uint32_t i = 0; i < sampler.count; i++) {
        struct sampled_thread *thread = &sampler.threads[i];
        if (thread->armed && !thread->on_wall_clock && SHARED_LOAD(thread->guarded)) {
            disarm(thread);
            arm(thread);
        }
    }
}

static bool still_has_signal(void) {
    struct sigaction action;
    sigaction(SAMPLER_SIGNAL, NULL, &action);
    if (action.sa_sigaction == on_signal)
        return true;
    sampler.given_up = true;
    runtime_warn(NULL, "sampling stopped early, because the program took SIGURG for itself");
    return false;
}

static bool tick(void) {
    sampler_drain();
    pthread_mutex_lock(&sampler.lock);
    if (sampler_running && !still_has_signal())
        stop_timers();
    if (sampler_running && !sampler.wrapped)
        scan_threads();
    if (sampler.wall_clock)
        move_to_wall_clock();
    pthread_mutex_unlock(&sampler.lock);
    return true;
}

void sampler_update(void) {
    bool wanted = false;
    if (!sampler.period_ns)
        return;
    sampler_drain();
    pthread_mutex_lock(&sampler.lock);
    sampler.listeners.count = 0;
    for (uint32_t i = 0; i < runtime.channels.count; i++) {
        const struct ranktap_channel *channel = runtime.channels.items[i];
        if (channel->samples && channel->started) {
            wanted = true;
            add_listeners(channel);
        }
    }
    bool starts = wanted && !sampler_running && !sampler.given_up && still_has_signal();
    if (starts)
        PUBLISH(sampler_running, true);
    if (!wanted)
        stop_timers();
    if (starts || (sampler_running && sampler.mpi_is_starting && !sampler.wrapped))
        scan_threads();
    sampler.mpi_is_starting = runtime.mpi_is_live && runtime.phase == JOB_NONE;
    pthread_mutex_unlock(&sampler.lock);
    uint64_t drain_ns = sampler.period_ns * SAMPLES_PER_DRAIN;
    drain_ns = drain_ns < LEAST_DRAIN_NS ? LEAST_DRAIN_NS : drain_ns;
    if (starts)
        ticker_start(&sampler.ticker, drain_ns < MOST_DRAIN_NS ? drain_ns : MOST_DRAIN_NS, tick);
    if (!wanted)
        ticker_stop(&sampler.ticker);
}

static bool take_signal(void) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART}, old;
    /* A handler of the program's that ran inside ours might never return. */
    sigfillset(&action.sa_mask);
    return sigaction(SAMPLER_SIGNAL, NULL, &old) == 0 &&
           (old.sa_handler == SIG_DFL || old.sa_handler == SIG_IGN) &&
           pthread_key_create(&sampler.exit_key, thread_ended) == 0 &&
           sigaction(SAMPLER_SIGNAL, &action, NULL) == 0;
}

void sampler_notice_channel(struct ranktap_channel *channel) {
    const struct spec_channel *spec = channel->spec;
    if (!spec_enabled(spec, "sampling"))
        return;
    if (!UNWIND_WORKS || (!sampler.period_ns && !take_signal())) {
        runtime_tell(channel, UNWIND_WORKS ? "sampling is off, because the program uses SIGURG"
                                           : "sampling is off: it needs " UNWIND_NEEDS);
        return;
    }
    uint64_t period_ns = NS_PER_SECOND / strtoul(spec_value(spec, "sample.frequency"), NULL, 10);
    bool wall_clock = strcasecmp(spec_value(spec, "sample.clock"), "wall") == 0;
    bool wrapped = libc_wrappers_in_force && libc_wrappers_in_force();
    if (wall_clock && !wrapped)
        runtime_tell(channel, "sample.clock=wall would cut sleeps short unless libranktap.so is "
                              "linked or preloaded, so CPU time is sampled");
    wall_clock &= wrapped;
    bool main_only = spec_enabled(spec, "main_thread_only");
    if (!sampler.period_ns) {
        sampler.period_ns = period_ns;
        sampler.wall_clock = wall_clock;
        sampler.wrapped = wrapped;
        sampler.only_thread = main_only ? own_id() : 0;
    } else if (period_ns != sampler.period_ns || wall_clock != sampler.wall_clock ||
               main_only != (sampler.only_thread != 0)) {
        runtime_tell(channel, "configs share one sampler, so the first one's sample.frequency, "
                              "sample.clock and main_thread_only hold");
    }
    channel->samples = true;
    char digits[24];
    snprintf(digits, sizeof digits, "%llu", (unsigned long long)sampler.period_ns);
    runtime_note(channel, "sampling", digits, spec_value(spec, "callpath"),
                 spec_value(spec, "source.function"), spec_value(spec, "source.module"),
                 spec_value(spec, "source.location"),
                 strcmp(spec->config->name, "sample-profile") == 0 ? "true" : "false", NULL);
    snprintf(digits, sizeof digits, "%llu",
             (unsigned long long)(NS_PER_SECOND / sampler.period_ns));
    runtime_note(channel, "global", "ranktap.sample.frequency", digits, "2", NULL);
    runtime_note(channel, "global", "ranktap.sample.clock", sampler.wall_clock ? "wall" : "cpu",
                 "0", NULL);
}
