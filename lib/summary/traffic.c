#include "summary/traffic.h"

#include "table/spread.h"

#include <stdlib.h>
#include <string.h>

const struct traffic_source traffic_sources[TRAFFIC_FIELDS] = {
    [P2P_MESSAGES_SENT] = {TRAFFIC_P2P, "messages_sent", "p2p.sent.count", "comm.sends"},
    [P2P_MESSAGES_RECEIVED] = {TRAFFIC_P2P, "messages_received", "p2p.received.count",
                               "comm.recvs"},
    [P2P_BYTES_SENT] = {TRAFFIC_P2P, "bytes_sent", "p2p.sent", "comm.bytes_sent"},
    [P2P_BYTES_RECEIVED] = {TRAFFIC_P2P, "bytes_received", "p2p.received", "comm.bytes_received"},
    [COLLECTIVE_CALLS] = {TRAFFIC_COLLECTIVE, "calls", "collective.sent.count", NULL},
    [COLLECTIVE_BYTES_SENT] = {TRAFFIC_COLLECTIVE, "bytes_sent", "collective.sent", NULL},
    [COLLECTIVE_BYTES_RECEIVED] = {TRAFFIC_COLLECTIVE, "bytes_received", "collective.received",
                                   NULL},
    [ONE_SIDED_CALLS] = {TRAFFIC_ONE_SIDED, "calls", "onesided.sent.count", NULL},
    [ONE_SIDED_BYTES_SENT] = {TRAFFIC_ONE_SIDED, "bytes_sent", "onesided.sent", NULL},
    [ONE_SIDED_BYTES_RECEIVED] = {TRAFFIC_ONE_SIDED, "bytes_received", "onesided.received", NULL},
    [FILE_BYTES_WRITTEN] = {TRAFFIC_FILE_IO, "bytes_written", "file.written", NULL},
    [FILE_BYTES_READ] = {TRAFFIC_FILE_IO, "bytes_read", "file.read", NULL},
};

const char *const traffic_group_keys[TRAFFIC_GROUPS] = {"p2p", "collective", "one_sided",
                                                        "file_io"};

/* A slot is a field, or TRAFFIC_FIELDS plus a size class. */
enum { NO_SLOT = -1 };

static int slot_of(const char *metric, bool comm_regions) {
    static const char size_prefix[] = "p2p.sent.size.";
    for (int field = 0; field < TRAFFIC_FIELDS; field++) {
        const struct traffic_source *source = &traffic_sources[field];
        const char *name = comm_regions ? source->comm_region_metric : source->metric;
        if (name && strcmp(name, metric) == 0)
            return field;
    }

    if (!has_prefix(metric, size_prefix))
        return NO_SLOT;

    const char *digits = metric + strlen(size_prefix);
    char *end;
    unsigned long size_class = strtoul(digits, &end, 10);
    if (end == digits || *end || size_class >= TRAFFIC_SIZE_CLASSES)
        return NO_SLOT;

    return TRAFFIC_FIELDS + (int)size_class;
}

bool traffic_covers(const char *metric) { return slot_of(metric, false) != NO_SLOT; }

static struct traffic *find_or_add(struct traffic_index *index, uint32_t node) {
    if (!index->by_node[node])
        index->by_node[node] = arena_allocate(&index->memory, sizeof(struct traffic));
    return index->by_node[node];
}

static bool read_cells(struct traffic_index *index, const struct profile *profile, uint32_t rank,
                       const int *slots) {
    for (uint32_t node = 0; node < profile->nodes.count; node++) {
        for (uint32_t i = 0; i < profile->nodes.items[node].cells.count; i++) {
            const struct profile_cell *cell = &profile->nodes.items[node].cells.items[i];
            int slot = slots[cell->metric];
            if (slot == NO_SLOT)
                continue;

            struct traffic *traffic = find_or_add(index, node);
            if (!traffic)
                return false;

            uint64_t count = spread_count(spread_of_cell(cell, rank).sum);
            if (slot < TRAFFIC_FIELDS)
                traffic->values[slot] = count;
            else
                traffic->sizes[slot - TRAFFIC_FIELDS] = count;
        }
    }

    return true;
}

static bool roll_up(struct traffic_index *index, const struct profile *profile) {
    for (uint32_t node = profile->nodes.count - 1; node > PROFILE_TABLES; node--) {
        const struct traffic *child = index->by_node[node];
        if (!child)
            continue;

        struct traffic *parent = find_or_add(index, profile->nodes.items[node].parent);
        if (!parent)
            return false;

        for (int i = 0; i < TRAFFIC_FIELDS; i++)
            parent->values[i] += child->values[i];

        for (int i = 0; i < TRAFFIC_SIZE_CLASSES; i++)
            parent->sizes[i] += child->sizes[i];
    }

    return true;
}

bool traffic_index_build(struct traffic_index *index, const struct profile *profile,
                         uint32_t rank) {
    *index = (struct traffic_index){0};
    bool counted = false;
    for (int field = 0; field < TRAFFIC_FIELDS; field++) {
        if (profile_find_metric(profile, traffic_sources[field].metric) != PROFILE_NONE)
            counted = index->measured[traffic_sources[field].group] = true;
    }

    index->by_node = calloc(profile->nodes.count, sizeof(struct traffic *));
    int *slots = calloc(profile->metrics.count + 1, sizeof *slots);
    bool done = index->by_node && slots;
    for (uint32_t i = 0; done && i < profile->metrics.count; i++)
        slots[i] = slot_of(profile->metrics.items[i].name, !counted);

    /* Comm regions may leave traffic out, so their sum is no total for what lies above them. */
    done = done && read_cells(index, profile, rank, slots) && (!counted || roll_up(index, profile));
    free(slots);
    return done;
}

void traffic_index_free(struct traffic_index *index) {
    free(index->by_node);
    arena_free(&index->memory);
}

const struct traffic *traffic_at(const struct traffic_index *index, uint32_t node) {
    static const struct traffic none;
    return index->by_node[node] ? index->by_node[node] : &none;
}

bool traffic_has(const struct traffic *traffic, enum traffic_group group) {
    for (int field = 0; field < TRAFFIC_FIELDS; field++) {
        if (traffic_sources[field].group == group && traffic->values[field])
            return true;
    }
    return false;
}

profile_number traffic_sent(const struct traffic *traffic) {
    return (profile_number)traffic->values[P2P_BYTES_SENT] +
           traffic->values[COLLECTIVE_BYTES_SENT] + traffic->values[ONE_SIDED_BYTES_SENT];
}

profile_number traffic_received(const struct traffic *traffic) {
    return (profile_number)traffic->values[P2P_BYTES_RECEIVED] +
           traffic->values[COLLECTIVE_BYTES_RECEIVED] + traffic->values[ONE_SIDED_BYTES_RECEIVED];
}

uint64_t traffic_smallest_size(unsigned size_class) {
    return size_class ? UINT64_C(1) << (size_class - 1) : 0;
}

uint64_t traffic_largest_size(unsigned size_class) {
    return size_class ? UINT64_MAX >> (64 - size_class) : 0;
}
