#include "ga/wrap/shares.h"

HOT_INLINE Integer block_holding(const struct axis *axis, Integer index) {
    Integer first = 0;
    for (Integer count = axis->blocks; count > 1; count -= count / 2)
        first += axis->starts[first + count / 2] <= index ? count / 2 : 0;
    return first;
}

HOT_INLINE void add_block(uint32_t row, struct array *array, const Integer *position,
                          Integer number, uint64_t elements) {
    int owner = LIKELY(array->owners) ? SHARED_LOAD(array->owners[number]) - 1 : -1;
    if (UNLIKELY(owner < 0)) {
        owner = array_ask_owner(array, position);
        if (array->owners)
            SHARED_STORE(array->owners[number], owner + 1);
    }
    ranktap_ga_add_bytes(row, owner, owner == array->own_rank, elements * array->element_bytes);
}

/* How many of lo, lo + step, ... up to hi lie in the block. */
static Integer count_in_block(const struct axis *axis, Integer block, Integer lo, Integer hi,
                              Integer step) {
    Integer first = axis->starts[block] > lo ? axis->starts[block] - lo : 0;
    Integer end = (axis->starts[block + 1] <= hi ? axis->starts[block + 1] : hi + 1) - lo;
    return step <= 1 ? end - first : (end + step - 1) / step - (first + step - 1) / step;
}

OUT_OF_LINE static void add_blocks(uint32_t row, struct array *array, const Integer *lo,
                                   const Integer *hi, const Integer *skip, const Integer *first) {
    Integer position[GA_MAX_DIM], dimensions = array->dimensions, moved = 0;
    for (Integer i = 0; i < dimensions; i++) {
        if (hi[i] < lo[i])
            return;
        position[i] = first[i];
    }
    while (moved < dimensions) {
        Integer number = 0, elements = 1;
        for (Integer i = dimensions; i-- > 0;) {
            const struct axis *axis = &array->axes[i];
            number = number * axis->blocks + position[i];
            elements *= count_in_block(axis, position[i], lo[i], hi[i], skip ? skip[i] : 1);
        }
        if (elements > 0)
            add_block(row, array, position, number, (uint64_t)elements);
        for (moved = 0; moved < dimensions; moved++) {
            const struct axis *axis = &array->axes[moved];
            if (++position[moved] < axis->blocks && axis->starts[position[moved]] <= hi[moved])
                break;
            position[moved] = first[moved];
        }
    }
}

void shares_add_patch(uint32_t row, struct array *array, const Integer *lo, const Integer *hi,
                      const Integer *skip) {
    Integer position[GA_MAX_DIM], number = 0;
    uint64_t elements = 1;
    bool one_block = !skip;
    for (Integer i = array->dimensions; i-- > 0;) {
        const struct axis *axis = &array->axes[i];
        position[i] = block_holding(axis, lo[i]);
        number = number * axis->blocks + position[i];
        elements *= (uint64_t)(hi[i] - lo[i] + 1);
        one_block &= lo[i] <= hi[i] && hi[i] < axis->starts[position[i] + 1];
    }
    if (LIKELY(one_block))
        add_block(row, array, position, number, elements);
    else
        add_blocks(row, array, lo, hi, skip, position);
}

void shares_add_element(uint32_t row, struct array *array, const Integer *subscript) {
    shares_add_patch(row, array, subscript, subscript, NULL);
}
