/* Another tool for Kokkos. As real ones do, it calls one of its own exported functions. */
#include <stdint.h>
#include <stdio.h>

void kokkosp_push_profile_region(const char *name);
void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *id);

void kokkosp_push_profile_region(const char *name) { printf("tool %s\n", name); }

void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *id) {
    *id = device;
    kokkosp_push_profile_region(name);
}
