/* The functions of Python's that ranktap calls. All but `call_soon` need the GIL. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>

typedef struct python_object object;

struct python_method {
    const char *name;
    object *(*function)(object *self, object *arguments);
    int flags;
    const char *help;
};

/* All of these are in Python's stable interface. */
struct python_api {
    int (*call_soon)(int (*function)(void *), void *argument);
    object *(*import)(const char *name);
    object *(*new_function)(struct python_method *method, object *self, object *module);
    object *(*call_method)(object *owner, const char *name, const char *format, ...);
    object *(*from_sys)(const char *name);
    object *(*attribute)(object *owner, const char *name);
    object *(*to_string)(object *value);
    object *(*to_bytes)(object *string, const char *encoding, const char *errors);
    const char *(*bytes_of)(object *bytes);
    long (*to_long)(object *number);
    int (*is_true)(object *value);
    object *(*from_long)(long number);
    void (*release)(object *value);
    void (*clear_error)(void);
};

extern INTERNAL struct python_api python_api;

/* Fills in `python_api`. Returns whether all were found. */
bool python_find_api(void);
