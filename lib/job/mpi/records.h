/* A record of each communicator that is in use, which gives it its label. Unlike a trace's
 * identities, records list no members, so they cost the same in a job of any size, and a freed
 * one's room is used again. Thread-safe. All of these preserve errno. */
#pragma once

#include "job/mpi/labels.h"
#include "job/mpi/traced.h"

/* Adds MPI's own communicators, once labels are on and MPI has started. Needs the runtime's lock.
 */
void records_start(void);
/* Sets labels_shared_request. For MPI_Init's thread. */
void records_find_shared_request(void);

/* After the call `node` (NULL if it is not recorded) has made one, perhaps MPI_COMM_NULL, on the
 * communicator that has `label`. The rest is as for traced_creation. */
void records_add(const struct journal_node *node, uint32_t label, enum traced_making kind,
                 MPI_Comm parent, int tag, MPI_Comm made);
/* For the result of MPI_Comm_get_parent. */
void records_add_parent(MPI_Comm parent);
/* After MPI_Comm_set_name. */
void records_rename(MPI_Comm comm);
/* After it has been freed. `label` is the one that it had. */
void records_remove(MPI_Comm comm, uint32_t label);
