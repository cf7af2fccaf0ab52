/* Arithmetic as recipes write it: numbers, names, + - * /, brackets, < and >, min(a, b), max(a, b)
 * and if(condition, a, b). */
#pragma once

#include "base/array.h"
#include "base/error.h"

#define FORMULA_NO_NAME UINT32_MAX

struct formula_step {
    char operation;
    uint32_t name; /* A place among the values, for a step that loads one. */
    double number;
};

/* Steps in postfix order. Start from {0}; free `steps.items`, even after a failure. */
struct formula {
    ARRAY(struct formula_step) steps;
};

/* A name's place among the values that formula_value will get, or FORMULA_NO_NAME. */
typedef uint32_t formula_lookup(void *context, const char *name, size_t length);

bool formula_parse(struct formula *formula, const char *text, formula_lookup *lookup, void *context,
                   struct error *error) MUST_CHECK;
/* 0 / 0 is 0, as a share of nothing is; any other division by 0 is NaN, which spreads. */
double formula_value(const struct formula *formula, const double *values);
/* The length of the name that `text` begins with, or 0. */
size_t formula_name_length(const char *text);
