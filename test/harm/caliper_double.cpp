/* Stands in for libcaliper.so, and prints each call that it gets. Like the real one, it calls its
 * own exported functions, from its initialiser too. */
#include "caliper_double.h"

#include <cstdio>
#include <cstdlib>

enum { LOOP_ID = 23, NESTED = 256 };

uint64_t cali_loop_attr_id = UINT64_MAX;
static const variant made_at_load = cali_make_variant(4, "text", 4);

variant cali_make_variant(int type, const void *value, size_t bytes) {
    return {static_cast<uint64_t>(type) | bytes << 32, reinterpret_cast<uintptr_t>(value)};
}

void cali::Caliper::instance() {
    cali_loop_attr_id = LOOP_ID;
    if (getenv("CALI_LOG_VERBOSITY"))
        puts("Releasing Caliper thread data: ");
}

void cali_init() {
    cali::Caliper::instance();
    printf("init %llx\n", static_cast<unsigned long long>(made_at_load.type_and_size));
}

void cali_begin_region(const char *name) { printf("begin %s\n", name); }
void cali_end_region(const char *name) { printf("end %s\n", name); }
void cali_begin_string(uint64_t id, const char *value) { printf("begin %d %s\n", int(id), value); }
void cali_end(uint64_t id) { printf("end %d\n", int(id)); }
void cali_set_global_double_byname(const char *name, double value) {
    printf("%s=%g\n", name, value);
}
void cali_set_double_byname(const char *name, double value) { printf("%s is %g\n", name, value); }
const char *cali_attribute_name(uint64_t id) { return id == LOOP_ID ? "loop" : nullptr; }
int cali_attribute_properties(uint64_t id) { return id == LOOP_ID ? NESTED : 0; }

cali::Function::Function(const char *name) { printf("function %s\n", name); }
cali::Function::~Function() { puts("function ends"); }
cali::Loop::Loop(const char *name) : open(name) { printf("loop %s\n", name); }
cali::Loop::~Loop() { end(); }

void cali::Loop::end() {
    if (open)
        printf("loop %s ends\n", open);
    open = nullptr;
}
