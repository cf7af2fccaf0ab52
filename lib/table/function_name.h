/* Functions' names, shortened for people. */
#pragma once

#include "base/text.h"

/* Adds the name, printable and without C++'s parameters. If that is wider than `width`, it loses
 * its least useful parts first: the return type, the arguments of templates, the outer namespaces,
 * and only then its middle. */
void function_name_add(struct text *text, const char *function, size_t width);
