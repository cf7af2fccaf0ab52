/* What was concluded about a run that hung or died. It is kept in the profile, so that it outlives
 * the journals, and its size does not grow with the job. */
#pragma once

#include "profile/profile.h"
#include "table/rank_set.h"

#define FACT_VERDICTS "hangs.verdicts"

/* In the order of the report. */
enum verdict_kind {
    VERDICT_CRASH,
    VERDICT_MISMATCH,
    VERDICT_DEADLOCK,
    VERDICT_STUCK,
    VERDICT_NOTE, /* No finding: its evidence is what can be said short of one. */
    VERDICT_KINDS
};

/* Start from {.kind = ...}. All texts are printable. */
struct verdict {
    enum verdict_kind kind;
    struct rank_set ranks;          /* Those to look at. */
    struct text function, location; /* The user's code, as in a finding; may be empty. */
    struct text evidence;           /* Sentences. */
    struct text details;            /* Lines, each ended by a newline. They may be indented. */
    struct text advice;             /* With no full stop at its end. */
};

struct verdicts {
    ARRAY(struct verdict) all; /* By kind. */
    bool failed;
};

/* Its name in JSON, and its title. */
const char *verdict_key(enum verdict_kind kind);
const char *verdict_title(enum verdict_kind kind);

/* Stores the verdict in a merged profile, and frees it. */
void verdict_add(struct profile *profile, struct verdict *verdict);
void verdict_free(struct verdict *verdict);

struct verdicts verdicts_read(const struct profile *profile);
void verdicts_free(struct verdicts *verdicts);
bool verdicts_include(const struct profile *profile, enum verdict_kind kind);
/* Adds them all as plain lines, for a job's log. */
void verdicts_add_text(struct text *text, const struct profile *profile);
