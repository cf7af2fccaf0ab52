/* Lists of names, such as `setup,startswith(MPI_),regex("solve.*")`. */
#pragma once

#include "base/array.h"
#include "base/error.h"

/* Start from {0}, which matches nothing. */
struct filter {
    ARRAY(struct filter_rule) rules;
    bool any_case; /* Set before parsing. */
};

bool filter_parse(struct filter *filter, const char *text, struct error *error) MUST_CHECK;
bool filter_matches(const struct filter *filter, const char *name);
/* The text of a rule that names one thing in full, else NULL. */
const char *filter_exact_name(const struct filter *filter, uint32_t rule);
void filter_free(struct filter *filter);
