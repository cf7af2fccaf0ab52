/* Messages among all ranks, for a mode, on ranktap's own communicator. */
#pragma once

#include "base/compiler.h"
#include "job/core/tracer.h"

extern INTERNAL const struct tracer_participants participants_all;
