/* The verdict collective_mismatch. */
#pragma once

#include "modes/hangs/history.h"

/* Fills in the verdict if the ranks' histories differ, and returns whether. Those in the profile's
 * facts are moved to `histories` first. */
bool mismatch_find(struct verdict *verdict, struct profile *profile, struct histories *histories,
                   struct call_sites *sites);
/* The same, and adds the verdict to the profile. */
void mismatch_judge(struct profile *profile, struct histories *histories, struct call_sites *sites);
/* That from the facts alone, for the merge inside a job. */
void mismatch_judge_finished(struct profile *profile);
