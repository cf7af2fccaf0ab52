/* The sampled time of a line that uses files. Beyond the system calls that were timed, it has the
 * layers above them, such as stdio, Fortran's runtime or Python. */
#pragma once

#include "summary/summary.h"

/* In ns, summed over the ranks in view. */
struct line_time {
    profile_number ns;         /* It leaves out the user's functions that the line may call. */
    profile_number library_ns; /* The part in HDF5 or netCDF, or in Python's indexing of them. */
};

/* Both are 0 if there are no samples or no line. */
struct line_time line_time_of(const struct summary *summary, const char *function,
                              const char *location);
