/* For the functions of an optional library that ranktap stands in front of. That library may have
 * been opened with RTLD_LOCAL, where RTLD_NEXT does not look, and there may be several copies. */
#pragma once

#include "os/cpu.h"

#include <stdint.h>

enum { FORWARDING_CALLERS = 16 };

/* One function. Start from {.name = ...}. */
struct forwarding {
    const char *name;
    uint32_t count;
    struct forwarded_caller {
        uintptr_t start, end; /* Its code. */
        void *target;
    } callers[FORWARDING_CALLERS];
};

/* The definition that the code at `caller` would have reached without ranktap, or NULL. Its library
 * then stays loaded. Preserves errno. */
void *forwarding_target(struct forwarding *function, const void *caller);

/* For the body of the exported function itself. */
#define FORWARDING_TARGET(function) forwarding_target(&(function), CPU_CALLER())
