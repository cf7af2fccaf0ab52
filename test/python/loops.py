"""loops.py LIBRARY LOOP: rank 1 naps in that loop, and rank 0 waits for it."""

import ctypes
import os
import sys
import time

from tiny_mpi import mpi, start, world


def nap():
    time.sleep(0.1)


def counted():
    for _ in range(100_000):
        nap()


def timed():
    end = time.monotonic() + 1000
    while time.monotonic() < end:
        nap()


naps = 0


def tallied():
    global naps
    while naps < 100_000:
        naps += 1
        nap()


name = "never"


def endless():
    global name
    while not os.path.exists(name):
        name = name[:2] + "ver"
        nap()


start()
rank = ctypes.c_int()
mpi.MPI_Comm_rank(world, ctypes.byref(rank))
if rank.value == 1:
    globals()[sys.argv[2]]()
mpi.MPI_Barrier(world)
