/* Times of regions, for the program itself to read. They are this rank's, in seconds, and summed by
 * name over threads and call paths. One thread at a time may use a profile. */
#ifndef RANKTAP_WRAP_BUFFERED_REGION_PROFILE_H
#define RANKTAP_WRAP_BUFFERED_REGION_PROFILE_H

#include "cali.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct s_cali_BufferedRegionProfile {
    struct ranktap_region_profile *addr;
} cali_BufferedRegionProfile;

cali_BufferedRegionProfile *cali_BufferedRegionProfile_new(cali_BufferedRegionProfile *profile);
void cali_BufferedRegionProfile_delete(cali_BufferedRegionProfile *profile);

void cali_BufferedRegionProfile_start(cali_BufferedRegionProfile *profile);
void cali_BufferedRegionProfile_stop(cali_BufferedRegionProfile *profile);
/* Starts all times again from 0. */
void cali_BufferedRegionProfile_clear(cali_BufferedRegionProfile *profile);

/* Each of these takes the times so far, without or with those of the regions inside. */
void cali_BufferedRegionProfile_fetch_exclusive_region_times(cali_BufferedRegionProfile *profile);
void cali_BufferedRegionProfile_fetch_inclusive_region_times(cali_BufferedRegionProfile *profile);
/* The same for the regions of one attribute, such as "loop"; or with "" for all. */
void ranktap_region_profile_fetch(cali_BufferedRegionProfile *profile, bool inclusive,
                                  const char *attribute);

/* These read what was taken last. */
double cali_BufferedRegionProfile_total_profiling_time(const cali_BufferedRegionProfile *profile);
double cali_BufferedRegionProfile_total_region_time(const cali_BufferedRegionProfile *profile);
double cali_BufferedRegionProfile_region_time(cali_BufferedRegionProfile *profile,
                                              const char *region);
/* The regions' names, from index 0 until it returns NULL. */
const char *ranktap_region_profile_name(const cali_BufferedRegionProfile *profile, size_t index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
