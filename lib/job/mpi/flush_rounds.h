/* Lets ranks agree whether all of them have come to a ConfigManager's flush, with none waiting for
 * one that never will.
 *
 * A round is two nonblocking reductions: who has arrived, and whether any gave up waiting. A rank
 * that gives up leaves both pending and goes on. One that sees all arrive knows that all will post
 * the second. MPI_Finalize joins a round too, which is then the last. */
#pragma once

#include "job/mpi/library.h"

enum { FLUSH_PATIENCE_MS = 10000 };

enum round_outcome { ROUND_ALL_CAME, ROUND_SOME_WERE_LATE, ROUND_SOME_HAD_ENDED };

/* Every rank that takes part gets ROUND_ALL_CAME, or none does. `key`, which is not negative,
 * says what is flushed: a rank that brings another counts as late. */
enum round_outcome flush_rounds_join(MPI_Comm comm, int key);
/* At MPI_Finalize. */
void flush_rounds_end(MPI_Comm comm);
