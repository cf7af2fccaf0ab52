"""Rank 1 fails in the way that is named."""

import ctypes
import faulthandler
import sys

from mpi4py import MPI

chosen = sys.argv[1]


def fail():
    if chosen == "segv":
        faulthandler.enable()
        ctypes.string_at(8)  # segv
    raise ValueError("no mesh at https://me:hunter2@host/mesh")  # exception


if chosen == "kept":  # As pytest and debuggers do.
    try:
        fail()
    except ValueError:
        sys.last_type, sys.last_value, traceback = sys.exc_info()
        sys.last_traceback = traceback.tb_next
elif MPI.COMM_WORLD.rank == 1:
    fail()

if chosen != "at_end":
    MPI.COMM_WORLD.Barrier()
