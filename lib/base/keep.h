/* Earlier runs are kept beside the newest: as run.cali.1, run.cali.2 and so on. */
#pragma once

#include "base/file.h"

enum keep_place {
    KEEP_REPLACING, /* The new file takes the name, and the old one is gone. */
    KEEP_OLD,       /* The new file takes the name, and the old one a numbered name. */
    KEEP_NEW,       /* The new file takes a numbered name. */
};

/* Writes a file as file_replace_by does. `kept` gets the numbered name, if one was used. Processes
 * that write one name at the same time lose nothing. */
bool keep_write(const char *path, file_writer *writer, const void *source, enum keep_place place,
                struct text *kept, struct error *error) MUST_CHECK;

/* Adds the name that a kept file had: run.cali for run.cali.2. Any other path is added whole. */
void keep_add_former_name(struct text *name, const char *path);
