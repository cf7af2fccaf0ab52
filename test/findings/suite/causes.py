"""causes.py CASE STEPS [fixed]: as causes.c, with mpi4py and NumPy."""

import json
import math
import sys
import threading

import numpy as np
from mpi4py import MPI
from mpi4py.futures import MPICommExecutor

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


def checkpoint(field, binary):
    with open(f"output{world.rank}", "wb" if binary else "w") as file:
        if binary:
            np.save(file, field)
        else:
            json.dump(field.tolist(), file)  # cause: json


def one_by_one(field, at_once):
    parts = [field] if at_once else field
    for part in parts:
        world.sendrecv(part, (world.rank + 1) % world.size)  # cause: scalars


def log(buffered):
    with open("output", "a") as file:
        for _ in range(20_000):
            print("cell", file=file, flush=not buffered)  # cause: flushes


def announce(seldom):
    for cell in range(0, 5000, 1000 if seldom else 1):
        print("cell", cell, flush=True)  # cause: prints


def share(values, as_array):
    if as_array:
        world.Allgather(values, np.empty(world.size * len(values)))
    else:
        world.allgather(values)  # cause: pickled


def load(count, divided):
    """Sorting is one line among others, as in a script."""
    part = count // world.size if divided else count
    if divided or world.rank == 0:
        np.sort(np.sin(np.arange(part)), kind="heapsort")  # cause: one_line
    return np.cumsum(np.sin(np.arange(4 * count)))


def farm_out(in_chunks):
    with MPICommExecutor() as pool:
        if pool:
            counts, size = [2000] * 400, 100 if in_chunks else 1
            sum(pool.map(track_particles, counts, chunksize=size))  # cause: tasks


def beside_a_thread(field):
    """Each call gives up Python's lock, and waits in mpi4py to get it back."""
    thread = threading.Thread(target=track_particles, args=[400_000])
    thread.start()
    while thread.is_alive():
        MPI.COMM_SELF.Allreduce(field, np.empty_like(field))


def main(name, steps, fixed=False):
    particles = 160_000 if name in ("uneven", "healthy") else 40_000
    if name == "uneven" and not fixed:
        particles = 40_000 * (3 * world.size + 1 if world.rank == world.size - 1 else 1)

    field = np.linspace(0, 1, 20_000)
    if name == "pickled":
        values = np.arange(600_000.0) if fixed else [float(i) for i in range(600_000)]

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
        if name == "prints" and world.rank == 0:
            announce(fixed)
        if name == "thread":
            beside_a_thread(field)
        if name == "json":
            checkpoint(field, fixed)
        if name == "scalars":
            one_by_one(field[:6000], fixed)
        if name == "pickled":
            share(values, fixed)
        if name == "tasks":
            farm_out(fixed)
        if name == "one_line":
            load(400_000, fixed)
        world.allreduce(total)  # wait: all


main(*sys.argv[1:])
