/* Preloaded, this stands in for a PMU: every hardware event counts page faults.
 *   PMU_ERRNO     refuse hardware events with this number instead
 *   PMU_COUNTERS  how many events a group may have
 *   PMU_HALF      groups read as if they had run for half of the time
 *   PMU_LOG       a file that gets "CONFIG LEADER'S CONFIG" for each raw event */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FILES = 1024 };

static struct {
    unsigned long long config;
    long members; /* 0 unless the descriptor leads a group. */
} opened[FILES];

static long setting(const char *name, long otherwise) {
    const char *value = getenv(name);
    return value ? strtol(value, NULL, 10) : otherwise;
}

static long open_event(long (*real)(long, ...), const long *arguments) {
    struct perf_event_attr event = *(struct perf_event_attr *)arguments[0];
    unsigned long long config = event.config;
    int leader = (int)arguments[3], is_raw = event.type == PERF_TYPE_RAW;
    if (event.type != PERF_TYPE_SOFTWARE) {
        errno = (int)setting("PMU_ERRNO", 0);
        if (!errno && leader >= 0 && opened[leader].members >= setting("PMU_COUNTERS", FILES))
            errno = EINVAL;
        if (errno)
            return -1;
        event.type = PERF_TYPE_SOFTWARE;
        event.config = PERF_COUNT_SW_PAGE_FAULTS;
    }
    long file =
        real(SYS_perf_event_open, &event, arguments[1], arguments[2], (long)leader, arguments[4]);
    if (file < 0 || file >= FILES)
        return file;
    opened[file].config = config;
    opened[leader < 0 ? file : leader].members++;
    FILE *log = is_raw && getenv("PMU_LOG") ? fopen(getenv("PMU_LOG"), "a") : NULL;
    if (log) {
        fprintf(log, "%#llx %#llx\n", config, opened[leader < 0 ? file : leader].config);
        fclose(log);
    }
    return file;
}

long syscall(long number, ...) {
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long given[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        given[i] = va_arg(arguments, long);
    va_end(arguments);
    return number == SYS_perf_event_open
               ? open_event(real, given)
               : real(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

int close(int file) {
    if (file >= 0 && file < FILES)
        opened[file].members = 0;
    return ((int (*)(int))dlsym(RTLD_NEXT, "close"))(file);
}

/* A group's reading is its size, the time enabled, the time running and then the counts. */
ssize_t read(int file, void *buffer, size_t bytes) {
    ssize_t got = ((ssize_t(*)(int, void *, size_t))dlsym(RTLD_NEXT, "read"))(file, buffer, bytes);
    uint64_t *words = buffer;
    if (got > 24 && file < FILES && opened[file].members && getenv("PMU_HALF"))
        words[1] = 2 * words[2];
    return got;
}
