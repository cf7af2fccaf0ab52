/* Tells the atomic instructions of x86-64, which `omp atomic` and std::atomic become. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ATOMIC_LONGEST_BYTES = 14 };

/* Whether an atomic update ends where these bytes do. A timer's interrupt comes only once a slow
 * instruction is done, so its samples have the address of the next. */
bool atomic_ends_with(const uint8_t bytes[ATOMIC_LONGEST_BYTES]);
