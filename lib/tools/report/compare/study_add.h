/* Reads a run into a study. */
#pragma once

#include "tools/report/compare/study.h"

/* Adds the run to the group with that label, or to a new one. False when memory runs out. */
bool study_add(struct study *study, const char *label, const struct summary *summary) MUST_CHECK;
