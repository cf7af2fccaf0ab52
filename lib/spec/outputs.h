/* The files that a string's configs name. */
#pragma once

#include "base/text.h"
#include "spec/spec.h"

bool outputs_wants_json(const struct spec_channel *channel);
/* The earlier config whose file this one would replace or spoil, or NULL. */
const struct spec_channel *outputs_find_clash(const struct spec *spec,
                                              const struct spec_channel *channel);
/* Adds `output` with the number before its extension: run-2.cali. */
void outputs_add_numbered(struct text *text, const char *output, unsigned number);
