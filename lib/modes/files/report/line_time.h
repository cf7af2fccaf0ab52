/* The sampled time of a line that uses files. Beyond the system calls that were timed, it has the
 * layers above them, such as stdio, Fortran's runtime or Python. */
#pragma once

#include "summary/summary.h"

/* In ns, summed over the ranks in view. It leaves out the user's functions that the line may call,
 * and is 0 if there are no samples or no line. */
profile_number line_time_ns(const struct summary *summary, const char *function,
                            const char *location);
