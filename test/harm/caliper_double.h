/* As much of the real Caliper's binary interface as the tests use: its symbols, and its types where
 * they differ from ranktap's. */
#pragma once

#include <cstddef>
#include <cstdint>

extern "C" {
struct variant {
    uint64_t type_and_size, value;
};

extern uint64_t cali_loop_attr_id;

variant cali_make_variant(int type, const void *value, size_t bytes);
void cali_init();
void cali_begin_region(const char *name);
void cali_end_region(const char *name);
void cali_begin_string(uint64_t attribute, const char *value);
void cali_end(uint64_t attribute);
void cali_set_global_double_byname(const char *name, double value);
void cali_set_double_byname(const char *name, double value);
const char *cali_attribute_name(uint64_t attribute);
int cali_attribute_properties(uint64_t attribute);
}

namespace cali {

struct Caliper {
    static void instance();
};

struct Function {
    Function(const char *name);
    ~Function();
};

struct Loop {
    Loop(const char *name);
    ~Loop();
    void end();
    const char *open;
};

} // namespace cali
