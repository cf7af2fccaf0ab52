"""As slabs.c, with h5py, a row at a time. Each rank then writes a serial file too."""

import h5py
import numpy as np
from mpi4py import MPI

ROWS = 5000
world = MPI.COMM_WORLD


def write_rows(dataset):
    for row in range(world.rank * ROWS, (world.rank + 1) * ROWS):
        dataset[row] = np.ones(2)


with h5py.File("field.h5", "w", driver="mpio", comm=world) as file:
    write_rows(file.create_dataset("cells", (world.size * ROWS, 2), "f8"))
with h5py.File(f"own{world.rank}.h5", "w") as file:
    file["cells"] = np.ones(100_000)
