/* Lists a folder without allocating, as readdir would. Safe in a signal handler. */
#pragma once

#include <stdbool.h>

/* It is not called for . and .. or any other name that begins with a dot. */
typedef void listing_visitor(int folder, const char *name, void *context);

void listing_visit(int folder, listing_visitor *visit, void *context);
/* Opens the folder as openat would. Returns false if it cannot. */
bool listing_visit_at(int parent, const char *path, listing_visitor *visit, void *context);
