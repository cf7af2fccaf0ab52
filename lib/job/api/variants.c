/* cali_variant.h and cali_types.h: values with their types. */
#include "base/array.h"
#include "base/compiler.h"

#include <caliper/cali.h>

static const char *const type_names[] = {
    [CALI_TYPE_INV] = "inv",       [CALI_TYPE_USR] = "usr",       [CALI_TYPE_INT] = "int",
    [CALI_TYPE_UINT] = "uint",     [CALI_TYPE_STRING] = "string", [CALI_TYPE_ADDR] = "addr",
    [CALI_TYPE_DOUBLE] = "double", [CALI_TYPE_BOOL] = "bool",     [CALI_TYPE_TYPE] = "type",
    [CALI_TYPE_PTR] = "ptr"};

const char *cali_type2string(cali_attr_type type) {
    return type_names[(size_t)type < COUNT_OF(type_names) ? type : CALI_TYPE_INV];
}

cali_attr_type cali_string2type(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(type_names); i++) {
        if (strcmp(name, type_names[i]) == 0)
            return (cali_attr_type)i;
    }
    return CALI_TYPE_INV;
}

cali_variant_t cali_make_variant(cali_attr_type type, const void *value, size_t bytes) {
    cali_variant_t made = {type, bytes, {0}};
    bool is_integer = type == CALI_TYPE_INT || type == CALI_TYPE_UINT || type == CALI_TYPE_ADDR;
    if (!value)
        return cali_make_empty_variant();

    if (type == CALI_TYPE_STRING)
        made.value.v_string = value;
    else if (type == CALI_TYPE_BOOL && bytes == sizeof(bool))
        made.value.v_uint = *(const bool *)value;
    else if (is_integer && bytes == sizeof(int))
        made.value.v_int =
            type == CALI_TYPE_INT ? (int64_t) * (const int *)value : *(const unsigned *)value;
    else if ((is_integer || type == CALI_TYPE_DOUBLE) && bytes == sizeof made.value)
        memcpy(&made.value, value, bytes);
    else
        return cali_make_empty_variant();

    return made;
}

static bool tell(bool *converted, bool outcome) {
    if (converted)
        *converted = outcome;
    return outcome;
}

static bool is_number(cali_variant_t variant) {
    return variant.type != CALI_TYPE_INV && variant.type != CALI_TYPE_STRING;
}

double cali_variant_to_double(cali_variant_t variant, bool *converted) {
    if (!tell(converted, is_number(variant)))
        return 0;

    if (variant.type == CALI_TYPE_DOUBLE)
        return variant.value.v_double;
    return variant.type == CALI_TYPE_INT ? (double)variant.value.v_int
                                         : (double)variant.value.v_uint;
}

int64_t cali_variant_to_int64(cali_variant_t variant, bool *converted) {
    if (variant.type != CALI_TYPE_DOUBLE)
        return tell(converted, is_number(variant)) ? variant.value.v_int : 0;

    double real = variant.value.v_double;
    return tell(converted, real >= -0x1p63 && real < 0x1p63) ? (int64_t)real : 0;
}

uint64_t cali_variant_to_uint(cali_variant_t variant, bool *converted) {
    return (uint64_t)cali_variant_to_int64(variant, converted);
}

int cali_variant_to_int(cali_variant_t variant, bool *converted) {
    return (int)cali_variant_to_int64(variant, converted);
}

bool cali_variant_to_bool(cali_variant_t variant, bool *converted) {
    return cali_variant_to_double(variant, converted) != 0;
}

cali_attr_type cali_variant_to_type(cali_variant_t variant, bool *converted) {
    return tell(converted, variant.type == CALI_TYPE_TYPE) ? (cali_attr_type)variant.value.v_uint
                                                           : CALI_TYPE_INV;
}

const void *cali_variant_get_data(const cali_variant_t *variant) {
    if (variant->type == CALI_TYPE_STRING)
        return variant->value.v_string;
    return variant->type == CALI_TYPE_INV ? NULL : &variant->value;
}

size_t cali_variant_get_size(cali_variant_t variant) {
    switch (variant.type) {
    case CALI_TYPE_INV:
        return 0;
    case CALI_TYPE_STRING:
        return variant.length;
    case CALI_TYPE_BOOL:
        return sizeof(bool);
    default:
        return sizeof variant.value;
    }
}

static int compare_strings(cali_variant_t left, cali_variant_t right) {
    size_t shorter = left.length < right.length ? left.length : right.length;
    int order = shorter ? memcmp(left.value.v_string, right.value.v_string, shorter) : 0;
    return order ? order : COMPARE(left.length, right.length);
}

int cali_variant_compare(cali_variant_t left, cali_variant_t right) {
    if (left.type != right.type)
        return COMPARE(left.type, right.type);

    switch (left.type) {
    case CALI_TYPE_STRING:
        return compare_strings(left, right);
    case CALI_TYPE_DOUBLE:
        return COMPARE(left.value.v_double, right.value.v_double);
    case CALI_TYPE_INT:
        return COMPARE(left.value.v_int, right.value.v_int);
    default:
        return COMPARE(left.value.v_uint, right.value.v_uint);
    }
}
