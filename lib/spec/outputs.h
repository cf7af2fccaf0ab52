/* The files that a string's configs name. */
#pragma once

#include "base/text.h"
#include "spec/spec.h"

bool outputs_wants_json(const struct spec_channel *channel);
/* "stdout" or "stderr" if the output is one of those, else NULL. */
const char *outputs_stream(const struct spec_channel *channel);
/* What the config adds to its output's name: ".cali", ".json" or "". */
const char *outputs_extension(const struct spec_channel *channel, bool is_json);
/* Adds the name, and the extension unless it has that already. */
void outputs_add_with_extension(struct text *file, const char *name, const char *extension);
/* Adds the config's outdir, if it has one, and the name. */
void outputs_add_in_folder(struct text *path, const struct spec_channel *channel, const char *name);

/* Marks the channel and an earlier one if they write the same file. The later then takes the name,
 * and the earlier one's file is kept, as an earlier run's would be. */
void outputs_take_turn(struct spec *spec, struct spec_channel *channel);
/* A trace is a folder, so it cannot take turns at one name with a file. Returns the earlier config
 * that clashes with the channel in that way, or NULL. */
const struct spec_channel *outputs_find_clash(const struct spec *spec,
                                              const struct spec_channel *channel);
/* Adds `output` with the number before its extension: run-2.cali. */
void outputs_add_numbered(struct text *text, const char *output, unsigned number);
