#include "modes/cuda/report/gpu.h"

#include "modes/cuda/names.h"

const struct gpu_value_name gpu_values[GPU_VALUES] = {
    [GPU_VALUE_BUSY] = {GPU_BUSY, "GPU busy", "busy_time"},
    [GPU_VALUE_KERNELS] = {GPU_LAUNCHES, "Kernels", "kernels"},
    [GPU_VALUE_BYTES_IN] = {GPU_BYTES_IN, "To GPU", "bytes_to_device"},
    [GPU_VALUE_BYTES_OUT] = {GPU_BYTES_OUT, "From GPU", "bytes_to_host"},
    [GPU_VALUE_BYTES_OTHER] = {GPU_BYTES_OTHER, "Other copies", "bytes_other"}};

struct spread gpu_value(const struct profile *profile, int value, uint32_t rank) {
    uint32_t metric = profile_find_metric(profile, gpu_values[value].metric);
    return spread_of_cell(profile_find_cell(profile, PROFILE_ROOT, metric), rank);
}

bool gpu_used_by(const struct summary *summary, uint32_t rank) {
    return summary_has_rank(summary, rank) &&
           (rank == PROFILE_NONE || summary->profile->has_rank_values) &&
           gpu_value(summary->profile, GPU_VALUE_BUSY, rank).ranks;
}

struct gpu_cost gpu_cost_at(const struct summary *summary, uint32_t node) {
    return (struct gpu_cost){node, summary_total(summary, node, GPU_LAUNCHES ".self"),
                             summary_total(summary, node, GPU_TIME ".self")};
}

uint32_t gpu_first_kernel(const struct profile *profile) {
    uint32_t table = profile_find_node(profile, PROFILE_TABLES, GPU_KERNEL);
    return table == PROFILE_NONE ? table : profile->nodes.items[table].first_child;
}
