/* Finds the OpenMP runtime that an object's calls would reach without ranktap. A process may have
 * several: Python's packages each bring a copy of libgomp. */
#pragma once

#include "modes/openmp/job/gomp_functions.h"

#include <link.h>
#include <stdbool.h>

extern const char *const gomp_names[GOMP_CALLS];

bool is_openmp_runtime(const struct dl_phdr_info *object);
/* `user` may be NULL, for code that is in no object. False if the process has no runtime. May
 * change errno. */
bool runtime_find(const struct dl_phdr_info *user, struct dl_phdr_info *runtime);
/* The runtime's function, or that of another tool which stands between us and it; or NULL. */
void *runtime_function(const struct dl_phdr_info *runtime, enum gomp_call call);

/* How many objects the process has loaded, and unloaded, so far. */
struct loader_counts {
    unsigned long long loads, unloads;
};

struct loader_counts loader_counts_read(void);
