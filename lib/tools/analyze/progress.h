/* A progress bar on standard error. It shows only on a terminal, and only for work that lasts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Start from {.label = WHAT}. Without a label it never shows. */
struct progress {
    const char *label;
    uint64_t next_ns;
    bool shown;
};

/* Reads the clock, so call it every few thousand steps. */
void progress_show(struct progress *progress, uint64_t done, uint64_t total);
/* Erases the bar. */
void progress_end(struct progress *progress);
