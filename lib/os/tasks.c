#include "os/tasks.h"

#include "base/clock.h"
#include "base/compiler.h"
#include "base/file_write.h"
#include "os/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A CPU clock's id is the thread's, inverted, above these three bits. */
enum { CLOCK_BITS = 3, OF_THREAD = 4, USER_TIME = 1, ALL_TIME = 2 };

pid_t task_id_of(pthread_t thread) {
    clockid_t clock;
    return pthread_getcpuclockid(thread, &clock) == 0 ? ~(clock >> CLOCK_BITS) : 0;
}

clockid_t task_clock(pid_t id, bool user_time_only) {
    return (clockid_t)(~(unsigned)id << CLOCK_BITS | OF_THREAD |
                       (user_time_only ? USER_TIME : ALL_TIME));
}

uint64_t task_cpu_ns(pid_t id) {
    struct timespec used = {0};
    clock_gettime(task_clock(id, false), &used);
    return (uint64_t)used.tv_sec * NS_PER_SECOND + (uint64_t)used.tv_nsec;
}

/* The folder has two links, and one for each thread. */
unsigned task_count(void) {
    struct stat folder;
    bool is_known = stat("/proc/self/task", &folder) == 0 && folder.st_nlink > 2;
    return is_known ? (unsigned)folder.st_nlink - 2 : 0;
}

static void visit_task(int folder, const char *name, void *visit) {
    (void)folder;
    (*(void (**)(int))visit)((int)strtol(name, NULL, 10));
}

bool task_visit_all(void (*visit)(int id)) {
    return listing_visit_at(AT_FDCWD, "/proc/self/task", visit_task, (void *)&visit);
}

enum { LINE_BYTES = 256 };

static bool read_line(pid_t id, const char *name, char line[LINE_BYTES]) {
    snprintf(line, LINE_BYTES, "/proc/self/task/%d/%s", (int)id, name);
    int file = open(line, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;

    ssize_t length = read(file, line, LINE_BYTES - 1);
    close(file);
    length = length > 0 ? length : 0;
    line[length] = '\0';
    file_count_own((uint64_t)length, 0);
    return true;
}

bool task_read_turns(pid_t id, struct task_turns *turns) {
    char line[LINE_BYTES], *rest;
    if (!read_line(id, "schedstat", line) || !strtoull(line, &rest, 10))
        return false;

    turns->queued_ns = strtoull(rest, &rest, 10);
    turns->count = strtoull(rest, NULL, 10);
    return true;
}

/* The line is "running", or a system call's number, its six arguments and two addresses. */
static bool read_system_call(pid_t id, char line[LINE_BYTES]) {
    return read_line(id, "syscall", line);
}

/* `place` counts from 1; the call's number is at 0. */
static uint64_t word_of(const char *line, int place) {
    char *rest;
    uint64_t word = strtoull(line, &rest, 10);
    if (rest == line)
        return UINT64_MAX;

    while (place-- > 0)
        word = strtoull(rest, &rest, 16);
    return word;
}

enum { FUTEX_TIME_OUT = 4 };

bool task_sleeps_until_woken(pid_t id) {
    char line[LINE_BYTES];
    return read_system_call(id, line) && word_of(line, 0) == SYS_futex &&
           word_of(line, FUTEX_TIME_OUT) == 0;
}

/* Python before 3.11 sleeps by a select with no descriptors. */
static bool is_sleep(const char *line) {
    uint64_t call = word_of(line, 0);
    return call == SYS_nanosleep || call == SYS_clock_nanosleep ||
           (call == SYS_pselect6 && word_of(line, 1) == 0);
}

bool task_has_time_out(pid_t id) {
    /* A time-out is a pointer that may be NULL, or a number that may be negative. */
    static const struct {
        uint64_t call;
        int place;
        bool is_number;
    } waits[] = {
        {SYS_futex, FUTEX_TIME_OUT, false},
        {SYS_ppoll, 3, false},
        {SYS_pselect6, 5, false},
        {SYS_rt_sigtimedwait, 3, false},
        {SYS_epoll_pwait, 4, true},
#ifdef SYS_poll
        {SYS_poll, 3, true},
        {SYS_select, 5, false},
        {SYS_epoll_wait, 4, true},
#endif
    };

    char line[LINE_BYTES];
    if (!read_system_call(id, line))
        return false;

    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        uint64_t time_out = word_of(line, waits[i].place);
        if (word_of(line, 0) == waits[i].call)
            return waits[i].is_number ? (int32_t)time_out >= 0 : time_out != 0;
    }
    return is_sleep(line);
}

static void look_for_sleeper(int folder, const char *name, void *is_found) {
    char line[LINE_BYTES];
    (void)folder;
    if (read_system_call((pid_t)strtol(name, NULL, 10), line) && is_sleep(line))
        *(bool *)is_found = true;
}

bool task_any_sleeps(void) {
    bool is_found = false;
    return listing_visit_at(AT_FDCWD, "/proc/self/task", look_for_sleeper, &is_found) && is_found;
}

uint64_t task_time_a_nap(void) {
    enum { NAP_NS = 50000 }; /* Long enough to leave the CPU. */
    pid_t id = thread_id();

    uint64_t before_ns = task_cpu_ns(id);
    nanosleep(&(struct timespec){0, NAP_NS}, NULL);
    return task_cpu_ns(id) - before_ns;
}

enum task_state task_look(pid_t id, uintptr_t *stack_pointer, uintptr_t *instruction) {
    char line[LINE_BYTES];
    if (!read_system_call(id, line))
        return task_cpu_ns(id) ? TASK_RUNNING : TASK_GONE;

    char *last = strrchr(line, ' ');
    if (!last)
        return TASK_RUNNING;
    *last = '\0';
    const char *before = strrchr(line, ' ');
    *instruction = strtoull(last + 1, NULL, 16);
    *stack_pointer = before ? strtoull(before + 1, NULL, 16) : 0;

    /* The main thread stays listed after pthread_exit, with no addresses. */
    if (!*instruction)
        return TASK_GONE;
    return is_sleep(line) ? TASK_SLEEPING : TASK_WAITING;
}

static void close_descriptor(int folder, const char *name, void *unused) {
    int descriptor = (int)strtol(name, NULL, 10);
    (void)unused;
    if (descriptor != folder)
        close(descriptor);
}

void task_leave_shared_descriptors(void) {
    enum { CLOSE_RANGE_CALL = 436, UNSHARE_FIRST = 2 }; /* Since Linux 5.9. */
    if (syscall(CLOSE_RANGE_CALL, 0, ~0U, UNSHARE_FIRST) == 0 ||
        access("/proc/thread-self/fd", R_OK) != 0 || unshare(CLONE_FILES) != 0)
        return;

    close(0); /* The table may be full. */
    listing_visit_at(AT_FDCWD, "/proc/thread-self/fd", close_descriptor, NULL);
}

void task_wake_promptly(void) {
    enum { SHORTEST_SLICE_NS = 100000 };
    struct { /* The kernel's sched_attr, which glibc has only since 2.41. */
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t slice_ns, deadline_ns, period_ns;
    } attributes = {0};

    /* With the default slack of 50 us, a sleep ends with the kernel's tick if that is near. What a
     * program does just after each tick would then be seen too seldom. */
    prctl(PR_SET_TIMERSLACK, 1UL);

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;

    attributes.slice_ns = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

bool task_read_main_mask(uint64_t *blocked) {
    static const char label[] = "\nSigBlk:";
    char status[2048];
    int file = (int)syscall(SYS_openat, AT_FDCWD, "/proc/self/status", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;

    long length = syscall(SYS_read, file, status, sizeof status - 1);
    syscall(SYS_close, file);
    length = length > 0 ? length : 0;
    status[length] = '\0';
    file_count_own((uint64_t)length, 0);

    const char *line = strstr(status, label);
    if (line)
        *blocked = strtoull(line + strlen(label), NULL, 16);
    return line != NULL;
}

/* Its link to the program is then gone. */
bool task_main_has_ended(void) { return access("/proc/self/exe", F_OK) != 0 && errno == ENOENT; }
