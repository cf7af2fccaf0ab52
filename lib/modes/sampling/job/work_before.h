/* Ties the lead thread's samples to the call site where it could next wait for other ranks. For the
 * thread that empties the rings. */
#pragma once

#include "journal/tree.h"

/* For a sample that was counted in `frame`. `wait_number` is from next_wait_search. */
void work_before_add(struct tree *frames, const struct journal_frame *frame, uint64_t ns,
                     uint32_t wait_number);
/* Writes to the journal the samples whose sites are known by now. `wait_count` is from
 * next_wait_count, and every sample that came before it must have been added. */
void work_before_update(struct tree *frames, uint32_t wait_count);
