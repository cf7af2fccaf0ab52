"""One job serves all the tests of a program, since launches are what takes the time."""

import pytest
from harness import LINK, Workspace

pytest.register_assert_rewrite("tally")


@pytest.fixture(scope="module")
def run(request, build, tmp_path_factory):
    """The report on the test module's PROGRAM, run on RANKS ranks."""
    # At -O2 a callback that ends in an MPI call jumps to it, leaving no frame of its own.
    program = build(f"test/mpi/exact/{request.module.PROGRAM}", (*LINK, "-O2"))
    work = Workspace(tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("journals"))
    try:
        assert work.mpirun(request.module.RANKS, program, timeout=300).messages == []
    finally:
        work.stop_all()
    return work.report()
