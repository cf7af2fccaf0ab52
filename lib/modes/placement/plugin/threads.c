/* Which of the process's threads are the program's, and how they are bound. */
#include "modes/placement/plugin/placement.h"

#include "base/array.h"
#include "base/file.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { BINDING_LIMIT = 1024 };

/* A thread that existed when MPI started. */
struct early_thread {
    int id;
    bool made_by_mpi;
    uint64_t cpu_ns;
};

struct binding {
    struct cpus cpus;
    uint32_t threads;
};

static ARRAY(struct early_thread) early;
static bool surveyed;

bool threads_binding(int thread, struct cpus *cpus) {
    return sched_getaffinity(thread, sizeof *cpus, (cpu_set_t *)cpus) == 0;
}

static int next_thread(DIR *tasks) {
    for (struct dirent *entry; tasks && (entry = readdir(tasks));) {
        if (entry->d_name[0] != '.')
            return (int)strtol(entry->d_name, NULL, 10);
    }
    return 0;
}

/* Linux names a thread's CPU clock by its id, as pthread_getcpuclockid does for a handle. */
static uint64_t cpu_ns(int thread) {
    struct timespec used = {0};
    clock_gettime((clockid_t)(~(unsigned)thread << 3 | 6), &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

static struct early_thread *find_early(int thread) {
    for (uint32_t i = 0; i < early.count; i++) {
        if (early.items[i].id == thread)
            return &early.items[i];
    }
    return NULL;
}

void threads_survey(bool mpi_started) {
    DIR *tasks = opendir("/proc/self/task");
    for (int thread; (thread = next_thread(tasks));) {
        struct early_thread *known = find_early(thread);
        if (!known && (known = ARRAY_ADD(early)))
            *known = (struct early_thread){thread, mpi_started && surveyed, 0};
        if (known)
            known->cpu_ns = cpu_ns(thread);
    }

    surveyed = true;
    if (tasks)
        closedir(tasks);
}

/* The first is ranktap's own; UCX's and CUDA's may start at any time. */
static const char *const helper_names[] = {"ranktap\n", "async\n", "cuda-", "cuda0"};

/* Whether the thread's name begins like one of the first `count` helpers'. */
static bool has_helper_name(int thread, size_t count) {
    struct text name = {0};
    struct error ignored;
    char path[64];
    bool found = false;

    snprintf(path, sizeof path, "/proc/self/task/%d/comm", thread);
    if (file_read(path, sizeof path, &name, &ignored)) {
        for (size_t i = 0; i < count; i++)
            found |= strncmp(text_string(&name), helper_names[i], strlen(helper_names[i])) == 0;
    }

    text_free(&name);
    return found;
}

bool threads_alone(void) {
    DIR *tasks = opendir("/proc/self/task");
    uint32_t count = 0;
    for (int thread; count < 2 && (thread = next_thread(tasks));)
        count += thread == syscall(SYS_gettid) || !has_helper_name(thread, 1);

    if (tasks)
        closedir(tasks);
    return count == 1;
}

/* A pool that has slept since before MPI started, as a BLAS library's may, takes nobody's core. */
static bool is_programs(int thread) {
    const struct early_thread *known = find_early(thread);
    if (thread == syscall(SYS_gettid))
        return true;
    if (known && (known->made_by_mpi || known->cpu_ns == cpu_ns(thread)))
        return false;
    return !has_helper_name(thread, COUNT_OF(helper_names));
}

void threads_describe(struct text *text, struct cpus *all) {
    ARRAY(struct binding) bindings = {0};
    DIR *tasks = opendir("/proc/self/task");
    struct cpus cpus;

    *all = (struct cpus){0};
    for (int thread; (thread = next_thread(tasks));) {
        if (!is_programs(thread) || !threads_binding(thread, &cpus))
            continue;

        cpus_add_all(all, &cpus);
        uint32_t i = 0;
        while (i < bindings.count && !cpus_equal(&bindings.items[i].cpus, &cpus))
            i++;

        if (i == bindings.count && (i == BINDING_LIMIT || !ARRAY_ADD(bindings)))
            continue;

        bindings.items[i].cpus = cpus;
        bindings.items[i].threads++;
    }

    for (uint32_t i = 0; i < bindings.count; i++)
        cpus_write_numbered(&bindings.items[i].cpus, bindings.items[i].threads, text);

    free(bindings.items);
    if (tasks)
        closedir(tasks);
}
