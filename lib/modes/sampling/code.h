/* What sampled stacks and call sites say of the program's code. */
#pragma once

#include "profile/stacks.h"
#include "summary/outline.h"

/* The summary with sampled time in place of measured time, and shares taken of all that the
 * program's threads were sampled for. It borrows from the original: do not free it. */
struct summary code_sampled(const struct summary *summary);
/* A table's node, or PROFILE_NONE. */
uint32_t code_table(const struct summary *summary, const char *name);

/* Whether most of the work is in code that lies in no file, with none of the user's around it. */
bool code_is_mostly_generated(const struct summary *summary);

enum code_kind { CODE_FUNCTIONS, CODE_LINES, CODE_SITES };

/* Functions and lines by falling self time, or sites by falling time. It heeds `min_share`, and
 * `rows`. False when memory runs out; free it anyway. */
bool code_rank(struct outline *ranking, const struct summary *summary, enum code_kind kind,
               const struct outline_options *cuts) MUST_CHECK;
/* A ranked row's time, and its share of the sampled time or, for a site, of the run. */
struct spread code_time(const struct summary *summary, enum code_kind kind, uint32_t row);
double code_share(const struct summary *summary, enum code_kind kind, uint32_t row);

/* The stacks upside down: each function with its self time, and its callers beneath it. */
struct callers {
    struct profile *tree;
    struct summary summary; /* Of one rank, whose times are the averages. */
};

bool callers_build(struct callers *callers, const struct summary *summary) MUST_CHECK;
void callers_free(struct callers *callers);

/* The row of the MPI function that a site calls. */
uint32_t code_site_call(const struct profile *profile, uint32_t site);
/* Adds "solve (a.c:12) < main (a.c:40)", printable. Folders are left out unless `whole`. */
void code_add_site(struct text *text, const struct profile *profile, uint32_t site, bool whole);
/* Adds FILE:LINE in the same way, or a function, which unless `whole` loses C++'s parameters. */
void code_add_function(struct text *text, const char *function, bool whole);
void code_add_line(struct text *text, const char *line, bool whole);
