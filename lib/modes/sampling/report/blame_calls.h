/* Finds the user's line that an MPI call was made from. */
#pragma once

#include "tools/report/findings/diagnosis.h"

/* For a finding about an MPI call, or about messages: sets its code, and adds to its evidence. */
void blame_mpi_call(struct diagnosis *diagnosis, struct finding *finding);
/* For a finding about uneven work: adds where the other ranks wait for the slow ones. */
void blame_describe_waiting(struct diagnosis *diagnosis, struct finding *finding);
/* If the others wait by polling from Python, the average rank's time in that loop outside MPI. */
profile_number blame_polling_loop_ns(struct diagnosis *diagnosis, const struct finding *finding);
