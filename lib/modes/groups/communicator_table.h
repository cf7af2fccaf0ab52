/* The table of communicators in a profile. share/doc/format.md describes it. */
#pragma once

/* A row for each group of communicators, and beneath it one for each MPI function. A row's name has
 * these fields, split by tabs:
 *   KEY       of the group's first communicator; 0 if the row may stand for several side by side
 *   SIZE      0 if it varies
 *   NAME      MPI's name
 *   CALL      the MPI function that made it
 *   FUNCTION and LOCATION of that call
 * Any of the last four may be empty. */
#define TABLE_COMMUNICATORS "communicators"
/* The number of each member's rank. Its statistics tell the members of a large job too. */
#define METRIC_MEMBER "communicator.member"
#define METRIC_MADE "communicator.made"
#define ROW_UNKNOWN_COMMUNICATORS "(unknown)"

/* The parts of a split into more than this many share one row, or rows would grow with the job. */
enum { COMMUNICATOR_PARTS_LISTED = 16 };
