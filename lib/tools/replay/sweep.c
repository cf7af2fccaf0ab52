#include "tools/replay/sweep.h"

#include "base/words.h"
#include "tools/replay/items.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { RANGE_POINTS = 7 };

static const struct network_setting own_parameters[] = {
    {"ranks_per_node", offsetof(struct scenario, ranks_per_node), .rule = {QUANTITY_COUNT, 1, 1e9}},
    {"speedup", offsetof(struct scenario, speedup), .rule = {QUANTITY_FACTOR, 1e-6, 1e9}},
    {"scale_messages", offsetof(struct scenario, size_factor), .rule = {QUANTITY_FACTOR, 0, 1e9}},
};

static bool find_parameter(struct sweep *sweep, const struct network *network, const char *name,
                           struct error *error) {
    const struct network_setting *setting = network_find_setting(network, name, error);
    size_t base = offsetof(struct scenario, network);
    for (size_t i = 0; i < COUNT_OF(own_parameters); i++)
        if (strcasecmp(name, own_parameters[i].name) == 0) {
            setting = &own_parameters[i];
            base = 0;
        }

    if (!setting) {
        struct error cause = *error;
        return error_set(error, "%s, nor ranks_per_node, speedup or scale_messages", cause.text);
    }

    *sweep = (struct sweep){setting->name, setting->rule, .offset = base + setting->offset};
    return true;
}

static bool add_value(struct sweep *sweep, double value, struct error *error) {
    if (sweep->rule.kind == QUANTITY_COUNT || sweep->rule.kind == QUANTITY_BYTES)
        value = round(value);

    uint32_t at = 0;
    while (at < sweep->count && sweep->values[at] < value)
        at++;

    if (at < sweep->count && sweep->values[at] == value)
        return true;
    if (sweep->count == SWEEP_POINT_LIMIT)
        return error_set(error, "a sweep may have at most %d values", SWEEP_POINT_LIMIT);

    memmove(&sweep->values[at + 1], &sweep->values[at], (sweep->count++ - at) * sizeof value);
    sweep->values[at] = value;
    return true;
}

/* By equal ratios, or by equal steps if an end is 0. */
static bool add_range(struct sweep *sweep, double from, double to, struct error *error) {
    for (int point = 1; point < RANGE_POINTS - 1; point++) {
        double share = (double)point / (RANGE_POINTS - 1);
        if (!add_value(sweep,
                       from && to ? from * pow(to / from, share) : from + share * (to - from),
                       error))
            return false;
    }

    return add_value(sweep, from, error) && add_value(sweep, to, error);
}

static bool read_values(void *context, const struct syntax_item *item, struct error *error) {
    struct sweep *sweep = context;
    if (item->value)
        return error_set(error, "a sweep has one parameter, and '%s' would be another", item->name);

    const char *dots = strstr(item->name, "..");
    char *first = strndup(item->name, dots ? (size_t)(dots - item->name) : SIZE_MAX);
    double from, to;
    bool done = quantity_read(sweep->name, first, sweep->rule, &from, error);

    free(first);
    if (!done || !dots)
        return done && add_value(sweep, from, error);

    return quantity_read(sweep->name, dots + 2, sweep->rule, &to, error) &&
           add_range(sweep, from, to, error);
}

bool sweep_parse(struct sweep *sweep, const struct network *network, const char *text,
                 struct error *error) {
    struct text name = {0};
    const char *rest = words_read(words_skip_space(text), &name);
    rest = rest ? words_skip_space(rest) : "";

    for (size_t i = 0; i < name.length; i++)
        if (name.bytes[i] == '-')
            name.bytes[i] = '_';

    bool done = *rest != '=' || (find_parameter(sweep, network, text_string(&name), error) &&
                                 items_read(rest + 1, read_values, sweep, error));
    text_free(&name);
    return done && (sweep->count || error_set(error, "expected a name and values, such as "
                                                     "latency=1us,2us,5us or latency=1us..64us"));
}
