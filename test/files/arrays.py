"""Writes and reads files as Python programs do."""

import shutil
import subprocess

from mpi4py import MPI  # isort: skip

import numpy as np


def save(field):
    np.save("field.npy", field)
    field.tofile("field.raw")
    np.savetxt("field.txt", field)


def log(file):
    for _ in range(10):
        print("1", file=file, flush=True)  # site: short
        print("123", file=file, flush=True)  # site: long


save(np.arange(5000.0))
assert np.load("field.npy")[-1] == 4999
shutil.copyfile("field.raw", "copy.raw")
with open("log.txt", "w") as opened:
    subprocess.run(["true"], stdout=opened, check=True)
    log(opened)
MPI.COMM_WORLD.Barrier()
