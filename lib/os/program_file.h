/* The files of the executable and its libraries, which tell more than what is loaded of them. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* A link to the executable. Safe in a signal handler; may change errno. */
const char *program_file_link(void);

/* Whether that text is among the executable's constants. False if the file cannot be read. */
bool program_file_has_constant(const char *text);

struct symbol_search {
    unsigned type; /* STT_FUNC or STT_OBJECT */
    const char *prefix;
    void (*visit)(const char *name, void *address, void *context);
    void *context;
};

/* Visits what the object defines, exported or not. Weak symbols are passed over, so that the names
 * of C++'s many templates need not be read. Returns false if the file is stripped or has changed.
 */
bool program_file_visit_symbols(const struct dl_phdr_info *object,
                                const struct symbol_search *search);
