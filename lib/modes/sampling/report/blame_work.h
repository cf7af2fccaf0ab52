/* Names the function that makes some ranks compute for longer than others. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* Rewrites a finding about uneven work around that function, if the samples show one. */
void blame_work_for_excess(struct diagnosis *diagnosis, struct finding *finding);
