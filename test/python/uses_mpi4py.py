"""mpi4py on two ranks, directly and through its own Python code."""

import time

import numpy
from mpi4py import MPI  # line: import
from mpi4py.util import pkl5


def sorts():
    end = time.thread_time() + 0.15
    while time.thread_time() < end:
        numpy.arange(200000.0)[::-1].copy().sort(kind="heapsort")  # line: sort


def meets():
    for _ in range(5):
        MPI.COMM_WORLD.Barrier()  # line: barrier


def shares():
    pkl5.Intracomm(MPI.COMM_WORLD).bcast("text")  # line: pickled


if MPI.COMM_WORLD.rank == 1:
    sorts()
meets()
shares()

for _ in range(3000000):  # Enough work for samples to find the module's own code.
    pass
