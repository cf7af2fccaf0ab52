/* Runs replays in SimGrid. SimGrid runs once in a process and aborts on errors, so each simulation
 * has a process of its own, which leaves its outcome in shared memory. */
#pragma once

#include "tools/replay/workload.h"

/* Runs the scenarios, several at a time and with a progress bar, and sets an outcome for each.
 * On failure, `failed` is the first scenario that did. Free the outcomes either way. */
bool simulations_run(const struct workload *workload, const struct scenario *scenarios,
                     struct outcome **outcomes, uint32_t count, uint32_t *failed,
                     struct error *error) MUST_CHECK;
void outcome_free(struct outcome *outcome);
