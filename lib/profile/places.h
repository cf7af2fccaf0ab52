/* Call sites and parallel regions name their rows by a *place*: a function, a tab, and a location
 * such as "app.c:24" or "libapp.so+0x1f40". */
#pragma once

#include "base/text.h"

/* The caller frees it. */
static inline struct text place_function(const char *place) {
    struct text function = {0};
    text_add_bytes(&function, place, strcspn(place, "\t"));
    return function;
}

/* Empty if the place has none. */
static inline const char *place_location(const char *place) {
    const char *tab = strchr(place, '\t');
    return tab ? tab + 1 : "";
}
