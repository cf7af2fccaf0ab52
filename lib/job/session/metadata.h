/* The run's globals. These need the runtime's lock. */
#pragma once

#include "profile/profile.h"
#include "spec/spec.h"

/* A profile that holds only the globals set so far, or NULL. */
const struct profile *metadata_globals(void);
void metadata_set(const struct profile_global *global);
/* These two yield to a value that the program has set. */
void metadata_default_text(const char *name, const char *value);
void metadata_default_integer(const char *name, enum profile_type type, uint64_t value);

/* Once the journal is open: adds the command, the date and so on, and notes all globals there. */
void metadata_begin(void);
/* Adds rows for a channel's own globals: its options and metadata(k=v). */
void metadata_describe_channel(struct text *rows, const struct spec_channel *spec);
/* Before an output, on the rank that writes it: the latest globals, the hosts and the run's totals.
 */
void metadata_complete(struct profile *profile, const struct ranktap_channel *channel);
/* Notes the string that the channel came from. */
void metadata_note_config(const struct ranktap_channel *channel, const char *text);
/* Masks the secrets among a profile's globals. All functions here do so by themselves. */
void metadata_mask(struct profile *profile);
