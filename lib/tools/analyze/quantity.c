#include "tools/analyze/quantity.h"

#include "base/words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    double size;
};

/* Each list rises, and ends with a NULL name. */
static const struct unit times[] = {{"ps", 1e-12}, {"ns", 1e-9}, {"us", 1e-6},
                                    {"ms", 1e-3},  {"s", 1},     {0}};
static const struct unit decimal_prefixes[] = {{"", 1},    {"k", 1e3},  {"M", 1e6},
                                               {"G", 1e9}, {"T", 1e12}, {0}};
static const struct unit binary_prefixes[] = {{"", 1},        {"Ki", 0x1p10}, {"Mi", 0x1p20},
                                              {"Gi", 0x1p30}, {"Ti", 0x1p40}, {0}};

static const char *const examples[] = {
    [QUANTITY_FACTOR] = "a number, such as 1.5",
    [QUANTITY_COUNT] = "a whole number",
    [QUANTITY_SECONDS] = "a time with its unit, such as 500ns or 1.5us",
    [QUANTITY_BYTES] = "a size, such as 512 or 8KiB",
    [QUANTITY_RATE] = "a rate, such as 25GB/s in bytes or 200Gb/s in bits",
};

/* The size of the longest unit that begins the text, which it passes; NAN if none does. */
static double take_unit(const struct unit *units, const char **text) {
    const struct unit *best = NULL;
    for (; units->name; units++)
        if (has_prefix_any_case(*text, units->name) &&
            (!best || strlen(units->name) > strlen(best->name)))
            best = units;

    *text += best ? strlen(best->name) : 0;
    return best ? best->size : NAN;
}

static double take_prefix(const char **text) {
    double binary = take_unit(binary_prefixes, text);
    return binary > 1 ? binary : take_unit(decimal_prefixes, text);
}

static double rate_unit(const char *unit) {
    bool all_lower_case = !strpbrk(unit, "KMGTB");
    double size = take_prefix(&unit);
    if (strcasecmp(unit, "bit/s") == 0)
        return size / 8;
    if (strcasecmp(unit, "B/s") != 0 && strcasecmp(unit, "Bps") != 0)
        return NAN;

    if (*unit == 'B')
        return size;
    return all_lower_case ? NAN : size / 8; /* gb/s is as often bytes as bits. */
}

static double unit_size(enum quantity_kind kind, const char *unit) {
    double size = 1;
    if (kind == QUANTITY_RATE)
        return rate_unit(unit);
    if (kind == QUANTITY_SECONDS && strcmp(unit, "µs") == 0)
        return 1e-6;

    if (kind == QUANTITY_SECONDS) {
        size = take_unit(times, &unit);
    } else if (kind == QUANTITY_BYTES) {
        size = take_prefix(&unit);
        unit += *unit == 'B' || *unit == 'b';
    }

    return *unit ? NAN : size;
}

bool quantity_read(const char *name, const char *text, struct quantity_rule rule, double *value,
                   struct error *error) {
    if (!text)
        return error_set(error, "%s needs %s", name, examples[rule.kind]);

    char *end;
    double number = strtod(text, &end);
    const char *unit = words_skip_space(end);
    if (number != 0 || *unit)
        number *= unit_size(rule.kind, unit);

    if (end == text || !isfinite(number) ||
        (rule.kind == QUANTITY_COUNT && number != floor(number)))
        return error_set(error, "%s needs %s, not '%s'", name, examples[rule.kind], text);

    if (number >= rule.least && number <= rule.most) {
        *value = rule.kind == QUANTITY_BYTES ? round(number) : number;
        return true;
    }

    bool is_low = number < rule.least;
    struct text limit = {0};
    quantity_add(&limit, rule.kind, is_low ? rule.least : rule.most);
    error_format(error, "%s must be at %s %s, not '%s'", name, is_low ? "least" : "most",
                 text_string(&limit), text);
    text_free(&limit);
    return false;
}

static void add_rounded(struct text *text, const struct unit *units, double value) {
    while (units[1].name && fabs(value) >= 0.99995 * units[1].size)
        units++;
    text_printf(text, "%.4g%s", value / units->size, units->name);
}

void quantity_add(struct text *text, enum quantity_kind kind, double value) {
    if (value == 0 || kind == QUANTITY_COUNT) {
        text_printf(text, "%.0f", value);
    } else if (kind == QUANTITY_FACTOR) {
        text_printf(text, "%.4g", value);
    } else if (kind == QUANTITY_SECONDS) {
        add_rounded(text, times, value);
    } else if (kind == QUANTITY_RATE) {
        add_rounded(text, decimal_prefixes, value);
        text_add(text, "B/s");
    } else {
        const struct unit *unit = binary_prefixes;
        while (unit[1].name && fmod(value, unit[1].size) == 0)
            unit++;
        text_printf(text, "%.0f%sB", value / unit->size, unit->name);
    }
}
