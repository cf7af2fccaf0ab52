#include "table/units.h"

#include "base/ranges.h"

#include <inttypes.h>
#include <math.h>

struct time_scale units_time_scale(profile_number largest_ns) {
    struct time_scale scale = {"us", 1e3L, 3};
    if (!(largest_ns < 1e9L))
        scale = (struct time_scale){"s", 1e9L, 3};
    else if (largest_ns >= 1e6L)
        scale = (struct time_scale){"ms", 1e6L, 3};

    scale.decimals -= (largest_ns >= 100 * scale.ns) + (largest_ns >= 1000 * scale.ns);
    return scale;
}

void units_add_scaled(struct text *text, struct time_scale scale, profile_number ns) {
    if (isfinite((double)ns))
        text_printf(text, "%.*Lf", scale.decimals, ns / scale.ns);
}

static int decimals_for_three_digits(profile_number value) {
    if (value >= 99.95L)
        return 0;
    return value >= 9.995L ? 1 : 2;
}

static void add_in_steps(struct text *text, profile_number value, const char *const *units,
                         size_t count) {
    if (!isfinite((double)value))
        return;

    size_t unit = 0;
    for (; unit + 1 < count && value >= 999.5L; unit++)
        value /= 1000;

    text_printf(text, "%.*Lf %s", unit ? decimals_for_three_digits(value) : 0, value, units[unit]);
}

void units_add_time(struct text *text, profile_number ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    add_in_steps(text, ns, units, COUNT_OF(units));
}

void units_add_bytes(struct text *text, profile_number bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    add_in_steps(text, bytes, units, COUNT_OF(units));
}

void units_add_count(struct text *text, uint64_t count) {
    uint64_t group = 1;
    while (count / group >= 1000)
        group *= 1000;

    text_add_u64(text, count / group);
    for (; group > 1; group /= 1000)
        text_printf(text, ",%03" PRIu64, count % group / (group / 1000));
}

void units_add_counted(struct text *text, uint64_t count, const char *noun) {
    units_add_count(text, count);
    text_printf(text, " %s%s", noun, count == 1 ? "" : "s");
}

void units_add_percent(struct text *text, double share) {
    if (isfinite(share))
        text_printf(text, "%.1f%%", 100 * share);
}

void units_add_value(struct text *text, profile_number value) {
    if (profile_is_whole(value))
        units_add_count(text, (uint64_t)value);
    else if (value >= 1000 && profile_is_whole(roundl(value)))
        units_add_count(text, (uint64_t)roundl(value));
    else if (isfinite(value))
        text_printf(text, "%.4Lg", value);
}

void units_add_amount(struct text *text, profile_number value, const char *unit) {
    if (isnan(value))
        return;

    if (strcmp(unit, "bytes") == 0 && value >= 0) {
        units_add_bytes(text, value);
    } else if (strcmp(unit, "ns") == 0 && value >= 0) {
        units_add_time(text, value);
    } else {
        units_add_value(text, value);
        if (*unit && strcmp(unit, "count") != 0) {
            text_add_char(text, ' ');
            text_add_printable(text, unit);
        }
    }
}

void units_add_exact(struct text *text, profile_number value) {
    if (profile_is_whole(value))
        text_add_u64(text, (uint64_t)value);
    else if (profile_is_whole(-value))
        text_printf(text, "-%" PRIu64, (uint64_t)-value);
    else if (isfinite((double)value))
        text_printf(text, "%.15g", (double)value);
}

void units_add_ranks(struct text *text, const struct rank_set *set, uint32_t ranges) {
    uint32_t left = set->count;
    for (uint32_t i = 0; i < set->ranges.count && (!ranges || i < ranges); i++) {
        struct rank_range range = set->ranges.items[i];

        /* In a sentence, 51,275 would read as one number. */
        bool needs_space = ranges && i > 0 && set->ranges.items[set->ranges.count - 1].first >= 100;
        if (needs_space)
            text_add(text, ", ");

        ranges_add(text, i == 0 || needs_space, range.first, range.last);
        left -= range.last - range.first + 1;
    }

    if (left) {
        text_add(text, " and ");
        units_add_count(text, left);
        text_add(text, " more");
    }

    text->failed |= set->failed;
}

void units_add_rank_words(struct text *text, const struct rank_set *set, bool capital) {
    enum { SHOWN_RANGES = 4 };
    text_add(text, capital ? "Rank" : "rank");
    text_add(text, set->count == 1 ? " " : "s ");
    units_add_ranks(text, set, SHOWN_RANGES);
}
