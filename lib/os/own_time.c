#include "os/own_time.h"

#include "base/compiler.h"

static uint64_t total_ns;

void own_time_add(uint64_t ns) { __atomic_add_fetch(&total_ns, ns, __ATOMIC_RELAXED); }

uint64_t own_time_ns(void) { return SHARED_LOAD(total_ns); }
