/* Turns the names that compilers give to functions back into those of the source. */
#pragma once

#include "base/text.h"

/* As __cxa_demangle in the C++ runtime. */
typedef char *cxx_demangler(const char *name, char *buffer, size_t *length, int *status);

/* Adds the name, printable. A Fortran module's procedure is "module::procedure", and the body of
 * an OpenMP construct is "function [OpenMP]". If `demangle` is NULL, C++ names stay mangled. */
void symbol_add_name(struct text *text, const char *symbol, cxx_demangler *demangle);
