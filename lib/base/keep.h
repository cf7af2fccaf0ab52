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

/* Turns `name` into that of a kept file or folder: run.cali into run.cali.2. */
void keep_add_number(struct text *name, unsigned number);

typedef bool keep_test(const char *kept_path, const void *context);
/* Tries NAME.1, NAME.2 and so on, while they exist. If one passes the test, `name` becomes its. */
bool keep_find(struct text *name, keep_test *is_wanted, const void *context);

/* Adds the name that a kept file had: run.cali for run.cali.2. Any other path is added whole. */
void keep_add_former_name(struct text *name, const char *path);
