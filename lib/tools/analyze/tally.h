/* Times added up under keys of two numbers. Start from {0}. */
#pragma once

#include "tools/analyze/trace.h"

struct tally_entry {
    uint32_t major, minor;
    uint64_t ns, count;
};

struct tally {
    ARRAY(struct tally_entry) entries; /* In the order of their first addition. */
    struct map index;
    bool failed; /* Memory ran out. */
};

/* Returns the entry's index, which means nothing once `failed` is set. */
uint32_t tally_add(struct tally *tally, uint32_t major, uint32_t minor, uint64_t ns);
/* For each major number below `majors`, its longest entry or zeros. The caller frees them. */
struct tally_entry *tally_longest(const struct tally *tally, uint32_t majors);
void tally_free(struct tally *tally);
