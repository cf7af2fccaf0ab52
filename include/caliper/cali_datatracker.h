/* Labels for memory. Not served: a profiled run says so once. */
#ifndef RANKTAP_CALI_DATATRACKER_H
#define RANKTAP_CALI_DATATRACKER_H

#include "common/ranktap_names.h"

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

void cali_datatracker_track(const void *memory, const char *label, size_t bytes);
void cali_datatracker_track_dimensional(const void *memory, const char *label, size_t item_bytes,
                                        const size_t *extents, size_t extent_count);
void cali_datatracker_untrack(const void *memory);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#define CALI_DATATRACKER_TRACK(memory, bytes) cali_datatracker_track(memory, #memory, bytes)
#define CALI_DATATRACKER_TRACK_DIMENSIONAL(memory, item_bytes, extents, extent_count) \
    cali_datatracker_track_dimensional(memory, #memory, item_bytes, extents, extent_count)
#define CALI_DATATRACKER_UNTRACK(memory) cali_datatracker_untrack(memory)

#endif
