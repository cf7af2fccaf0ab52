/* A program with a stand-in for a static Adiak: the calls that tools use, over a fixed table. */
#include <caliper/cali.h>

enum { LONG = 1, INT = 3, DOUBLE = 5, STRING = 9, LIST = 14, FUTURE = 99 };

union value {
    long whole;
    int small;
    double real;
    const void *address;
};

struct type {
    int kind;
    const char *name;
};

static const struct type int_type = {INT, "int"};
static const struct {
    const char *name;
    int category;
    struct type type;
    union value value;
} table[] = {{"cells", 2, {LONG, "long"}, {.whole = 5000000000}},
             {"user", 2, {STRING, "string"}, {.address = "someone"}},
             {"grid", 2, {LIST, "list of int"}, {.address = (const int[]){4, 8}}},
             {"merit", 3, {DOUBLE, "double"}, {.real = 0.25}},
             {"fini", 4, {INT, "int"}, {.small = 0}},
             {"own", 1000, {INT, "int"}, {.small = -1}},
             {"odd", 1001, {FUTURE, "odd"}, {0}}};

void adiak_list_namevals(int version, int category,
                         void (*visit)(const char *, int, const char *, const union value *,
                                       const struct type *, void *),
                         void *context) {
    for (size_t i = 0; version == 1 && i < sizeof table / sizeof *table; i++) {
        if (category == 1 || category == table[i].category)
            visit(table[i].name, table[i].category, NULL, &table[i].value, &table[i].type, context);
    }
}

char *adiak_type_to_string(const struct type *type, int long_form) {
    return long_form ? strdup(type->name) : NULL;
}

int adiak_num_subvals(const struct type *type) { return type->kind == LIST ? 2 : 0; }

int adiak_get_subval(const struct type *type, const union value *value, int index,
                     const struct type **item_type, union value *item) {
    *item_type = &int_type;
    item->small = ((const int *)value->address)[index];
    return type->kind == LIST ? 0 : -1;
}

int main(void) {
    cali_init();
    return 0;
}
