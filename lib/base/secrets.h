/* Masks what looks like a password, a token or a key, since profiles are passed around. */
#pragma once

#include "base/text.h"

#define SECRETS_MASK "***"

/* Whether the name says that its value is a secret, even if that is a number. */
bool secrets_is_name(const char *name);
/* Whether a setting or option of this name and value holds a secret. */
bool secrets_is_setting(const char *name, const char *value);
/* Adds `text` without the secrets in it: the values in NAME=VALUE, NAME: VALUE and --NAME VALUE,
 * credentials in URLs, and tokens of well-known forms. */
void secrets_add_masked(struct text *masked, const char *text);
/* The same for one argument of a command, whose value may hold spaces. `masked` holds the command
 * so far. `before` is the previous argument, which may be this one's flag, or "". */
void secrets_add_argument(struct text *masked, const char *argument, const char *before);
