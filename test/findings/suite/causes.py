"""causes.py CASE STEPS [fixed]: as causes.c, with mpi4py and NumPy."""

import math
import sys

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD


def smooth(field):
    return (np.roll(field, 1) + np.roll(field, -1)) / 2


def track_particles(count):
    total = 0.0
    for i in range(count):
        total += math.sin(i * 0.001) * math.sqrt(i)  # cause: uneven
    return total


def save(field, binary):
    with open("output", "ab") as file:
        if binary:
            np.save(file, field)
        else:
            np.savetxt(file, field)  # cause: text


def log(buffered):
    with open("output", "a") as file:
        for _ in range(20_000):
            print("cell", file=file, flush=not buffered)  # cause: flushes


def main(name, steps, fixed=False):
    particles = 160_000 if name in ("uneven", "healthy") else 40_000
    if name == "uneven" and not fixed:
        particles = 40_000 * (3 * world.size + 1 if world.rank == world.size - 1 else 1)

    field = np.linspace(0, 1, 20_000)
    for _ in range(int(steps)):
        start = MPI.Wtime()
        field = smooth(field)
        total = track_particles(particles)
        while name == "paced" and MPI.Wtime() < start + 0.03:
            track_particles(1000)

        if name == "text" and world.rank == 0:
            save(field, fixed)
        if name == "flushes" and world.rank == 0:
            log(fixed)
        world.allreduce(total)  # wait: all


main(*sys.argv[1:])
