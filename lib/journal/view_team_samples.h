/* Credits samples in OpenMP's runtime to their parallel regions. The runtime tells nothing of the
 * time that it takes to hand out iterations or to make tasks. */
#pragma once

#include "journal/view_user_stacks.h"

/* For a tidied stack that has a `runtime_metric`. TABLE_TEAMS must have its rows. */
void team_samples_add(struct profile *profile, uint32_t rank, const struct sampled_stack *stack);
