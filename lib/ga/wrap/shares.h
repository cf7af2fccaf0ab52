/* Divides an operation's bytes among the owners of the elements, and adds them to its row. */
#pragma once

#include "ga/wrap/arrays.h"

/* `skip` is NULL unless the operation is strided. */
void shares_add_patch(uint32_t row, struct array *array, const Integer *lo, const Integer *hi,
                      const Integer *skip);
void shares_add_element(uint32_t row, struct array *array, const Integer *subscript);
