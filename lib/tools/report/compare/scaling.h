/* How a study's groups scale; share/doc/compare.md gives the formulas. */
#pragma once

#include "tools/report/compare/study.h"

struct scaling_point {
    const struct study_group *group;
    double scale; /* The key's value if all are positive numbers, else the ranks. */
    double speedup, efficiency;
};

struct scaling_region {
    uint32_t node;
    uint32_t stops_at; /* The first point at which it is a loss. */
    double lost_ns;    /* At the last point. */
};

/* The account, or a table of a mode or a plug-in. */
struct scaling_sheet {
    const struct study_table *table;
    ARRAY(uint32_t) rows; /* The largest at any point first; the account's in its own order. */
};

struct scaling {
    const struct study *study;
    const char *key; /* The metadata that labels the groups; NULL for the ranks. */
    bool weak;
    ARRAY(struct scaling_point) points;   /* Rising; the first is the base. */
    ARRAY(struct scaling_region) regions; /* Those that stop scaling, the first to do so first. */
    ARRAY(struct scaling_sheet) sheets;
    ARRAY(struct text) notes; /* Printable cautions. */
};

/* Start from the first three fields, with at least one group. False when memory runs out. */
bool scaling_build(struct scaling *scaling) MUST_CHECK;
void scaling_free(struct scaling *scaling);
/* A node's time less its children's at that point. For a sheet's row, its value. */
double scaling_self_ns(const struct scaling *scaling, uint32_t point, uint32_t node);
