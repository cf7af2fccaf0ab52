/* What the GPUs did, by rank and by kernel. */
#pragma once

#include "summary/summary.h"

enum {
    GPU_VALUE_BUSY,
    GPU_VALUE_KERNELS,
    GPU_VALUE_BYTES_IN,
    GPU_VALUE_BYTES_OUT,
    GPU_VALUE_BYTES_OTHER,
    GPU_VALUES
};

struct gpu_value_name {
    const char *metric, *heading, *key;
};

extern const struct gpu_value_name gpu_values[GPU_VALUES];

/* The whole run's, of one rank or of all. */
struct spread gpu_value(const struct profile *profile, int value, uint32_t rank);
/* Whether that rank is in view and has values of its own; for PROFILE_NONE, whether any has. */
bool gpu_used_by(const struct summary *summary, uint32_t rank);

/* Of a kernel's row, or of what a node launched itself. */
struct gpu_cost {
    uint32_t node;
    profile_number launches, time_ns;
};

struct gpu_cost gpu_cost_at(const struct summary *summary, uint32_t node);
/* The first row of the kernels' table, or PROFILE_NONE. */
uint32_t gpu_first_kernel(const struct profile *profile);
