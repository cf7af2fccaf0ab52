/* Sets of CPU numbers, and their text form: 0-3,8. */
#pragma once

#include "base/text.h"

enum { CPUS_LIMIT = 4096 };

/* Start from {0}. The words are laid out as sched_getaffinity fills them. */
struct cpus {
    uint64_t words[CPUS_LIMIT / 64];
};

static inline bool cpus_has(const struct cpus *cpus, uint32_t cpu) {
    return cpu < CPUS_LIMIT && cpus->words[cpu / 64] >> cpu % 64 & 1;
}

/* Ignores a number past the limit. */
void cpus_add(struct cpus *cpus, uint32_t cpu);
void cpus_add_all(struct cpus *cpus, const struct cpus *more);
/* The first member from `cpu` on, or CPUS_LIMIT. */
uint32_t cpus_next(const struct cpus *cpus, uint32_t cpu);
uint32_t cpus_count(const struct cpus *cpus);
bool cpus_within(const struct cpus *part, const struct cpus *whole);
bool cpus_equal(const struct cpus *left, const struct cpus *right);

/* Reads the list that `text` begins with, and returns its end. */
const char *cpus_parse(struct cpus *cpus, const char *text);
void cpus_write(const struct cpus *cpus, struct text *text);

/* Lists of sets, each with a number: "1=0-3 2=4,5". Reading moves `*text` on, or returns false. */
bool cpus_parse_numbered(struct cpus *cpus, uint32_t *number, const char **text);
void cpus_write_numbered(const struct cpus *cpus, uint32_t number, struct text *text);
