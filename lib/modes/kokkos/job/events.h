/* What Kokkos tells its tool. The types are those of Kokkos's C interface, from 3.4 on. */
#pragma once

#include "job/core/phases.h"

extern INTERNAL struct phase_source kokkos_source;

struct kokkos_space {
    char name[64];
};

struct kokkos_settings {
    bool requires_global_fencing;
};

void kokkos_push_region(const char *name);
void kokkos_pop_region(void);

/* For parallel_for, parallel_reduce and parallel_scan alike. */
void kokkos_begin_kernel(const char *name, uint32_t device, uint64_t *id);
void kokkos_end_kernel(uint64_t id);

void kokkos_begin_deep_copy(struct kokkos_space to_space, const char *to_label, const void *to,
                            struct kokkos_space from_space, const char *from_label,
                            const void *from, uint64_t bytes);
void kokkos_end_deep_copy(void);

void kokkos_request_settings(uint32_t count, struct kokkos_settings *settings);
