/* Which of the process's threads are the program's, and how they are bound. */
#include "modes/placement/plugin/placement.h"

#include "base/array.h"
#include "base/file.h"
#include "os/tasks.h"

#include <dirent.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
            known->cpu_ns = task_cpu_ns(thread);
    }

    surveyed = true;
    if (tasks)
        closedir(tasks);
}

/* Threads that are not the program's. The first name is ranktap's own. The others are UCX's and
 * CUDA's, whose threads may start at any time, not only in MPI_Init. */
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
            found |= has_prefix(text_string(&name), helper_names[i]);
    }

    text_free(&name);
    return found;
}

bool threads_alone(void) {
    DIR *tasks = opendir("/proc/self/task");
    uint32_t count = 0;
    for (int thread; count < 2 && (thread = next_thread(tasks));)
        count += thread == thread_id() || !has_helper_name(thread, 1);

    if (tasks)
        closedir(tasks);
    return count == 1;
}

/* Leaves out MPI's threads and other helpers. Also leaves out a thread that has slept since MPI
 * started, as a BLAS library's pool may, since it uses no core. */
static bool belongs_to_program(int thread) {
    if (thread == thread_id())
        return true;

    const struct early_thread *known = find_early(thread);
    if (known && (known->made_by_mpi || known->cpu_ns == task_cpu_ns(thread)))
        return false;

    return !has_helper_name(thread, COUNT_OF(helper_names));
}

void threads_describe(struct text *text, struct cpus *all) {
    ARRAY(struct binding) bindings = {0};
    DIR *tasks = opendir("/proc/self/task");
    struct cpus cpus;

    *all = (struct cpus){0};
    for (int thread; (thread = next_thread(tasks));) {
        if (!belongs_to_program(thread) || !threads_binding(thread, &cpus))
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
