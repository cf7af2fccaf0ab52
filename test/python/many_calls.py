"""Does little but call MPI, on a thread, where each call's line costs most to find."""

import threading

from tiny_mpi import mpi, start, world


def calls():
    for _ in range(150000):
        mpi.MPI_Barrier(world)


start()
thread = threading.Thread(target=calls)
thread.start()
thread.join()
mpi.MPI_Finalize()
