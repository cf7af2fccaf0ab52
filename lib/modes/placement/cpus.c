#include "modes/placement/cpus.h"

#include "base/ranges.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void cpus_add(struct cpus *cpus, uint32_t cpu) {
    if (cpu < CPUS_LIMIT)
        cpus->words[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

void cpus_add_all(struct cpus *cpus, const struct cpus *more) {
    for (size_t i = 0; i < COUNT_OF(cpus->words); i++)
        cpus->words[i] |= more->words[i];
}

uint32_t cpus_next(const struct cpus *cpus, uint32_t cpu) {
    for (; cpu < CPUS_LIMIT; cpu = (cpu / 64 + 1) * 64) {
        uint64_t rest = cpus->words[cpu / 64] >> cpu % 64;
        if (rest)
            return cpu + (uint32_t)__builtin_ctzll(rest);
    }

    return CPUS_LIMIT;
}

uint32_t cpus_count(const struct cpus *cpus) {
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(cpus->words); i++)
        count += cpus->words[i] ? (uint32_t)__builtin_popcountll(cpus->words[i]) : 0;
    return count;
}

bool cpus_within(const struct cpus *part, const struct cpus *whole) {
    for (size_t i = 0; i < COUNT_OF(part->words); i++) {
        if (part->words[i] & ~whole->words[i])
            return false;
    }

    return true;
}

bool cpus_equal(const struct cpus *left, const struct cpus *right) {
    return memcmp(left, right, sizeof *left) == 0;
}

const char *cpus_parse(struct cpus *cpus, const char *text) {
    *cpus = (struct cpus){0};

    for (char *end; isdigit((unsigned char)*text); text = end + (*end == ',')) {
        unsigned long first = strtoul(text, &end, 10);
        unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (; first <= last && first < CPUS_LIMIT; first++)
            cpus_add(cpus, (uint32_t)first);
    }

    return text;
}

void cpus_write(const struct cpus *cpus, struct text *text) {
    size_t start = text->length;
    for (uint32_t first = 0, last; (first = cpus_next(cpus, first)) < CPUS_LIMIT;
         first = last + 1) {
        for (last = first; cpus_has(cpus, last + 1);)
            last++;
        ranges_add(text, text->length == start, first, last);
    }
}

bool cpus_parse_numbered(struct cpus *cpus, uint32_t *number, const char **text) {
    char *end;
    unsigned long read = strtoul(*text, &end, 10);
    if (end == *text || *end != '=' || read > UINT32_MAX)
        return false;

    *number = (uint32_t)read;
    *text = cpus_parse(cpus, end + 1);
    return true;
}

void cpus_write_numbered(const struct cpus *cpus, uint32_t number, struct text *text) {
    text_printf(text, "%s%u=", text->length ? " " : "", number);
    cpus_write(cpus, text);
}
