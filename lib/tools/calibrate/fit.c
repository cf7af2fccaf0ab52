#include "tools/calibrate/fit.h"

#include <math.h>

/* Over sockets a send can return after the message has arrived. The model takes its costs one
 * after another, so they are cut to this share of the whole, and the sender lingers for the rest.
 */
#define MOST_OVERHEAD_SHARE 0.9
#define MOST_EFFICIENCY 1000
/* Closer to twice the bandwidth than this, the two directions count as independent. */
#define FULL_DUPLEX_SHARE 0.9

struct line {
    double fixed, per_byte;
};

/* Neither term may be negative. If one would be, the line passes through the middle. */
static struct line fit_line(double low_bytes, double low, double high_bytes, double high) {
    double middle_bytes = (low_bytes + high_bytes) / 2, middle = (low + high) / 2;
    double slope = high_bytes > low_bytes ? (high - low) / (high_bytes - low_bytes) : 0;
    slope = middle_bytes > 0 ? fmin(fmax(0, slope), middle / middle_bytes) : 0;
    return (struct line){fmax(0, middle - slope * middle_bytes), slope};
}

static double overhead_of(struct timing timing) { return timing.send + timing.receive; }

/* Leaves in `one_way` only the time between the two ranks' parts. */
static struct timing split(struct timing timing) {
    double overhead = overhead_of(timing);
    double share = overhead > 0 ? fmin(1, MOST_OVERHEAD_SHARE * timing.one_way / overhead) : 0;
    return (struct timing){timing.bytes, timing.one_way - share * overhead, share * timing.send,
                           share * timing.receive};
}

static struct network_range fit_range(struct timing low, struct timing high, double bandwidth) {
    double overheads = overhead_of(low) + overhead_of(high);
    low = split(low);
    high = split(high);

    struct line wire = fit_line(low.bytes, low.one_way, high.bytes, high.one_way);
    struct line send = fit_line(low.bytes, low.send, high.bytes, high.send);
    struct line receive = fit_line(low.bytes, low.receive, high.bytes, high.receive);

    return (struct network_range){
        .from = low.bytes,
        .delay = wire.fixed,
        .efficiency = fmin(MOST_EFFICIENCY, 1 / (wire.per_byte * bandwidth)),
        .send = send.fixed,
        .send_copy = send.per_byte,
        .receive = receive.fixed,
        .receive_copy = receive.per_byte,
        .linger = fmax(0, overheads - (overhead_of(low) + overhead_of(high))) / 2};
}

struct network fit_network(const struct timings *timings) {
    struct network network = network_default(NETWORK_FLAT);
    const struct timing *sizes = timings->sizes, *largest = &sizes[timings->count - 1];
    network.bandwidth = largest->bytes / largest->one_way;
    network.eager_limit = timings->eager_limit;

    for (uint32_t i = 0; i < timings->count; i++) {
        /* No line crosses the change of protocol. Beyond the largest size, time goes with size. */
        bool last = i + 1 == timings->count, at_limit = sizes[i].bytes == timings->eager_limit;
        if (at_limit && i > 0 && !last)
            continue;

        struct timing low = sizes[i];
        struct network_range *range = &network.ranges[network.range_count++];
        if (last)
            *range = fit_range((struct timing){0}, low, network.bandwidth);
        else
            *range = fit_range(low, at_limit ? low : sizes[i + 1], network.bandwidth);

        range->from = low.bytes;
    }

    network.latency = network.ranges[0].delay;
    for (uint32_t i = 0; i < network.range_count; i++)
        network.ranges[i].delay -= network.latency;

    double duplex = 2 * largest->bytes / timings->exchange;
    if (duplex < FULL_DUPLEX_SHARE * 2 * network.bandwidth)
        network.duplex = fmax(duplex, network.bandwidth);
    return network;
}
