/* The table of the program's own hot functions. The time of a library counts for the function that
 * called it, since that is what the user can change. Time in MPI is left to the call sites. */
#pragma once

#include "tools/report/findings/diagnosis.h"
#include "tools/report/mode.h"

extern const struct report_table user_functions_table;

/* The texts are the profile's, and NULL if there are none. */
struct user_work {
    const char *function, *line; /* The line is its hottest. */
    double ns, all_ns;           /* The average rank's, in this function and in all. */
};

/* If functions with no name take much of the work, says what to do about that. */
void user_functions_describe_unnamed(struct text *text, const struct summary *summary);

/* Whether one function has most of the time and spends it in a library, as a script does that only
 * starts a packaged solver. */
bool user_functions_hide_the_work(const struct summary *summary);

/* The function of that name, or with NULL the longest. */
struct user_work user_functions_find(struct diagnosis *diagnosis, const char *name);
