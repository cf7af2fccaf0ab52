#include "modes/ga/wrap/shares.h"

static void add_block(uint32_t row, struct array *array, const Integer *position, Integer number,
                      uint64_t elements) {
    int owner = LIKELY(array->owners) ? SHARED_LOAD(array->owners[number]) - 1 : -1;
    if (UNLIKELY(owner < 0)) {
        owner = array_ask_owner(array, position);
        if (array->owners)
            SHARED_STORE(array->owners[number], owner + 1);
    }

    ranktap_ga_add_share(
        row, (struct ga_share){elements * array->element_bytes, owner, owner == array->own_rank});
}

/* How many of lo, lo + step, ... up to hi lie in the block. */
static Integer count_in_block(const struct axis *axis, Integer block, Integer lo, Integer hi,
                              Integer step) {
    Integer first = axis->starts[block] > lo ? axis->starts[block] - lo : 0;
    Integer end = (axis->starts[block + 1] <= hi ? axis->starts[block + 1] : hi + 1) - lo;
    return step <= 1 ? end - first : (end + step - 1) / step - (first + step - 1) / step;
}

void shares_add_patch(uint32_t row, struct array *array, const Integer *lo, const Integer *hi,
                      const Integer *skip) {
    Integer first[GA_MAX_DIM], position[GA_MAX_DIM], dimensions = array->dimensions, moved = 0;
    for (Integer i = 0; i < dimensions; i++) {
        if (hi[i] < lo[i])
            return;
        position[i] = first[i] = shares_block_holding(&array->axes[i], lo[i]);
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

        /* On to the next block, first axis fastest. After the last, every axis has wrapped. */
        for (moved = 0; moved < dimensions; moved++) {
            const struct axis *axis = &array->axes[moved];
            if (++position[moved] < axis->blocks && axis->starts[position[moved]] <= hi[moved])
                break;
            position[moved] = first[moved];
        }
    }
}

void shares_add_element(uint32_t row, struct array *array, const Integer *subscript) {
    struct ga_share share = shares_find_only(array, subscript, subscript);
    if (share.bytes)
        ranktap_ga_add_share(row, share);
    else
        shares_add_patch(row, array, subscript, subscript, NULL);
}
