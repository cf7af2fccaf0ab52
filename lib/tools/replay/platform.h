/* A network in SimGrid's terms: a platform, and settings for SMPI. Links no SimGrid itself. */
#pragma once

#include "tools/replay/network.h"

#define PLATFORM_XML_BEGIN                                                                  \
    "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n" \
    "<platform version='4.1'>\n"

enum { PLATFORM_ENVELOPE_BYTES = 16 }; /* What SMPI adds to each message. */

/* Start from {0}. */
struct platform {
    struct text xml;
    struct text shape; /* In words: "2 levels; 8 nodes and 4 uplinks to a leaf switch". */
};

/* Lays out a network that is no platform file, with at least `nodes` nodes. */
bool platform_build(struct platform *platform, const struct network *network, uint32_t nodes,
                    struct error *error) MUST_CHECK;
void platform_free(struct platform *platform);

/* The latency that platform_build gives the route between two neighbouring nodes. */
double platform_latency(const struct network *network);
/* The latency between two ranks of one node. */
double platform_node_latency(const struct network *network);

/* The software time that a message costs its sender, or an eager one its receiver. */
double platform_overhead_seconds(const struct network *network, bool sends, double bytes);

/* SMPI's tables by message size. Start from {0}. */
struct platform_costs {
    struct text send, receive, latency, bandwidth;
};

/* SMPI can only multiply a route's latency, so delays become factors that are exact for a route
 * of `near_latency`, and grow with longer ones. */
bool platform_price(struct platform_costs *costs, const struct network *network,
                    double near_latency, struct error *error) MUST_CHECK;
void platform_free_costs(struct platform_costs *costs);
