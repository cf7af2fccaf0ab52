/* Turns a list of Caliper's services, and the variables that tune them, into a config string. */
#pragma once

#include "base/text.h"

/* The value of a variable such as CALI_REPORT_FILENAME, or NULL. */
typedef const char *services_lookup(const char *variable, const void *context);

/* Adds a config for each of the `services` that writes something, split by commas. Adds to
 * `unserved` a phrase for each thing that is left out. */
void services_translate(const char *services, services_lookup *lookup, const void *context,
                        struct text *configs, struct text *unserved);

/* Whether every config has what the service gives. */
bool services_is_implied(const char *service);

/* Calls `visit` for each name in a list. Caliper splits its lists at commas and colons. */
void services_visit_list(const char *list, void (*visit)(const char *name, void *context),
                         void *context);

/* Adds a phrase to a list of them. */
void services_add_phrase(struct text *phrases, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds ,NAME="VALUE" as a config string spells it. */
void services_add_option(struct text *options, const char *name, const char *value);
