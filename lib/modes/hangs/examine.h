/* Looks in a run's journals for mismatched collectives, a deadlock or a stuck rank. */
#pragma once

#include "journal/examiner.h"

extern const struct examiner waits_examiner;
