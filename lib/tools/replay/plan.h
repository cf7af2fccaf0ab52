/* Turns a job's trace into instructions for each rank. A plan holds for any network. */
#pragma once

#include "tools/replay/job.h"

/* Fails on a trace with receives or collectives that nothing explains, unless `partial`. */
bool job_plan(struct job *job, bool partial, struct error *error) MUST_CHECK;
