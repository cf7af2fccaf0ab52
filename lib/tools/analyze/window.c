#include "tools/analyze/window.h"

#include "tools/analyze/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An empty text leaves `seconds` unchanged. A number without a unit is seconds. */
static bool read_instant(const char *text, size_t length, double *seconds, struct error *error) {
    while (length && text[length - 1] == ' ')
        length--;

    char *word = length ? strndup(text, length) : NULL;
    bool done =
        !length ||
        quantity_read("", word, (struct quantity_rule){QUANTITY_FACTOR, 0, 1e9}, seconds, error) ||
        quantity_read("each end", word, (struct quantity_rule){QUANTITY_SECONDS, 0, 1e9}, seconds,
                      error);

    free(word);
    return done;
}

bool window_read(const struct trace *trace, const char *text, uint64_t *from_ns, uint64_t *to_ns,
                 struct error *error) {
    const char *colon = strchr(text, ':');
    if (!colon)
        return error_set(error, "expected FROM:TO, such as 1.5s:2s, not '%s'", text);

    double run = (double)(trace->end_ns - trace->begin_ns) / 1e9, from = 0, to = run;
    if (!read_instant(text, (size_t)(colon - text), &from, error) ||
        !read_instant(colon + 1, strlen(colon + 1), &to, error))
        return false;

    if (from >= fmin(to, run))
        return error_set(error, "'%s' holds nothing of the run, which lasts %.6g s", text, run);

    *from_ns = trace->begin_ns + (uint64_t)llround(from * 1e9);
    *to_ns = trace->begin_ns + (uint64_t)llround(fmin(to, run) * 1e9);
    return true;
}
