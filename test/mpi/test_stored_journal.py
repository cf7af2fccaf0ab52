"""Journals of format 1 stay readable. These are from `endings one_aborts` on two ranks."""

import shutil
from pathlib import Path

from endings import assert_has_the_work, places, states
from harness import mpi_calls, regions


def test_format_1_opens_whole(work):
    shutil.copytree(Path(__file__).with_name("journal_v1"), work.folder, dirs_exist_ok=True)
    run = work.report()
    assert_has_the_work(run)
    assert (run["ranks"], run["complete"], run["warnings"]) == (2, False, [])
    assert mpi_calls(run) == dict(MPI_Init=2, MPI_Send=10, MPI_Recv=10, MPI_Barrier=2, MPI_Abort=1)
    assert run["matrix"] == [{"from": 0, "to": 1, "messages": 10, "bytes": 4000}]
    assert round(regions(run)["work",]["time"]["max"] * 1e9) == 26185
    assert places(run) == {0: ("doomed",), 1: ("doomed", "MPI_Abort")}
    assert states(run) == {0: "killed", 1: "aborted"}
    assert (run["metadata"]["problem"], run["metadata"]["hostname"]) == ("late", "node1")


def test_format_1_keeps_arrays_and_kernels(work):
    """From the `killed` cases of test/ga and test/cuda."""
    shutil.copytree(Path(__file__).with_name("journal_v1"), work.folder, dirs_exist_ok=True)
    line = next(array for array in work.report("ga.cali")["arrays"] if array["name"] == "line")
    assert (line["operations"], line["waits"]) == (12, 3)
    assert line["owners"] == [{"rank": 0, "bytes": 192}, {"rank": 1, "bytes": 336}]
    run = work.report("cuda.cali")
    kernel = regions(run)["solve", "cudaLaunchKernel", "scale(float*, int)"]
    assert (kernel["metrics"]["gpu.time"]["sum"], run["gpu"]["bytes_to_host"]) == (3e6, 2e6)
