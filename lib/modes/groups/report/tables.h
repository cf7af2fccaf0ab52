/* The tables of communicators. */
#pragma once

#include "tools/report/mode.h"

/* The second has a row for each communicator and MPI function, which JSON nests in the first. */
extern const struct report_table communicators_table, communicator_calls_table;
