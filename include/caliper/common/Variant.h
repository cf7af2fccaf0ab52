/* C++: what cali::Annotation takes as a value. */
#ifndef RANKTAP_VARIANT_H
#define RANKTAP_VARIANT_H

#include "cali_variant.h"

extern "C++" {
#include <string>
#include <type_traits>

namespace cali {

class Variant {
public:
    Variant() : held(cali_make_empty_variant()) {}
    Variant(const cali_variant_t &value) : held(value) {}
    Variant(bool value) : held(cali_make_variant_from_bool(value)) {}
    Variant(int value) : held(cali_make_variant_from_int(value)) {}
    Variant(long value) : held(cali_make_variant_from_int64(value)) {}
    Variant(long long value) : held(cali_make_variant_from_int64(value)) {}
    Variant(unsigned value) : held(cali_make_variant_from_uint(value)) {}
    Variant(unsigned long value) : held(cali_make_variant_from_uint(value)) {}
    Variant(unsigned long long value) : held(cali_make_variant_from_uint(value)) {}
    Variant(double value) : held(cali_make_variant_from_double(value)) {}
    Variant(const char *value) : held(cali_make_variant_from_string(value)) {}
    Variant(const std::string &value) : held(cali_make_variant_from_string(value.c_str())) {}
    Variant(cali_attr_type kind, const void *value, size_t bytes)
        : held(cali_make_variant(kind, value, bytes)) {}

    cali_attr_type type() const { return held.type; }
    bool empty() const { return cali_variant_is_empty(held); }
    cali_variant_t c_variant() const { return held; }

private:
    cali_variant_t held;
};

} // namespace cali
}

#endif
