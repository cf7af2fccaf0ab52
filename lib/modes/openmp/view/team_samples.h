/* Credits samples in OpenMP's runtime to their parallel regions. The runtime tells nothing of the
 * time that it takes to hand out iterations or to make tasks. */
#pragma once

#include "journal/view_mode.h"

void team_samples_add(struct view_context *view);
