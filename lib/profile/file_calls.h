/* The library functions that read or write files, as they appear in sampled stacks. */
#pragma once

#include <stdbool.h>

enum file_use {
    FILE_UNUSED,
    FILE_OPENING, /* And closing, renaming or asking about files. */
    FILE_INPUT,
    FILE_TEXT_INPUT, /* Numbers that are parsed. */
    FILE_OUTPUT,
    FILE_TEXT_OUTPUT, /* Numbers that are formatted. */
    FILE_SYNC,        /* Waiting until the data is on the disk. */
    FILE_ON_FOLDERS,
    FILE_USES
};

enum file_use file_use_of(const char *function);

/* A function written in Python is known by its source too, since a `dump` or a `close` may be about
 * anything. This gives a name such as "json.dump", which file_use_of accepts, or NULL. */
const char *file_python_call(const char *function, const char *location);

/* libgfortran's entry points jump to functions without symbols, so its statements are known only by
 * what they call in libc. This gives a name such as "formatted WRITE", which file_use_of accepts,
 * or NULL. */
const char *file_fortran_statement(const char *libc_function);
bool file_is_fortran_statement(const char *function);

enum file_language { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN, LANGUAGE_PYTHON };

/* By the name in FILE:LINE; C if that does not tell. */
enum file_language file_language_at(const char *location);
/* How the language reads or writes a whole array. */
const char *file_array_call(enum file_language language, bool is_input);
