/* OTF2's event records, translated for the timeline. */
#pragma once

#include "tools/analyze/loader.h"

/* The caller deletes them. */
OTF2_EvtReaderCallbacks *events_callbacks(bool details);
