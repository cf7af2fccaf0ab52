/* Splits an operation's bytes among the ranks that hold them. */
#pragma once

#include "modes/ga/wrap/arrays.h"

HOT_INLINE Integer shares_block_holding(const struct axis *axis, Integer index) {
    Integer first = 0;
    for (Integer count = axis->blocks; count > 1; count -= count / 2)
        first += axis->starts[first + count / 2] <= index ? count / 2 : 0;
    return first;
}

/* For the usual case, a patch inside one block whose owner is known. Otherwise its bytes are 0. */
HOT_INLINE struct ga_share shares_find_only(const struct array *array, const Integer *lo,
                                            const Integer *hi) {
    Integer number = 0;
    uint64_t bytes = array->element_bytes;
    for (Integer i = array->dimensions; i-- > 0;) {
        const struct axis *axis = &array->axes[i];
        Integer block = shares_block_holding(axis, lo[i]);
        if (UNLIKELY(hi[i] < lo[i] || hi[i] >= axis->starts[block + 1]))
            return (struct ga_share){0};

        number = number * axis->blocks + block;
        bytes *= (uint64_t)(hi[i] - lo[i] + 1);
    }

    int owner = LIKELY(array->owners) ? SHARED_LOAD(array->owners[number]) - 1 : -1;
    return (struct ga_share){owner < 0 ? 0 : bytes, owner, owner == array->own_rank};
}

/* `skip` is NULL, or the step along each axis. */
void shares_add_patch(uint32_t row, struct array *array, const Integer *lo, const Integer *hi,
                      const Integer *skip);
void shares_add_element(uint32_t row, struct array *array, const Integer *subscript);
