/* A trace takes its name only once it is whole, so the name may hold an earlier run's. */
#pragma once

/* Prints a line if a later run of the name `path` has left an unfinished trace beside it. */
void later_trace_mention(const char *path);
