/* What the files behind cali.h share. */
#pragma once

#include "job/api/numbers.h"
#include "profile/profile.h"

/* Formats the value under a guard, so the program's locale and flags are left alone. */
void api_set_global(const char *name, enum profile_type type, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Whether ending the attribute would end something that this thread has begun. */
bool api_attribute_is_open(uint64_t id);

/* False unless the attribute is one whose numbers are kept. Takes no lock. */
bool api_find_number(uint64_t id, struct number_place *place);

/* Adds a warning to each profile of this run, once, that `what` is not served. `*said` starts as
 * false and makes later calls cheap; it may be NULL. */
void api_not_served(bool *said, const char *what);
/* Adds those warnings for calls made before there was a journal. Needs the runtime's lock. */
void api_note_unserved(void);
