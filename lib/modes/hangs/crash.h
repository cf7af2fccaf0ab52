/* The `crash` verdict: the first rank to fail, and what became of the others. */
#pragma once

#include "journal/examiner.h"

extern const struct examiner crash_examiner;

/* For a run that ended normally, though a rank's script had failed. */
void crash_judge_finished(struct profile *profile);
