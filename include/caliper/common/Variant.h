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
    RANKTAP_MEMBER Variant() : held(cali_make_empty_variant()) {}
    RANKTAP_MEMBER Variant(const cali_variant_t &value) : held(value) {}
    RANKTAP_MEMBER Variant(bool value) : held(cali_make_variant_from_bool(value)) {}
    RANKTAP_MEMBER Variant(int value) : held(cali_make_variant_from_int(value)) {}
    RANKTAP_MEMBER Variant(long value) : held(cali_make_variant_from_int64(value)) {}
    RANKTAP_MEMBER Variant(long long value) : held(cali_make_variant_from_int64(value)) {}
    RANKTAP_MEMBER Variant(unsigned value) : held(cali_make_variant_from_uint(value)) {}
    RANKTAP_MEMBER Variant(unsigned long value) : held(cali_make_variant_from_uint(value)) {}
    RANKTAP_MEMBER Variant(unsigned long long value) : held(cali_make_variant_from_uint(value)) {}
    RANKTAP_MEMBER Variant(double value) : held(cali_make_variant_from_double(value)) {}
    RANKTAP_MEMBER Variant(const char *value) : held(cali_make_variant_from_string(value)) {}
    RANKTAP_MEMBER Variant(const std::string &value)
        : held(cali_make_variant_from_string(value.c_str())) {}
    RANKTAP_MEMBER Variant(cali_attr_type kind, const void *value, size_t bytes)
        : held(cali_make_variant(kind, value, bytes)) {}

    RANKTAP_MEMBER cali_attr_type type() const { return held.type; }
    RANKTAP_MEMBER bool empty() const { return cali_variant_is_empty(held); }
    RANKTAP_MEMBER cali_variant_t c_variant() const { return held; }
    RANKTAP_MEMBER const void *data() const { return cali_variant_get_data(&held); }
    RANKTAP_MEMBER size_t size() const { return cali_variant_get_size(held); }

    RANKTAP_MEMBER int to_int(bool *converted = nullptr) const {
        return cali_variant_to_int(held, converted);
    }
    RANKTAP_MEMBER int64_t to_int64(bool *converted = nullptr) const {
        return cali_variant_to_int64(held, converted);
    }
    RANKTAP_MEMBER uint64_t to_uint(bool *converted = nullptr) const {
        return cali_variant_to_uint(held, converted);
    }
    RANKTAP_MEMBER double to_double(bool *converted = nullptr) const {
        return cali_variant_to_double(held, converted);
    }
    RANKTAP_MEMBER bool to_bool(bool *converted = nullptr) const {
        return cali_variant_to_bool(held, converted);
    }

private:
    cali_variant_t held;
};

} // namespace cali
}

#endif
