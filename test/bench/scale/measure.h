/* Time and memory, for the programs of this folder. */
#pragma once

#include "base/error.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static inline void require(bool condition, const char *complaint) {
    if (condition)
        return;
    message_print("%s", complaint);
    exit(1);
}

static inline double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double peak_megabytes(const struct rusage *usage) {
    return (double)usage->ru_maxrss * 1024 / 1e6;
}

struct cost {
    double cpu_seconds, wall_seconds, peak_megabytes;
};

/* Runs a command with its output discarded. The caller must be small: a child starts with its
 * parent's resident memory. */
static inline struct cost cost_of(char *const *command) {
    struct rusage usage;
    int status;
    double start = seconds_on(CLOCK_MONOTONIC);
    pid_t child = fork();
    if (child == 0) {
        int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
        if (nowhere >= 0 && dup2(nowhere, STDOUT_FILENO) >= 0)
            execvp(command[0], command);
        _exit(127);
    }
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0) {
        message_print("%s failed", command[0]);
        exit(1);
    }
    return (struct cost){(double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                             (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6,
                         seconds_on(CLOCK_MONOTONIC) - start, peak_megabytes(&usage)};
}
