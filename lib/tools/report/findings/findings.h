/* What to change in a run, ranked by the time that a fix could save. share/doc/findings.md gives
 * each rule. */
#pragma once

#include "summary/summary.h"
#include "summary/unfinished.h"

/* Each kind is a constant beside the rule that finds it. */
struct finding_kind {
    const char *key; /* In JSON. */
    const char *title;
};

/* These two are also found in traces, or given more detail by modes. */
extern const struct finding_kind load_imbalance_finding, serial_section_finding;
/* Found from the waiting in collectives, or by a mode that sees the run over time. */
extern const struct finding_kind moving_imbalance_finding;
/* Modes give these their code, and find more of the first. */
extern const struct finding_kind file_io_finding, small_messages_finding, hot_spot_finding;

/* The user's code that a finding is about. */
struct finding_code {
    struct text function; /* Empty if none is known. */
    struct text location; /* FILE:LINE, else a module, perhaps with +0xOFFSET; or empty. */
};

struct finding {
    const struct finding_kind *kind;
    uint32_t node;            /* PROFILE_ROOT: the whole run. */
    struct rank_set ranks;    /* Those to look at; empty if it is all, or the file does not say. */
    uint32_t slowest_rank;    /* Of uneven work; else, or if it is not known, PROFILE_NONE. */
    profile_number saving_ns; /* NaN if a plug-in gives no estimate. */
    struct text evidence, advice; /* Printable sentences. */
    struct finding_code code;
    struct text file;    /* The path of the file that it is about; empty if none is known. */
    struct text details; /* Printable lines that follow the evidence, each ended by a newline. */
    uint32_t precedence; /* Above 0 it outranks any saving, and the highest comes first. */
};

enum { FINDINGS_LIMIT = 5 };

struct findings {
    ARRAY(struct finding) all; /* Best first. */
    profile_number run_ns;     /* What savings are a share of. */
    const char *note;          /* What could not be looked for and why, or NULL. */
    const char *rerun;         /* The command that would record all they can use, or NULL. */
    struct arena memory;       /* Holds those texts, and the kinds that plug-ins declare. */
};

/* Runs the rules, in rules.c, on all ranks whichever is in view. False when memory runs out; free
 * it either way. */
bool findings_build(struct findings *findings, const struct summary *summary) MUST_CHECK;
/* Whether the first tells why the run hung or died, or how it might. */
bool findings_explain_ending(const struct findings *findings);
/* The least saving that makes a finding, in a run that long. */
profile_number findings_least_ns(profile_number run_ns);
/* Keeps the best, in order. False if memory ran out while any was written. */
bool findings_keep_best(struct findings *findings) MUST_CHECK;
/* The last finding takes its place. */
void findings_remove(struct findings *findings, uint32_t index);
void findings_free(struct findings *findings);
/* Whether it is a load imbalance or a serial section. */
bool finding_is_uneven_work(const struct finding *finding);
/* Copies both strings. */
void finding_set_code(struct finding *finding, const char *function, const char *location);
/* Adds "solve (a.c:12)", printable, with the function shortened to suit `width`. */
void finding_add_code(struct text *text, const struct finding_code *code, size_t width);
/* Adds "Load imbalance in main > solve", printable, with the path cut to suit `width`. One that
 * has code and no region is "Load imbalance in solve (a.c:12)". */
void finding_add_title(struct text *text, const struct finding *finding,
                       const struct profile *profile, size_t width);
/* Whether there is one of that kind which names the function, or with NULL any at all. */
bool findings_have(const struct findings *findings, const struct finding_kind *kind,
                   const char *function);
