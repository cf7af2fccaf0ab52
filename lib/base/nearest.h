/* Finds the valid name that a mistyped one most likely meant. */
#pragma once

#include <stddef.h>

/* Start from {.typed = NAME}; `best` stays NULL until a name is offered. */
struct nearest {
    const char *typed, *best;
    size_t distance;
};

/* `name` must outlive the search. */
void nearest_offer(struct nearest *nearest, const char *name);
