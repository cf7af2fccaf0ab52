"""Spends a while in each kind of stack."""

import asyncio
import ctypes
import os
import signal
import sqlite3
import sys
import threading
import time

from tiny_mpi import mpi, native, start

MILLISECONDS = 80


def spin():
    end = time.thread_time() + MILLISECONDS / 1000
    while time.thread_time() < end:
        sum(range(20000))  # line: spin


def plain():
    spin()


def größe_λ():
    spin()


def calls_native():
    native.native_spin(MILLISECONDS)


def calls_assembly():
    end = time.thread_time() + MILLISECONDS / 1000
    while time.thread_time() < end:
        native.bare_count(ctypes.c_long(5_000_000))


def queries():
    """Conda's Python reaches SQLite by a path through its own lib-dynload folder."""
    count = "with recursive n(i) as (select 1 union all select i + 1 from n limit 400000)"
    sqlite3.connect(":memory:").execute(f"{count} select sum(i) from n").fetchall()


def called_back():
    spin()
    return 0


def calls_back():
    native.native_call_back(ctypes.CFUNCTYPE(ctypes.c_int)(called_back))


def generator():
    yield
    yield spin()


def consumes():
    list(generator())


async def coroutine():
    await asyncio.sleep(0)
    spin()


async def awaits():
    await coroutine()


class Made:
    def __init__(self, spins):
        if spins:
            spin()


def constructs():
    for turn in range(100):  # By the last turn, newer versions have specialised the call.
        Made(turn == 99)


def recurse(depth):
    return recurse(depth - 1) if depth else spin()


def sleeps():
    time.sleep(0.3)


def in_thread():
    spin()


def main():
    start()
    sleeper = threading.Thread(target=sleeps)
    sleeper.start()

    plain()
    größe_λ()
    calls_native()
    calls_assembly()
    queries()
    calls_back()
    consumes()
    asyncio.run(awaits())
    constructs()
    recurse(300)

    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    sleeper.join()

    if sys.argv[2:] == ["killed"]:
        os.kill(os.getpid(), signal.SIGKILL)
    mpi.MPI_Finalize()


main()
