/* The wrappers of libc's file calls. */
#pragma once

#include <stdbool.h>

/* Puts them in place, for good. False in a fully static program, where that cannot be done. */
bool wrappers_install(void);
