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
        uint64_t v_uint; /* Also for a bool or an address. */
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

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
