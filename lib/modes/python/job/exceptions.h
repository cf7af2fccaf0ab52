/* Tells the core of an exception that the script did not catch. Python then ends in good order, and
 * mpi4py calls MPI_Finalize, so nothing else shows that the rank has failed. */
#pragma once

/* For a function of Python's atexit. */
void python_check_exception(void);
