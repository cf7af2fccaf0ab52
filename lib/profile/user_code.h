/* Tells the code that a user can change from the libraries and runtimes beneath it. */
#pragma once

#include <stdbool.h>

/* The module of frames of Python source. */
#define MODULE_PYTHON "Python"

/* Whether a frame is the program's own, which includes the shared libraries that an application
 * is made of. `module` is a file's name or path, and `source` is FILE or FILE:LINE. Either may be
 * empty if it is not known. */
bool code_is_users(const char *module, const char *function, const char *source);
/* Whether a module is a numerical library that exchanges messages of its own. */
bool code_is_parallel_library(const char *module);
/* Whether a function is the one that nvcc makes on the host under a kernel's name, going by the
 * function that it calls. */
bool code_is_kernel_launcher(const char *function, const char *callee);
/* Whether a module is a compiled one of Python's, going by its name. */
bool code_is_python_extension(const char *module);
/* Whether a function is the __getitem__ or __setitem__ of some class. */
bool code_is_python_indexing(const char *function);
/* Whether the function has a name, as opposed to the MODULE+0xOFFSET of a stripped file. */
bool code_has_symbol(const char *function);
/* Whether a location is FILE:LINE, as opposed to a module with or without an offset. */
bool code_has_line(const char *location);
/* Whether it is gcc's name for an inlined lambda, or for a template that runs one. Such a name
 * tells the user nothing. */
bool code_is_inlined_lambda(const char *function);
