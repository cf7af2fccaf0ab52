/* A top-down recipe: one CPU's events, and the formulas that turn their counts into shares of the
 * pipeline's slots. share/doc/counters.md describes the file. */
#pragma once

#include "base/arena.h"
#include "base/text.h"
#include "profile/formula.h"

enum { RECIPE_LIMIT_BYTES = 32 * 1024, RECIPE_EVENT_LIMIT = 48, RECIPE_NAME_LIMIT = 256 };

/* How far from 1 the shares of level 1 may sum. Counts that took turns are only estimates. */
#define RECIPE_SUM_TOLERANCE 0.25
#define RECIPE_REFUSED (-1.0)

/* Parents come before their children. */
enum topdown_part {
    TOPDOWN_RETIRING,
    TOPDOWN_BAD_SPEC,
    TOPDOWN_FE_BOUND,
    TOPDOWN_BE_BOUND,
    TOPDOWN_SMT_CONTENTION,
    TOPDOWN_HEAVY_OPS,
    TOPDOWN_LIGHT_OPS,
    TOPDOWN_BR_MISPRED,
    TOPDOWN_MACHINE_CLEARS,
    TOPDOWN_FETCH_LAT,
    TOPDOWN_FETCH_BW,
    TOPDOWN_MEM_BOUND,
    TOPDOWN_CORE_BOUND,
    TOPDOWN_L1_BOUND,
    TOPDOWN_L2_BOUND,
    TOPDOWN_L3_BOUND,
    TOPDOWN_DRAM_BOUND,
    TOPDOWN_STORE_BOUND,
    TOPDOWN_PARTS
};

enum { TOPDOWN_LEVELS = 3 };

struct topdown_part_info {
    const char *name;       /* In recipes, JSON and Caliper's columns. */
    const char *older_name; /* In Caliper's columns up to 2.14, or NULL. */
    const char *heading;    /* Caliper's alias. */
    unsigned level;
    enum topdown_part parent; /* TOPDOWN_PARTS at level 1. */
};

extern const struct topdown_part_info topdown_parts[TOPDOWN_PARTS];

struct recipe_event {
    const char *name;
    bool raw; /* The kernel counts `config`; else PAPI counts the name. */
    uint64_t config;
};

/* An event's count, or a formula's value. */
struct recipe_term {
    const char *name;
    struct formula formula; /* Empty for an event. */
    unsigned line;
    bool used;
    uint64_t events; /* A bit for each event that it rests on. */
};

struct recipe {
    const char *title;
    bool assumes_no_smt;
    ARRAY(const char *) cpus; /* Shell patterns. */
    ARRAY(struct recipe_event) events;
    ARRAY(struct recipe_term) terms;
    uint32_t slots, parts[TOPDOWN_PARTS]; /* Terms, or FORMULA_NO_NAME. */
    struct text text;                     /* The file without comments or odd spacing. */
    struct arena strings;
};

/* NULL and an error, which begins "line N: " where a line is at fault. */
struct recipe *recipe_parse(const char *bytes, size_t length, struct error *error);
void recipe_free(struct recipe *recipe);

/* `cpu` is such as GenuineIntel-6-55-4. */
bool recipe_suits(const struct recipe *recipe, const char *cpu);
/* A bit for each event that the part needs; 0 if the recipe lacks the part. */
uint64_t recipe_needs(const struct recipe *recipe, enum topdown_part part);
/* `counts` has a number for each event, NaN if it was not counted. Each share becomes 0 to 1, or
 * NaN. Returns the slots; or 0 if no share is known; or RECIPE_REFUSED, with no shares, if those of
 * level 1 sum far from 1. */
double recipe_apply(const struct recipe *recipe, const double *counts, double *shares);
