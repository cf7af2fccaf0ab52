/* Functions' names, shortened for people. */
#pragma once

#include "base/text.h"

/* Adds the name, printable and without C++'s parameters. If that is wider than `width`, it loses
 * its least useful parts first: the return type, the arguments of templates, the outer namespaces,
 * and only then its middle. */
void function_name_add(struct text *text, const char *function, size_t width);
/* For a template that has a lambda among its arguments, at any depth, adds "lambda in solve", or
 * for a function's second one "lambda 2 in solve". Returns false, and adds nothing, otherwise. */
bool function_name_add_held_lambda(struct text *text, const char *name);
