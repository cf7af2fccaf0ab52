/* Reads a config string. */
#pragma once

#include "spec/spec.h"

/* Fills in the channels and the problems. Free it with spec_free, whatever was found. */
void spec_parse(struct spec *spec, const char *text);
