/* A network, as --network and model files describe it. Times are seconds, and rates bytes a second.
 * share/doc/replay.md says what each setting means. */
#pragma once

#include "tools/analyze/quantity.h"

#include <limits.h>

enum network_kind {
    NETWORK_IDEAL,
    NETWORK_FLAT,
    NETWORK_FATTREE,
    NETWORK_DRAGONFLY,
    NETWORK_TORUS,
    NETWORK_PLATFORM, /* A SimGrid platform file. */
};

enum { NETWORK_NODE_LIMIT = 1 << 17, NETWORK_RANGE_LIMIT = 64, NETWORK_DIMENSION_LIMIT = 8 };

/* What messages of `from` bytes or more cost on top of the network's own settings. */
struct network_range {
    double from, delay, efficiency, send, send_copy, receive, receive_copy, linger;
};

/* A plain value, to be copied freely. Every setting is a double, so that any can be swept;
 * in `duplex` and those of the shape, 0 means "work it out". */
struct network {
    enum network_kind kind;
    double bandwidth, latency, duplex, node_bandwidth, node_latency;
    double eager_limit, overhead, nic_delay, rendezvous_delay, copy;
    double latency_factor, bandwidth_factor;
    double nodes, switch_nodes, taper, levels, routers, dimensions;
    uint32_t shape[NETWORK_DIMENSION_LIMIT]; /* Of a torus; ends at the first 0. */
    uint32_t range_count;
    struct network_range ranges[NETWORK_RANGE_LIMIT]; /* Rising. */
    char path[PATH_MAX];                              /* Of a platform. */
};

struct network network_default(enum network_kind kind);
/* Reads `KIND(SETTING...)` or a file's name, then perhaps more settings. */
bool network_parse(struct network *network, const char *text, struct error *error) MUST_CHECK;

/* One that adds nothing, if the size is below all ranges. */
struct network_range network_range_at(const struct network *network, double bytes);

struct network_setting {
    const char *name;
    size_t offset;
    struct quantity_rule rule;
    unsigned kinds; /* A bit for each kind of network that has it. */
};

/* NULL if this kind of network has no such setting. */
const struct network_setting *network_find_setting(const struct network *network, const char *name,
                                                   struct error *error);

/* Adds the network in one printable line, which only counts its ranges. */
void network_describe(struct text *text, const struct network *network);
/* Adds all of it, as a model file. */
void network_write_model(struct text *text, const struct network *network);
