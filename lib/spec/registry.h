/* Finds and loads plug-ins. Not thread-safe. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <ranktap/mode.h>

/* A spec_modes. For an unknown option it loads the plug-in named like the option's first part,
 * and failing that all of them. */
const struct ranktap_mode *const *registry_modes(const char *unknown_option);
void registry_load_all(void);
/* Adds the mode in NAME.so. A failure is the caller's to tell. */
bool registry_load(const char *name, struct error *error) MUST_CHECK;
/* Whether there is a NAME.so, even one that will not load. */
bool registry_has(const char *name);
/* Why plug-ins were refused, one by one, then NULL. */
const char *registry_take_refusal(void);

/* For a plug-in that shares the library's own structures, and so serves only the release that it
 * was built with. Returns its table of functions, whose first member is that version; or NULL. */
const void *registry_load_table(const char *name, const char *symbol, struct error *error);

/* Adds the folder that holds libranktap.so.0, with a final '/'. False in a static link. */
bool registry_add_library_folder(struct text *path);
