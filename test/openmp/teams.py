"""Runs programs with two threads, and reads their parallel regions."""

from pathlib import Path

from harness import RANKTAP

HERE = Path(__file__).resolve().parent
FLAGS = ("-O2", "-fopenmp")
TWO_THREADS = {
    "OMP_NUM_THREADS": 2,
    "OMP_CANCELLATION": "true",
    "OMP_WAIT_POLICY": "passive",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
}


def diagnose(work, *command, ranks=1, env=None, **options):
    env = {**TWO_THREADS, **(env or {})}
    command = [RANKTAP, "run", "--", *command]
    return work.mpirun(ranks, *command, config=None, env=env, timeout=60, **options)


def line(marker, source="regions.c"):
    """FILE:LINE of a comment in the source."""
    lines = (HERE / source).read_text().splitlines()
    (number,) = (i for i, text in enumerate(lines, 1) if text.rstrip(" */").endswith(marker))
    return f"{source}:{number}"


def region(run, name, source="regions.c"):
    wanted = line(f"region: {name}", source)
    (found,) = (r for r in run["openmp"]["regions"] if Path(r["location"]).name == wanted)
    return found


def findings(run, kind):
    return [finding for finding in run["findings"] if finding["kind"] == kind]


def with_retries(check, attempts=4):
    """A moment's load on the machine is a real delay."""
    for attempt in range(1, attempts + 1):
        try:
            return check()
        except AssertionError:
            if attempt == attempts:
                raise
