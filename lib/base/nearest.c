#include "base/nearest.h"

#include "base/extremes.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST = 48 };

/* Edits between the two names, with a swap of neighbours counted as one. */
static size_t edit_distance(const char *left, const char *right) {
    size_t rows = strnlen(left, LONGEST), columns = strnlen(right, LONGEST);
    unsigned char cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                int differs =
                    tolower((unsigned char)left[i - 1]) != tolower((unsigned char)right[j - 1]);
                best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                               (size_t)cost[i - 1][j - 1] + (size_t)differs);
            }

            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                best = smaller(best, cost[i - 2][j - 2] + 1u);
            cost[i][j] = (unsigned char)best;
        }
    }

    return cost[rows][columns];
}

void nearest_offer(struct nearest *nearest, const char *name) {
    size_t distance = edit_distance(nearest->typed, name);

    /* A name that was typed only in part is as close as a small slip. */
    if (strlen(nearest->typed) >= 3 && strcasestr(name, nearest->typed))
        distance = smaller(distance, 2);

    if (!nearest->best || distance < nearest->distance) {
        nearest->best = name;
        nearest->distance = distance;
    }
}
