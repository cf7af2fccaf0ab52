/* The time that ranktap has measured itself taking from this process: its helper threads, its
 * samples, and its modes' hooks. Single visits are too short to measure; see profile/prices.h.
 * Both functions are safe in a signal handler. */
#pragma once

#include <stdint.h>

void own_time_add(uint64_t ns);
uint64_t own_time_ns(void);
