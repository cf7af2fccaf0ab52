"""MPI through ctypes, for a Python that has no mpi4py. The first argument is native.c's library."""

import ctypes
import sys

native = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
native.native_world.restype = ctypes.c_long

mpi = ctypes.CDLL(None)
world = ctypes.c_long(native.native_world())


def start():
    thread_multiple = 3
    mpi.MPI_Init_thread(None, None, thread_multiple, ctypes.byref(ctypes.c_int()))  # line: start
