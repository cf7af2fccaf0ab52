#include "base/patterns.h"

#include <fnmatch.h>

static bool is_special(char character) {
    return character == '*' || character == '?' || character == '[' || character == '\\';
}

/* Most patterns fail within their first letters, and fnmatch is slow to start. */
static bool matches(const char *pattern, const char *text) {
    for (const char *letter = pattern, *given = text; !is_special(*letter); letter++, given++) {
        if (*letter != *given || !*letter)
            return *letter == *given;
    }

    return fnmatch(pattern, text, 0) == 0;
}

bool patterns_match(const char *const *patterns, const char *text) {
    for (; *patterns; patterns++) {
        if (matches(*patterns, text))
            return true;
    }

    return false;
}
