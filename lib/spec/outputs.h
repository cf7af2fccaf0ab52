/* The files that a string's configs name. */
#pragma once

#include "base/text.h"
#include "spec/spec.h"

bool outputs_wants_json(const struct spec_channel *channel);
/* Marks the channel and an earlier one if they write the same file. The later then takes the name,
 * and the earlier one's file is kept, as an earlier run's would be. */
void outputs_take_turn(struct spec *spec, struct spec_channel *channel);
/* A trace is a folder, so it cannot take turns at one name with a file. Returns the earlier config
 * that clashes with the channel in that way, or NULL. */
const struct spec_channel *outputs_find_clash(const struct spec *spec,
                                              const struct spec_channel *channel);
/* Adds `output` with the number before its extension: run-2.cali. */
void outputs_add_numbered(struct text *text, const char *output, unsigned number);
