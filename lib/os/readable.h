/* Tests an address without the risk of a fault. Safe in a signal handler. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The smallest that any processor has. */
enum { SMALL_PAGE_BYTES = 4096 };

/* Whether 8 bytes can be read there. It asks with an invalid sigprocmask: the kernel reads the mask
 * before it refuses the call, so the error is EFAULT or EINVAL, and nothing changes but errno. */
static inline bool is_readable(uintptr_t address) {
    return address && syscall(SYS_rt_sigprocmask, -1, address, NULL, 8) != 0 && errno == EINVAL;
}
