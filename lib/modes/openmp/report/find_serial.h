/* The finding about code that one thread runs while the others stand idle. */
#pragma once

#include "modes/openmp/report/parallel_regions.h"
#include "tools/report/findings/diagnosis.h"

void find_serial_code(struct diagnosis *diagnosis, const struct parallel_regions *regions);
