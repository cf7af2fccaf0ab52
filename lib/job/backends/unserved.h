/* Tells the user that no back end fits the program's MPI, and how to add one. */
#pragma once

void unserved_explain(const char *mpi_library);
