/* The time that the user's functions spend turning numbers into text, or back. It passes inside
 * fprintf and its kin with no system call to time, so it is taken from the samples. */
#pragma once

#include "summary/summary.h"

/* In ns, summed over the ranks in view. */
struct text_time {
    const char *function;        /* The profile's string. */
    profile_number ns[2];        /* In the calls that read text, and in those that write it. */
    profile_number all_files_ns; /* In any call that uses files. */
};

typedef ARRAY(struct text_time) text_times;

/* Lists the functions that samples saw using files. False when memory runs out. */
bool text_times_list(text_times *times, const struct summary *summary) MUST_CHECK;
