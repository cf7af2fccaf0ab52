/* The cost of allocating memory: in the calls, and in the page faults that follow them. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* Adds a finding if much of the run goes to those. */
void blame_allocation(struct diagnosis *diagnosis);
