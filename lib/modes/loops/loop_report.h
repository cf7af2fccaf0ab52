/* The text that loop-report prints. */
#pragma once

#include "profile/profile.h"
#include "spec/spec.h"

void loop_report_write(const struct profile *profile, const struct spec_channel *channel,
                       struct text *text);
