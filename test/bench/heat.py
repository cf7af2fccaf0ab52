"""heat.py STEPS: Jacobi's method on a strip for each rank, as mpi4py and NumPy are mostly used."""

import sys

import numpy as np
from mpi4py import MPI

ROWS, COLUMNS = 1000, 1000
world = MPI.COMM_WORLD


def exchange_halos(field: np.ndarray) -> None:
    above, below = (world.rank - 1) % world.size, (world.rank + 1) % world.size
    MPI.Request.Waitall(
        [
            world.Irecv(field[0], above, tag=0),
            world.Irecv(field[-1], below, tag=1),
            world.Isend(field[-2], below, tag=0),
            world.Isend(field[1], above, tag=1),
        ]
    )


def relax(field: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Returns the greatest change. It makes no temporary arrays, since their page faults differ by
    half from one job to the next."""
    np.add(field[:-2, 1:-1], field[2:, 1:-1], out=mean)
    mean += field[1:-1, :-2]
    mean += field[1:-1, 2:]
    mean /= 4

    inner = field[1:-1, 1:-1]
    inner -= mean
    change = np.abs(inner, out=inner).max(keepdims=True)
    inner[:] = mean
    return change


def main(steps: int) -> None:
    field = np.random.default_rng(world.rank).random((ROWS + 2, COLUMNS + 2))
    mean = np.empty((ROWS, COLUMNS))
    for _ in range(steps):
        exchange_halos(field)
        world.Allreduce(MPI.IN_PLACE, relax(field, mean), MPI.MAX)


main(int(sys.argv[1]))
