/* Tells the core of an exception that the script did not catch. Python then ends in good order, and
 * mpi4py calls MPI_Finalize, so nothing else shows that the rank has failed. */
#pragma once

/* Adds a function to Python's atexit, as soon as the main thread next runs Python. Needs no GIL. */
void python_watch_exceptions(void);
