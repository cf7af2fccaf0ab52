#include "spec/values.h"

#include "base/filter.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

bool value_is_among(const char *value, const char *const *words) {
    while (*words && strcasecmp(value, *words) != 0)
        words++;
    return *words != NULL;
}

bool value_is_count(const char *value, unsigned long least, unsigned long most) {
    unsigned long count = strtoul(value, NULL, 10);
    return *value && !value[strspn(value, "0123456789")] && count >= least && count <= most;
}

bool value_check_range(const char *value, unsigned long least, unsigned long most,
                       struct error *error) {
    return value_is_count(value, least, most) ||
           error_set(error, "'%s' is not %lu to %lu", value, least, most);
}

static bool check_bool(const char **value, struct error *error) {
    if (VALUE_IS_ONE_OF(*value, "false", "f") || value_is_count(*value, 0, 0))
        *value = "false";
    else if (VALUE_IS_ONE_OF(*value, "true", "t") || value_is_count(*value, 1, ULONG_MAX))
        *value = "true";
    else
        return error_set(error, "'%s' is neither true nor false", *value);

    return true;
}

static bool check_seconds(const char *value, struct error *error) {
    char *end;
    double seconds = strtod(value, &end);
    return (end != value && !*end && seconds >= 0 && seconds < 1e9) ||
           error_set(error, "'%s' is not a number of seconds", value);
}

uint32_t value_millionths(const char *value) {
    char *end;
    double percent = strtod(value, &end);
    bool is_valid = strcmp(end + strspn(end, " "), "%") == 0 && percent >= 0.1 && percent <= 50;
    return is_valid ? (uint32_t)(percent * 10000 + 0.5) : 0;
}

static bool check_names(const char *value, struct error *error) {
    struct filter filter = {0};
    bool valid = filter_parse(&filter, value, error);
    filter_free(&filter);
    return valid;
}

bool value_check_type(enum ranktap_option_type type, const char **value, struct error *error) {
    switch (type) {
    case RANKTAP_BOOL:
        return check_bool(value, error);
    case RANKTAP_COUNT:
        return value_is_count(*value, 0, INT_MAX) ||
               error_set(error, "'%s' is not a whole number up to %d", *value, INT_MAX);
    case RANKTAP_SECONDS:
        return check_seconds(*value, error);
    case RANKTAP_PATH:
        return (**value && strlen(*value) < PATH_MAX / 2) ||
               error_set(error, "a path needs 1 to %d bytes", PATH_MAX / 2 - 1);
    case RANKTAP_NAMES:
        return check_names(*value, error);
    default:
        return true;
    }
}
