/* Numbers as people and programs read them. A value that is not known adds nothing. */
#pragma once

#include "profile/profile.h"
#include "table/rank_set.h"

#define UNITS_SECOND 1e9L /* In ns. */

/* One unit for a whole table, so that its rows compare at a glance. */
struct time_scale {
    const char *unit;
    profile_number ns;
    int decimals;
};

struct time_scale units_time_scale(profile_number largest_ns);
void units_add_scaled(struct text *text, struct time_scale scale, profile_number ns);

/* Three digits and a unit: 12.3 ms, 81.6 kB. */
void units_add_time(struct text *text, profile_number ns);
void units_add_bytes(struct text *text, profile_number bytes);
/* 1,234,567 */
void units_add_count(struct text *text, uint64_t count);
/* "1 rank", "2 ranks" */
void units_add_counted(struct text *text, uint64_t count, const char *noun);
void units_add_percent(struct text *text, double share);
/* Any metric: whole numbers in full, others to a few digits. */
void units_add_value(struct text *text, profile_number value);
/* A value with a metric's unit, which may be "". */
void units_add_amount(struct text *text, profile_number value, const char *unit);
/* For programs: whole numbers exactly, others to 15 digits. */
void units_add_exact(struct text *text, profile_number value);
/* 0-3,7. Past `ranges` of them it says how many ranks follow; 0 is no limit. With a limit,
 * lists of high ranks have a space after each comma. */
void units_add_ranks(struct text *text, const struct rank_set *set, uint32_t ranges);
/* "rank 1" or "ranks 0-3,7"; with `capital`, to begin a sentence. */
void units_add_rank_words(struct text *text, const struct rank_set *set, bool capital);
