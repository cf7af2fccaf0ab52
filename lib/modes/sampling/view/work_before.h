/* Builds TABLE_WORK_BEFORE: for each call site at which a rank may wait, the functions that the
 * rank ran on its way there. */
#pragma once

#include "journal/view_mode.h"

/* After the samples and the sites. */
void work_before_add_table(struct view_context *view);
