"""Reads the GPU's part of a report."""

from pathlib import Path

from harness import regions

CONFIG = "spot(output=run.cali,profile.mpi,profile.cuda,cuda.gputime,cuda.memcpy)"
SCALE = "scale(float*, int)"
HAS_GPU = Path("/dev/nvidiactl").exists()


def totals(run, metric):
    """The places that have some of a metric, with its sum over ranks."""
    found = {path: row.get("metrics", {}).get(metric) for path, row in regions(run).items()}
    return {path: value["sum"] for path, value in found.items() if value and value["sum"]}


def launches(run):
    return {kernel["name"]: kernel["launches"] for kernel in run["gpu"]["by_kernel"]}


def check_known(run, ranks):
    """What known.cu and the double's copy of it have in common."""
    assert run["warnings"] == [] and run["gpu"]["dropped_records"] == 0
    assert launches(run) == {SCALE: 4 * ranks, "f": ranks}
    assert totals(run, "gpu.kernels.self") == {("solve", "cudaLaunchKernel"): 5 * ranks}
    assert totals(run, "gpu.bytes.htod.self") == {("upload", "cudaMemcpy"): 4000000 * ranks}
    assert totals(run, "gpu.bytes.other.self") == {("upload", "cudaMemcpy"): 1000 * ranks}
    assert totals(run, "gpu.bytes.dtoh")[("solve",)] == 2000000 * ranks
    assert regions(run)["solve", "cudaLaunchKernel"]["calls"] == 5 * ranks
    assert run["gpu"]["busy_time"] > 0
