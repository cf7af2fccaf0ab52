/* Messages and bytes, summed over ranks and rolled up the tree. */
#pragma once

#include "profile/profile.h"

enum traffic_group {
    TRAFFIC_P2P,
    TRAFFIC_COLLECTIVE,
    TRAFFIC_ONE_SIDED,
    TRAFFIC_FILE_IO,
    TRAFFIC_GROUPS
};

enum traffic_field {
    P2P_MESSAGES_SENT,
    P2P_MESSAGES_RECEIVED,
    P2P_BYTES_SENT,
    P2P_BYTES_RECEIVED,
    COLLECTIVE_CALLS,
    COLLECTIVE_BYTES_SENT,
    COLLECTIVE_BYTES_RECEIVED,
    ONE_SIDED_CALLS,
    ONE_SIDED_BYTES_SENT,
    ONE_SIDED_BYTES_RECEIVED,
    FILE_BYTES_WRITTEN,
    FILE_BYTES_READ,
    TRAFFIC_FIELDS
};

/* Class K holds the sizes that have K significant bits. */
enum { TRAFFIC_SIZE_CLASSES = 65 };

struct traffic {
    uint64_t values[TRAFFIC_FIELDS];
    uint64_t sizes[TRAFFIC_SIZE_CLASSES]; /* Point-to-point messages sent. */
};

struct traffic_source {
    enum traffic_group group;
    const char *key; /* In JSON and CSV. */
    const char *metric;
    const char *comm_region_metric; /* What Caliper's files have instead, if anything. */
};

extern const struct traffic_source traffic_sources[TRAFFIC_FIELDS];
extern const char *const traffic_group_keys[TRAFFIC_GROUPS];

struct traffic_index {
    /* The whole run's traffic of that group was counted, so that 0 means none. */
    bool measured[TRAFFIC_GROUPS];
    struct traffic **by_node; /* Inclusive; NULL where there is none. */
    struct arena memory;
};

/* `rank` is one rank or PROFILE_NONE for all. False when memory runs out; free it either way. */
bool traffic_index_build(struct traffic_index *index, const struct profile *profile, uint32_t rank);
void traffic_index_free(struct traffic_index *index);
/* Never NULL. */
const struct traffic *traffic_at(const struct traffic_index *index, uint32_t node);

/* Whether struct traffic holds this metric. */
bool traffic_covers(const char *metric);
bool traffic_has(const struct traffic *traffic, enum traffic_group group);
/* Point-to-point, collective and one-sided bytes together, for ranking. */
profile_number traffic_sent(const struct traffic *traffic);
profile_number traffic_received(const struct traffic *traffic);
uint64_t traffic_smallest_size(unsigned size_class);
uint64_t traffic_largest_size(unsigned size_class);
