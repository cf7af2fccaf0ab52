/* Looks into the program that `ranktap run` is about to start. */
#pragma once

#include <stdbool.h>

/* `name` is looked for on the path, as execvp does. False for a script, or if it cannot be read. */
bool program_is_static(const char *name);
