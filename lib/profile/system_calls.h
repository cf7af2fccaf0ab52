/* The library functions that take time without computing, as they appear in sampled stacks. Those
 * for files are in file_calls.h. */
#pragma once

enum system_use {
    SYSTEM_UNUSED,
    SYSTEM_SLEEPING,
    SYSTEM_BLOCKING, /* On something outside the job: a socket, a lock or another process. */
    SYSTEM_ALLOCATING,
    SYSTEM_USES
};

enum system_use system_use_of(const char *function);
