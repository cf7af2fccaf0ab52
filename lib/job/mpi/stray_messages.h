/* Keeps a message that the program never receives from aborting MPI_Finalize in MPICH 4.1 and
 * later.
 *
 * Without us it would mostly have stayed in the network. The merge's calls bring it into MPI's
 * queue, and MPICH takes one that is still there at the end for a fatal error. */
#pragma once

/* Call it before the program can set an attribute on MPI_COMM_WORLD. */
void stray_messages_discard_at_end(void);
