/* Leads calls of libc's functions to ours, in a process that is already running.
 *
 * Exporting the same names would put us in the way of every process that merely has the library,
 * and would miss the programs in which libc comes first. */
#pragma once

#include <link.h>
#include <stddef.h>
#include <stdint.h>

struct diversion {
    const char *name;
    void (*wrapper)(void);
    void **next; /* Gets the function that the wrapper must call, before the wrapper can run. */
};

enum { DIVERSION_LIMIT = 128 };

/* Diverts the calls of the objects that are loaded, and of those that come later. A name that libc
 * lacks is passed over. Returns how many were found: none in a fully static program. For good, and
 * only once for each name. */
size_t divert_libc(const struct diversion *diversions, size_t count);

/* Writes a word of the object, whose page the loader may have made read-only. */
void divert_word(const struct dl_phdr_info *object, uintptr_t *place, uintptr_t value);
