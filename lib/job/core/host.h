/* The functions that modes are handed: see ranktap/mode.h. */
#pragma once

#include "base/compiler.h"

#include <ranktap/mode.h>

extern INTERNAL const struct ranktap_host runtime_host;
