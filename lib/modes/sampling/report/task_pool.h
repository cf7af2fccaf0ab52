/* The finding about tasks of mpi4py.futures that are too short. Its workers nap while they wait for
 * the next task, so MPI's times show nothing of that wait. */
#pragma once

#include "tools/report/findings/diagnosis.h"

void find_small_tasks(struct diagnosis *diagnosis);
