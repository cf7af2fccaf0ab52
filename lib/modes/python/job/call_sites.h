/* The Python line that made an MPI call. */
#pragma once

#include <stdint.h>

/* As script_reader's `find_site`. */
uint32_t python_find_site(const void *return_address, const void *stack, uint64_t *codes,
                          uint32_t depth);
/* As its `recall_site`. */
uint64_t python_recall_site(const void *caller);
uint64_t python_position(void);
