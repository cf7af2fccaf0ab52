/* ROCTx's ranges as regions. exported.c has the functions that the program calls. */
#pragma once

#include "job/core/phases.h"

extern INTERNAL struct phase_source roctx_source;
