/* The finding about code that one thread runs while the others stand idle. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* After the findings about files are complete, since it leaves their time to them. */
void find_serial_code(struct diagnosis *diagnosis);
