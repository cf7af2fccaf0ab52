/* Finds a function that delays a send for which another rank waits. */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_late_sender(struct diagnosis *diagnosis);
