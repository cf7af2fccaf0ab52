#include "modes/loops/series.h"

#include <stdlib.h>
#include <string.h>

/* Numbers are clamped to this, so that no distance or width overflows. */
#define NUMBER_LIMIT (INT64_C(1) << 60)

bool series_init(struct series *series, int64_t width, uint32_t limit) {
    *series = (struct series){
        .width = width, .limit = limit, .blocks = calloc(limit, sizeof *series->blocks)};
    return series->blocks != NULL;
}

static int64_t divide_down(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

/* Returns the position of the first block whose index is at least `index`. */
static uint32_t search(const struct series *series, int64_t index) {
    uint32_t low = 0, high = series->count;
    if (series->latest < high && series->blocks[series->latest].index == index)
        return series->latest;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (series->blocks[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }

    return low;
}

static void double_width(struct series *series) {
    struct series_block *blocks = series->blocks;
    uint32_t kept = 0;

    for (uint32_t i = 0; i < series->count; i++) {
        blocks[i].index = divide_down(blocks[i].index, 2);
        if (kept && blocks[kept - 1].index == blocks[i].index) {
            blocks[kept - 1].iterations += blocks[i].iterations;
            blocks[kept - 1].ns += blocks[i].ns;
        } else {
            blocks[kept++] = blocks[i];
        }
    }

    series->count = kept;
    series->width *= 2;
}

/* Returns the position of the number's block. While a new one would not fit, the blocks widen. */
static uint32_t block_for(struct series *series, int64_t number) {
    for (;; double_width(series)) {
        int64_t index = divide_down(number - series->origin, series->width);
        uint32_t at = search(series, index);
        struct series_block *block = &series->blocks[at];
        if (at < series->count && block->index == index)
            return at;

        if (series->count < series->limit) {
            memmove(block + 1, block, (series->count++ - at) * sizeof *block);
            *block = (struct series_block){.index = index};
            return at;
        }

        if (series->limit == 1) /* No width joins the blocks on either side of the origin. */
            return 0;
    }
}

void series_add(struct series *series, int64_t number, uint64_t ns) {
    if (number > NUMBER_LIMIT)
        number = NUMBER_LIMIT;
    if (number < -NUMBER_LIMIT)
        number = -NUMBER_LIMIT;

    if (!series->count)
        series->origin = number;

    series->latest = block_for(series, number);
    series->blocks[series->latest].iterations++;
    series->blocks[series->latest].ns += ns;
}

int64_t series_first_iteration(const struct series *series, uint32_t block) {
    return series->origin + series->blocks[block].index * series->width;
}

void series_free(struct series *series) { free(series->blocks); }
