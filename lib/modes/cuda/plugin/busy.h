/* The time in which a GPU did anything: work that overlaps counts once. */
#pragma once

#include <stdint.h>

enum { BUSY_STRETCHES = 4096 };

/* The latest stretches of work, sorted and not overlapping. Start from {0}. */
struct busy {
    uint32_t count;
    struct stretch {
        uint64_t start, end;
    } stretches[BUSY_STRETCHES];
};

/* Returns how much of this work overlaps none that is remembered. Any order will do. */
uint64_t busy_add(struct busy *busy, uint64_t start, uint64_t end);
