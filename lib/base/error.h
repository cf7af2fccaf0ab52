/* Errors travel up as text; the outermost caller prints them once. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>

struct error {
    char text[1024];
};

void error_format(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets the text and yields false, for `return error_set(...)`. */
#define error_set(error, ...) (error_format(error, __VA_ARGS__), false)

/* Writes "ranktap: TEXT\n" to stderr in one piece, with control characters made visible. */
void message_print(const char *format, ...) PRINTF_LIKE(1, 2);
/* Call before the job is ended: a launcher drops the lines that it has not yet read. Waits up to
 * half a second for stderr's pipe to empty. */
void message_await_reader(void);
