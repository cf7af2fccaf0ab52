/* What `scaling` and `diff` share: reading runs into a study, and choosing a format. */
#pragma once

#include "tools/report/compare/study.h"
#include "usage.h"

struct comparison {
    struct study study;
    /* The group of the runs that are read next: `label`, else their metadata `key`, else their
     * number of ranks. */
    const char *label, *key;
    int status;
};

/* A run that cannot be compared gets a message, sets the status and is left out. */
void comparison_read(struct comparison *comparison, char *const *paths, size_t count);
void comparison_check_memory(struct comparison *comparison, bool done);
bool comparison_read_format(const struct usage *usage, const char *word,
                            enum output_format *format);
