/* Chooses and orders the rows of a tree or table. Nothing here recurses. */
#pragma once

#include "summary/summary.h"

enum outline_sort {
    SORT_VISIT, /* First-visit order. */
    SORT_TIME,
    SORT_SELF,
    SORT_MAX,
    SORT_IMBALANCE,
    SORT_CALLS,
    SORT_BYTES,
    SORT_NAME,
    SORT_KINDS
};

extern const char *const outline_sort_names[SORT_KINDS];

/* Zeroes cut nothing. The ancestors of a row that is kept are kept too. */
struct outline_options {
    enum outline_sort sort; /* Among siblings. */
    uint32_t depth;
    double min_share; /* From 0 to 1. */
    uint32_t rows;    /* Keeps the largest by `sort`, or by time where that is no quantity. */
    bool code_first;  /* Among siblings, sampled functions and MPI calls come before regions. */
    /* If set, it takes the place of `sort`: the largest come first, and NaN last. */
    profile_number (*key)(const void *context, uint32_t node);
    const void *key_context;
};

struct outline {
    ARRAY(uint32_t) nodes; /* Parents first. */
    /* With a limit on rows, what each is kept by. No parent weighs less than its child. */
    ARRAY(double) weights;
    uint32_t cut; /* Rows that the options left out. */
};

/* The rows under `top`, which may be PROFILE_NONE. False when memory runs out; free it anyway. */
bool outline_build(struct outline *outline, const struct summary *summary, uint32_t top,
                   const struct outline_options *options) MUST_CHECK;
void outline_free(struct outline *outline);
