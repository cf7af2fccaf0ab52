"""Does little but call MPI, on a thread. Prints what count_copies.c has counted, if it is there."""

import ctypes
import threading

from tiny_mpi import mpi, start, world


def calls():
    for _ in range(150000):
        mpi.MPI_Barrier(world)  # line: calls


start()
thread = threading.Thread(target=calls)
thread.start()
thread.join()
mpi.MPI_Finalize()

if hasattr(mpi, "copies"):
    print(ctypes.c_long.in_dll(mpi, "copies").value)
