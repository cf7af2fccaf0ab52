/* Checks the values of options. */
#pragma once

#include "base/error.h"

#include <ranktap/mode.h>

/* Checks a value against its option's type. Booleans become "true" or "false". */
bool value_check_type(enum ranktap_option_type type, const char **value,
                      struct error *error) MUST_CHECK;
/* Checks that it is a whole number from `least` to `most`. */
bool value_check_range(const char *value, unsigned long least, unsigned long most,
                       struct error *error) MUST_CHECK;

bool value_is_count(const char *value, unsigned long least, unsigned long most);
/* A percentage from 0.1% to 50%, in millionths; 0 for any other text. */
uint32_t value_millionths(const char *value);
/* In any letter case. The list ends with NULL. */
bool value_is_among(const char *value, const char *const *words);
#define VALUE_IS_ONE_OF(value, ...) value_is_among(value, (const char *const[]){__VA_ARGS__, NULL})
