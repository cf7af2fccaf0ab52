/* The executable's own file, which tells more than its symbols do once it is stripped. */
#pragma once

#include <stdbool.h>

/* Whether that text is among its constants. False if the file cannot be read. */
bool program_file_has_constant(const char *text);
