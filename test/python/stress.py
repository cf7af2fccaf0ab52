"""Builds and tears down frames, code, threads and interpreters for the given seconds."""

import asyncio
import atexit
import ctypes
import gc
import importlib
import os
import sys
import threading
import time
import warnings

from tiny_mpi import mpi, start, world


def short_lived_code():
    for turn in range(30):
        source = f"def made_{turn}(n):\n return [i for i in range(n)]\nmade_{turn}(300)"
        exec(compile(source, f"<made {turn}>", "exec"), {})


def recursion(depth=700):
    """It is deep enough for the interpreter to map and unmap room for its frames."""
    return recursion(depth - 1) + 1 if depth else 0


def through_native_code(depth=40):
    return sum(map(through_native_code, [depth - 1])) if depth else 0


def exceptions(depth=50):
    try:
        if depth:
            exceptions(depth - 1)
        raise ValueError
    except ValueError:
        if depth < 50:
            raise


def generators():
    def nested(depth):
        yield from nested(depth - 1) if depth else range(50)

    list(nested(20))
    next(nested(20))  # It is closed half way.


def coroutines():
    async def gather():
        await asyncio.gather(*(asyncio.sleep(0) for _ in range(20)))

    asyncio.run(gather())


class CallsAsItDies:
    def __del__(self):
        if threading.current_thread() is threading.main_thread():
            mpi.MPI_Barrier(world)  # line: dies


def destructors():
    for _ in range(20):
        cycle = CallsAsItDies()
        cycle.itself = cycle
        CallsAsItDies()
    gc.collect(0)


def threads():
    thread = threading.Thread(target=recursion)
    thread.start()
    thread.join()


def fork():
    child = os.fork()
    if not child:
        os._exit(recursion() - 700)
    assert os.waitpid(child, 0)[1] == 0


def subinterpreter():
    module = importlib.import_module(
        "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    )
    made = module.create()
    module.run_string(made, "sum(i for i in range(50000))")
    module.destroy(made)


def churn(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        for work in (short_lived_code, recursion, through_native_code, exceptions, generators):
            work()
        for work in (coroutines, threads, destructors):
            work()


def never_ends():
    while True:
        recursion()
        time.sleep(0.0001)


def main():
    warnings.simplefilter("ignore")  # Of forking with threads.
    start()
    fork()
    subinterpreter()

    seconds = float(sys.argv[2])
    workers = [threading.Thread(target=churn, args=[seconds]) for _ in range(2)]
    for worker in workers:
        worker.start()
    churn(seconds)
    for worker in workers:
        worker.join()

    # Sampling goes on while the interpreter frees this thread's frames, and after it has gone.
    gc.collect()
    threading.Thread(target=never_ends, daemon=True).start()
    atexit.register(print, "finished")
    ctypes.pythonapi.Py_AtExit(mpi.MPI_Finalize)


main()
