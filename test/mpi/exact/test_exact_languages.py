"""Fortran's mpi module, C++ and Python. expected.tsv covers mpif.h and mpi_f08."""

import pickle
from pathlib import Path

from harness import FULL, RANKTAP, mpi_calls
from tally import barriers, calls, check_totals, collective, received, sent

KINDS = ("p2p", "collective", "matrix")


def check_job(run, case):
    assert mpi_calls(run) == {f"MPI_{name}": tally["calls"] for name, tally in case.items()}
    check_totals(run, [case], KINDS)


def test_fortran_module(work, build):
    assert work.mpirun(2, build("test/mpi/exact/f_usempi.f90")).messages == []
    once = "Init_thread Comm_split Type_contiguous Type_commit Recv_init Send_init Type_free"
    case = {name: calls(2) for name in (*once.split(), "Comm_free", "Finalize")} | dict(
        Startall=calls(4, sent(0, 1, 24, 24), sent(1, 0, 32, 32)),
        Waitany=calls(8, received(24, 24, 32, 32)),
        Request_free=calls(4),
        Allgatherv=calls(2, collective(2, 12, 24)),
    )
    check_job(work.report(), case)


def test_cxx(work, build):
    assert work.mpirun(2, build("test/mpi/exact/scoped.cpp")).messages == []
    case = dict(
        Init=calls(2),
        Irecv=calls(2),
        Send=calls(2, sent(0, 1, 24), sent(1, 0, 32)),
        Wait=calls(2, received(24, 32)),
        Barrier=barriers(2),
        Finalize=calls(2),
    )
    check_job(work.report(), case)


def test_mpi4py(work, mpi4py):
    python, env = mpi4py
    command = [RANKTAP, "run", "-c", FULL, "--", python, Path(__file__).with_name("buffers.py")]
    assert work.mpirun(2, *command, config=None, env=env).messages == []
    run = work.report()

    pickled = len(pickle.dumps("text", 4))
    case = dict(
        Init_thread=calls(2),
        Irecv=calls(2),
        Ssend=calls(2, sent(0, 1, 24), sent(1, 0, 32)),
        Wait=calls(2, received(24, 32)),
        Allreduce=calls(2, collective(2, 1600, 1600)),
        Send=calls(1, sent(0, 1, pickled)),
        Mrecv=calls(1, received(pickled)),
        Finalize=calls(2),
    )
    # Whether mpi4py takes the large-count calls, and which others it makes, is its own affair.
    case = {name + "_c" * (f"MPI_{name}_c" in run["mpi"]): tally for name, tally in case.items()}
    assert mpi_calls(run).items() >= {f"MPI_{n}": t["calls"] for n, t in case.items()}.items()
    check_totals(run, [case], KINDS)
