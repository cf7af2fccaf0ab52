/* The messages that a receive's peer has sent to its rank, and that nothing there will take. */
#pragma once

#include "modes/hangs/waits.h"

/* Adds indented lines that describe them, and returns whether there are any. */
bool misses_add_lines(struct text *lines, struct waits *waits, uint32_t rank,
                      const struct operation *receive);
