/* The present values of aggregatable attributes. Each thread has its own, unless the attribute has
 * the scope of the process. */
#pragma once

#include "base/compiler.h"

#include <caliper/cali.h>

enum { NUMBER_LIMIT = 256 };

/* Where an attribute's value is kept. */
struct number_place {
    uint8_t index;
    bool is_shared;
};

/* A value that is no finite number, such as an empty one, removes the present one. */
void numbers_set(struct number_place place, cali_variant_t value);
/* As real_value_store gives it, or 0 for none. Safe in a signal handler. */
uint64_t numbers_get(struct number_place place);

/* NULL, or what runs before an attribute without CALI_ATTR_SKIP_EVENTS changes. */
extern INTERNAL void (*numbers_before_change)(void);
