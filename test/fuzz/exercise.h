/* What the fuzzers share. */
#pragma once

#include "profile/profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Stops the fuzzer, which saves the input, unless the condition holds. */
void require(bool condition, const char *what);

/* Does all that the command does with a profile that was accepted: writes it, reads that back,
 * merges it and renders it. `variety` picks the report's options. */
void exercise_profile(struct profile *profile, size_t variety);
