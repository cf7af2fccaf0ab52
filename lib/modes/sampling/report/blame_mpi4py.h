/* Findings about the time that mpi4py itself takes. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* Adds a finding if much of the run goes to pickling large objects, or to very many calls. */
void blame_mpi4py(struct diagnosis *diagnosis);
