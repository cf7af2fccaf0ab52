/* What reaches the trace late, from helper threads: a GPU's work and stack samples. Each GPU stream
 * and each sampled thread is a location of its own. Any thread may call these. */
#pragma once

#include "modes/trace/plugin/interface.h"

/* NULL if memory runs out. */
struct tracks *tracks_open(struct recording *recording);
void tracks_take_device_work(void *recording, const struct ranktap_device_work *work);
void tracks_take_sample(void *recording, const struct ranktap_sample *sample);
/* Gives the samples' stacks their functions. Later samples are ignored. */
void tracks_name_stacks(struct recording *recording, const char *(*name_code)(uint64_t code));
/* Writes out what is left, unless that is to be discarded. Returns the time between samples. */
uint64_t tracks_end(struct tracks *tracks, bool discard);
