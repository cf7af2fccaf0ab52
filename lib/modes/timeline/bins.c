#include "modes/timeline/bins.h"

static void double_width(struct bins *bins) {
    for (uint32_t i = 0; i < TIMELINE_BINS; i += 2) {
        struct bin first = bins->each[i], second = bins->each[i + 1];
        bins->each[i] = bins->each[i + 1] = (struct bin){0};
        bins->each[i / 2] =
            (struct bin){first.work_ns + second.work_ns, first.queued_ns + second.queued_ns};
    }

    bins->width_ns *= 2;
}

/* Takes `part` in `whole` of what is left of an amount. */
static uint64_t take_share(uint64_t *left, uint64_t part, uint64_t whole) {
    uint64_t share = (uint64_t)((unsigned __int128)*left * part / whole);
    *left -= share;
    return share;
}

void bins_append(struct bins *bins, uint64_t length_ns, struct bin amounts) {
    while ((bins->span_ns + length_ns) / TIMELINE_BINS >= bins->width_ns)
        double_width(bins);

    while (length_ns) {
        struct bin *bin = &bins->each[bins->span_ns / bins->width_ns];
        uint64_t room_ns = bins->width_ns - bins->span_ns % bins->width_ns;
        uint64_t part_ns = room_ns < length_ns ? room_ns : length_ns;

        bin->work_ns += take_share(&amounts.work_ns, part_ns, length_ns);
        bin->queued_ns += take_share(&amounts.queued_ns, part_ns, length_ns);
        bins->span_ns += part_ns;
        length_ns -= part_ns;
    }
}

void bins_fill_backwards(struct bins *bins, const struct bins *whole, uint64_t work_ns) {
    for (uint32_t i = bins_used(bins); work_ns && i-- > 0;) {
        if (bins->each[i].work_ns >= whole->each[i].work_ns)
            continue;

        uint64_t room_ns = whole->each[i].work_ns - bins->each[i].work_ns;
        uint64_t part_ns = room_ns < work_ns ? room_ns : work_ns;
        bins->each[i].work_ns += part_ns;
        work_ns -= part_ns;
    }
}

uint32_t bins_used(const struct bins *bins) {
    return (uint32_t)((bins->span_ns + bins->width_ns - 1) / bins->width_ns);
}
