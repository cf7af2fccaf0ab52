/* The process of one simulation. smpi/ implements it, and is the only code that uses SimGrid. */
#pragma once

#include "tools/replay/workload.h"

/* Fills in the outcome, or its error, and ends the process. */
_Noreturn void engine_run(const struct workload *workload, const struct scenario *scenario,
                          struct outcome *outcome);
