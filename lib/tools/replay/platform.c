#include "tools/replay/platform.h"

#include "table/units.h"

#include <math.h>

#define IDEAL_BANDWIDTH 1e21
/* Delays are applied as factors on the latency, so that must not be 0. */
#define LEAST_LATENCY 1e-12

struct layout {
    double nodes;
    const char *topology; /* NULL if flat. */
    struct text parameters;
};

static void add_part(struct text *shape, const char *before, double count, const char *noun) {
    text_add(shape, before);
    units_add_counted(shape, (uint64_t)count, noun);
}

static void lay_out_fattree(struct layout *layout, const struct network *network,
                            struct text *shape) {
    double width = network->switch_nodes, levels = network->levels;
    if (width == 0) {
        for (width = 2; pow(width, levels) < layout->nodes;)
            width *= 2;
        width = ceil(width / ceil(network->taper)) * ceil(network->taper);
    }

    double uplinks = fmax(1, round(width / network->taper)), below = pow(width, levels - 1);
    double top = ceil(layout->nodes / below);
    layout->topology = "FAT_TREE";
    layout->nodes = top * below;

    /* Levels; then for each its children, its parents and its parallel links. */
    struct text *text = &layout->parameters;
    text_printf(text, "%.0f;", levels);

    for (int level = 1; level < levels; level++)
        text_printf(text, "%.0f,", width);

    text_printf(text, "%.0f;1,%.0f", top, uplinks);
    for (int level = 2; level < levels; level++)
        text_printf(text, ",%.0f", width);

    for (int level = 0; level < levels; level++)
        text_add(text, level ? ",1" : ";1");

    add_part(shape, "", levels, "level");
    add_part(shape, "; ", width, "node");
    add_part(shape, " and ", uplinks, "uplink");
    text_add(shape, " to a leaf switch");
}

/* In SimGrid's dragonfly the link to group N leaves from router N, so no more groups than routers.
 */
static bool lay_out_dragonfly(struct layout *layout, const struct network *network,
                              struct text *shape, struct error *error) {
    double width = network->switch_nodes, routers = network->routers;
    if (width == 0)
        width = ceil(routers ? layout->nodes / (routers * routers) : cbrt(layout->nodes / 4));
    if (routers == 0)
        routers = ceil(sqrt(layout->nodes / width));

    double groups = ceil(layout->nodes / (routers * width));
    if (groups > routers)
        return error_set(
            error,
            "a dragonfly of %.0f routers a group and %.0f nodes a router holds at most "
            "%.0f nodes, and %.0f are needed",
            routers, width, routers * routers * width, layout->nodes);

    double links = fmax(1, round(routers * width / fmax(1, groups - 1) / network->taper));
    layout->topology = "DRAGONFLY";
    layout->nodes = groups * routers * width;
    text_printf(&layout->parameters, "%.0f,%.0f;1,1;%.0f,1;%.0f", groups, links, routers, width);
    add_part(shape, "", groups, "group");
    add_part(shape, " of ", routers, "router");
    add_part(shape, "; ", width, "node");
    add_part(shape, " to a router, ", links, "link");
    text_add(shape, " between groups");
    return true;
}

/* A divisor of `nodes` if one is near its root, so that the trace fills the torus. */
static double torus_length(double nodes, double dimensions) {
    uint32_t root = (uint32_t)ceil(pow(nodes, 1 / dimensions) - 1e-9);
    for (uint32_t length = root; length <= 2 * root; length++)
        if (fmod(nodes, length) == 0)
            return length;
    return root;
}

static bool lay_out_torus(struct layout *layout, const struct network *network, struct text *shape,
                          struct error *error) {
    double nodes = 1;
    for (int i = 0; i < NETWORK_DIMENSION_LIMIT; i++) {
        if (network->shape[0] ? !network->shape[i] : i == network->dimensions)
            break;

        double length = network->shape[0]
                            ? network->shape[i]
                            : torus_length(ceil(layout->nodes / nodes), network->dimensions - i);

        nodes *= length;
        if (length > 1) /* SimGrid would link a node to itself. */
            text_printf(&layout->parameters, "%s%.0f", nodes > length ? "," : "", length);
        text_printf(shape, "%s%.0f", i ? "x" : "", length);
    }

    if (nodes < layout->nodes)
        return error_set(error, "a torus of %s has %.0f nodes, and %.0f are needed",
                         text_string(shape), nodes, layout->nodes);

    layout->topology = nodes > 1 ? "TORUS" : NULL;
    layout->nodes = nodes;
    return true;
}

static void add_xml(struct text *xml, const struct layout *layout, const struct network *network) {
    bool ideal = network->kind == NETWORK_IDEAL;
    int near_links = network->kind == NETWORK_TORUS ? 1 : 2;
    double bandwidth = ideal ? IDEAL_BANDWIDTH : network->bandwidth;
    double node_bandwidth = ideal ? IDEAL_BANDWIDTH : network->node_bandwidth;

    text_printf(
        xml,
        PLATFORM_XML_BEGIN
        "<cluster id='network' prefix='' suffix='' radical='0-%.0f' "
        "speed='1Gf' bw='%.17gBps' lat='%.17gs' loopback_bw='%.17gBps' loopback_lat='%.17gs'",
        layout->nodes - 1, bandwidth, platform_latency(network) / near_links, node_bandwidth,
        platform_node_latency(network));

    if (ideal)
        text_add(xml, " sharing_policy='FATPIPE'");

    /* In a topology, SimGrid would limit every switch and every node on the way as well. */
    if (network->duplex && network->kind == NETWORK_FLAT)
        text_printf(xml, " limiter_link='%.17gBps'", network->duplex);

    if (layout->topology)
        text_printf(xml, " topology='%s' topo_parameters='%s'", layout->topology,
                    text_string(&layout->parameters));
    text_add(xml, "/></platform>\n");
}

bool platform_build(struct platform *platform, const struct network *network, uint32_t nodes,
                    struct error *error) {
    if (network->nodes && network->nodes < nodes)
        return error_set(error, "the network has nodes=%.0f, and %u are needed", network->nodes,
                         nodes);

    struct layout layout = {.nodes = fmax(nodes, network->nodes)};
    bool done = true;
    if (network->kind == NETWORK_FATTREE)
        lay_out_fattree(&layout, network, &platform->shape);
    else if (network->kind == NETWORK_DRAGONFLY)
        done = lay_out_dragonfly(&layout, network, &platform->shape, error);
    else if (network->kind == NETWORK_TORUS)
        done = lay_out_torus(&layout, network, &platform->shape, error);

    if (done && layout.nodes > NETWORK_NODE_LIMIT)
        done = error_set(error, "this network would have %.0f nodes, and the limit is %d",
                         layout.nodes, NETWORK_NODE_LIMIT);

    if (done)
        add_xml(&platform->xml, &layout, network);
    text_free(&layout.parameters);
    return done && (!platform->xml.failed || error_set(error, "out of memory"));
}

void platform_free(struct platform *platform) {
    text_free(&platform->xml);
    text_free(&platform->shape);
}

double platform_latency(const struct network *network) {
    if (network->kind == NETWORK_IDEAL)
        return 0;
    return fmax(LEAST_LATENCY, network->latency + network->nic_delay);
}

double platform_node_latency(const struct network *network) {
    if (network->kind == NETWORK_PLATFORM)
        return network->node_latency;
    return fmin(network->node_latency, platform_latency(network));
}

/* The software time that a message costs one of its ranks. */
struct overhead {
    double seconds, seconds_a_byte;
};

static bool is_eager_size(const struct network *network, double bytes) {
    return bytes <= network->eager_limit || network->kind == NETWORK_IDEAL;
}

static struct overhead overhead_at(const struct network *network, bool sends, double bytes) {
    struct network_range range = network_range_at(network, bytes);
    double fixed = network->overhead + (sends ? range.send : range.receive);
    double copy = sends ? range.send_copy : range.receive_copy;
    if (is_eager_size(network, bytes))
        copy += network->copy;

    return (struct overhead){fixed * network->latency_factor, copy / network->bandwidth_factor};
}

double platform_overhead_seconds(const struct network *network, bool sends, double bytes) {
    struct overhead overhead = overhead_at(network, sends, bytes);
    return overhead.seconds + overhead.seconds_a_byte * bytes;
}

/* One entry of each table, for messages of `from` bytes or more. */
static void price_from(struct platform_costs *costs, const struct network *network,
                       double near_latency, double from) {
    struct network_range range = network_range_at(network, from);
    bool eager = is_eager_size(network, from);
    bool own = network->kind != NETWORK_PLATFORM;
    double slower = network->latency_factor, faster = network->bandwidth_factor;
    double below = fmax(0, from - 1);

    struct overhead send = overhead_at(network, true, from);
    struct overhead receive = overhead_at(network, false, from);
    text_printf(&costs->send, "%.0f:%.17g:%.17g;", below, send.seconds, send.seconds_a_byte);
    text_printf(&costs->receive, "%.0f:%.17g:%.17g;", below, receive.seconds,
                receive.seconds_a_byte);

    double latency = (own ? network->latency : near_latency) + network->nic_delay + range.delay;
    if (!eager)
        latency += network->rendezvous_delay;
    latency *= slower;

    /* Our latency is that of an empty message, which includes the envelope. */
    if (own)
        latency -= PLATFORM_ENVELOPE_BYTES / (network->bandwidth * range.efficiency * faster);
    below = from + PLATFORM_ENVELOPE_BYTES - 1;
    text_printf(&costs->latency, "%.0f:%.17g;", below,
                near_latency > 0 ? fmax(0, latency) / near_latency : slower);
    text_printf(&costs->bandwidth, "%.0f:%.17g;", below, range.efficiency * faster);
}

bool platform_price(struct platform_costs *costs, const struct network *network,
                    double near_latency, struct error *error) {
    if (near_latency == 0 && network->nic_delay + network->rendezvous_delay > 0)
        return error_set(error, "nic_delay and rendezvous_delay need a platform whose links have "
                                "some latency");

    double rendezvous = network->eager_limit + 1;
    for (uint32_t i = 0; i <= network->range_count; i++) {
        double from = i ? network->ranges[i - 1].from : 0;
        double next = i < network->range_count ? network->ranges[i].from : INFINITY;
        if (from < next)
            price_from(costs, network, near_latency, from);
        if (from < rendezvous && rendezvous < next)
            price_from(costs, network, near_latency, rendezvous);
    }

    return !(costs->send.failed || costs->receive.failed || costs->latency.failed ||
             costs->bandwidth.failed) ||
           error_set(error, "out of memory");
}

void platform_free_costs(struct platform_costs *costs) {
    text_free(&costs->send);
    text_free(&costs->receive);
    text_free(&costs->latency);
    text_free(&costs->bandwidth);
}
