"""Calls MPI_Barrier from many lines, and prints how often from each, as Python itself sees it."""

import collections
import json
import sys
import threading

from tiny_mpi import mpi, native, start, world

calls = collections.Counter()


def counted():
    """The communicator, for a call on the caller's line."""
    frame = sys._getframe(1)
    name = getattr(frame.f_code, "co_qualname", frame.f_code.co_name)
    calls[f"{name} {frame.f_code.co_filename}:{frame.f_lineno}"] += 1
    return world


class Solver:
    def step(self):
        for turn in range(30):
            mpi.MPI_Barrier(counted())  # line: step
            if turn % 3 == 0:
                mpi.MPI_Barrier(counted())


def generator():
    try:
        yield mpi.MPI_Barrier(counted())
        raise ValueError
    except ValueError:
        yield mpi.MPI_Barrier(counted())
    finally:
        mpi.MPI_Barrier(counted())


def short_lived():
    """Each function is freed before the next is made, which then gets its addresses."""
    for turn in range(60):
        source = f"def made_{turn % 3}():\n" + "\n" * (turn % 4) + " mpi.MPI_Barrier(counted())"
        names = {}
        exec(compile(source, f"/made/{turn % 5}.py", "exec"), globals(), names)
        names.popitem()[1]()


def same_length():
    """The same, with tables of lines that differ only in their contents."""
    for turn in range(12):
        source = "x = 0\n" + "\n" * (3 + turn % 3) + "mpi.MPI_Barrier(counted())"
        exec(compile(source, "/same.py", "exec"))


def one_difference():
    """The same, with code that differs from the last only in its name, file or first line."""

    def template():
        mpi.MPI_Barrier(counted())

    name = "co_qualname" if hasattr(template.__code__, "co_qualname") else "co_name"
    for field, values in (name, "ab"), ("co_filename", "cd"), ("co_firstlineno", (900, 901)):
        for value in [*values] * 4:
            type(template)(template.__code__.replace(**{field: value}), globals())()


def long_function(file):
    """It has a long table of lines, with long steps both ways."""
    lines = ["for turn in range(2):"]
    for gap in (0, 1, 2, 3, 126, 127, 128, 300, 5000):
        lines += [""] * gap + [" x = " + "+".join(["turn"] * 90), " mpi.MPI_Barrier(counted())"]
    lines += [" [", "  x,", *[""] * 200, " ] if mpi.MPI_Barrier(counted()) else [", " ]"]
    exec(compile("\n".join(lines), file, "exec"))


def main():
    start()
    Solver().step()  # line: main
    list(generator())
    short_lived()
    same_length()
    one_difference()
    for file in ("/é;100% one.py", "/λ/" + "long/" * 60 + "two.py", "/𝜋/four.py"):
        long_function(file)

    thread = threading.Thread(target=Solver().step)
    thread.start()
    thread.join()

    native.native_barrier()  # line: library
    mpi.MPI_Finalize()
    print(json.dumps(calls))


main()
