/* A value with its type. A string is borrowed, not copied. */
#ifndef RANKTAP_CALI_VARIANT_H
#define RANKTAP_CALI_VARIANT_H

#include "cali_types.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    cali_attr_type type;
    size_t length; /* Of a string, which need not end in a zero byte. */
    union {
        int64_t v_int;
        uint64_t v_uint; /* Also for a bool, an address or a type. */
        double v_double;
        const char *v_string;
    } value;
} cali_variant_t;

static inline cali_variant_t cali_make_empty_variant(void) {
    cali_variant_t made = {CALI_TYPE_INV, 0, {0}};
    return made;
}

static inline cali_variant_t cali_make_variant_from_int64(int64_t value) {
    cali_variant_t made = {CALI_TYPE_INT, 0, {value}};
    return made;
}

static inline cali_variant_t cali_make_variant_from_int(int value) {
    return cali_make_variant_from_int64(value);
}

static inline cali_variant_t cali_make_variant_from_bool(bool value) {
    cali_variant_t made = {CALI_TYPE_BOOL, 0, {value}};
    return made;
}

static inline cali_variant_t cali_make_variant_from_uint(uint64_t value) {
    cali_variant_t made = {CALI_TYPE_UINT, 0, {0}};
    made.value.v_uint = value;
    return made;
}

static inline cali_variant_t cali_make_variant_from_double(double value) {
    cali_variant_t made = {CALI_TYPE_DOUBLE, 0, {0}};
    made.value.v_double = value;
    return made;
}

static inline cali_variant_t cali_make_variant_from_string(const char *value) {
    cali_variant_t made = {CALI_TYPE_STRING, value ? strlen(value) : 0, {0}};
    made.value.v_string = value;
    return made;
}

static inline cali_variant_t cali_make_variant_from_type(cali_attr_type value) {
    cali_variant_t made = {CALI_TYPE_TYPE, 0, {value}};
    return made;
}

static inline cali_attr_type cali_variant_get_type(cali_variant_t variant) { return variant.type; }

static inline bool cali_variant_is_empty(cali_variant_t variant) {
    return variant.type == CALI_TYPE_INV;
}

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Empty if `bytes` is not the size of such a value, or the type is none of those above. */
cali_variant_t cali_make_variant(cali_attr_type type, const void *value, size_t bytes);

/* These convert between numbers. For a string or an empty value they give 0, and set `*converted`
 * to false. That may be NULL. */
int cali_variant_to_int(cali_variant_t variant, bool *converted);
int64_t cali_variant_to_int64(cali_variant_t variant, bool *converted);
uint64_t cali_variant_to_uint(cali_variant_t variant, bool *converted);
double cali_variant_to_double(cali_variant_t variant, bool *converted);
bool cali_variant_to_bool(cali_variant_t variant, bool *converted);
cali_attr_type cali_variant_to_type(cali_variant_t variant, bool *converted);

/* A string's bytes, or those of the number inside the variant. */
const void *cali_variant_get_data(const cali_variant_t *variant);
size_t cali_variant_get_size(cali_variant_t variant);
/* Below, at or above 0. Values of different types are in the order of those. */
int cali_variant_compare(cali_variant_t left, cali_variant_t right);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

static inline bool cali_variant_eq(cali_variant_t left, cali_variant_t right) {
    return cali_variant_compare(left, right) == 0;
}

#endif
