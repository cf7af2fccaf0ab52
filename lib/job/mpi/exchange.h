/* ranktap's own communication, among the ranks that have it, on communicators that the program
 * never sees. Collective. */
#pragma once

#include "job/core/job.h"
#include "job/mpi/library.h"

#include <stdbool.h>
#include <stdint.h>

/* Before MPI starts, with the lock held once. */
void exchange_announce(bool has_config);
/* At MPI_Init, with the lock held once. Returns whether the ranks with a config have met; they then
 * have taken their leader's. */
bool exchange_meet(void);
/* Whether those are all of the job's ranks. */
bool exchange_has_all(void);
/* The lowest of them whose value is true, else the size of the job. */
uint32_t exchange_first(bool value);
/* The communicator of the ranks that last met. */
MPI_Comm exchange_comm(void);

/* The merge, as job_ops describes it. */
enum job_meeting exchange_begin_merge(const struct ranktap_channel *channel);
bool exchange_leads(void);
void exchange_gather(struct profile **profile);
void exchange_spread(struct profile **profile);
bool exchange_share(bool outcome);

/* At MPI_Finalize, with the lock held once: before the last outputs are written, and after. */
void exchange_end_flushes(void);
void exchange_close(void);
