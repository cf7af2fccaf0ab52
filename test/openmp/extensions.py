"""Loads libraries that each have an OpenMP runtime of their own, before MPI starts and after."""

import ctypes
import os


def call(library, name):
    print(getattr(library, f"count_{name}")(100))


a = ctypes.CDLL("./a.so")
from mpi4py import MPI  # noqa: E402

b = ctypes.CDLL("./b.so")
call(a, "a")

if os.path.exists("d.so"):
    call(ctypes.CDLL("./d.so"), "d")

# The first two are bound already, and must keep their own runtimes.
c = ctypes.CDLL("./c.so", ctypes.RTLD_GLOBAL)
for library, name in ((b, "b"), (a, "a"), (c, "c"), (b, "b"), (a, "a")):
    call(library, name)
MPI.Finalize()
