"""PETSc's stages and events as regions.

These use Debian's PETSc 3.18, and the later one that config/setup puts in .venv/petsc, or else that
PETSC_ROOT names. Both are built for Open MPI.
"""

import json
import os
import re
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from harness import OPEN_MPI, SOURCE, regions
from phase_calls import calls_by_path

STAGES = ("Assembly", "Solving")
# Solvers inside solvers, and with -pc_mg_log stages inside events.
MULTIGRID = ["-pc_type", "gamg", "-mg_levels_pc_type", "sor"]


@pytest.fixture(params=["before 3.20", "from 3.20"])
def solver(request, build):
    root = Path(os.environ.get("PETSC_ROOT", SOURCE / ".venv/petsc"))
    if not OPEN_MPI and "PETSC_ROOT" not in os.environ:
        pytest.skip("PETSc is built for Open MPI")

    if request.param == "from 3.20":
        if not root.is_dir():
            pytest.skip("a later PETSc is not installed")
        link = (f"-I{root}/include", f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lpetsc")
        return build("test/phases/solver.c", link=link)

    flags = subprocess.run(["pkg-config", "--cflags", "--libs", "petsc"], capture_output=True)
    if flags.returncode or not OPEN_MPI:
        pytest.skip("Debian's PETSc is not installed")
    return build("test/phases/solver.c", link=tuple(shlex.split(flags.stdout.decode())))


def logged_calls(output):
    """The most calls on any rank of each event in each stage, from -log_view's table."""
    calls = {}
    for stage, table in re.findall(r"(?ms)^--- Event Stage \d+: ([^\n]*)(.*?)(?=^---)", output):
        for event, count in re.findall(r"(?m)^ *(\S.*?) +(\d+) +\S+ +(?:\d\.\d+e|n/a)", table):
            calls[stage, event] = int(count)
    return calls


def recorded_calls(work, stages, ranks=1):
    calls = Counter()
    for rank in range(ranks):
        of_rank = Counter()
        report = work.ranktap("report", "--format=json", f"--rank={rank}", "run.cali")
        for (*outer, event), region in regions(json.loads(report.stdout)["runs"][0]).items():
            stage = next((name for name in reversed(outer) if name in stages), "Main Stage")
            if event not in stages and not event.startswith("MPI_"):
                of_rank[stage, event] += region["calls"]
        calls |= of_rank
    return dict(calls)


@pytest.mark.parametrize(("ranks", "options"), [(2, MULTIGRID), (1, [*MULTIGRID, "-pc_mg_log"])])
def test_calls_agree_with_log_view(work, profiled, solver, ranks, options):
    result = profiled(solver, "-log_view", *options, ranks=ranks)
    logged = logged_calls(result.stdout)
    assert logged["Solving", "KSPSolve"] == 1 and len(logged) > 40 and not result.messages

    stages = {stage for stage, _ in logged}
    assert recorded_calls(work, stages, ranks) == logged

    profiled(solver, *options, ranks=ranks)
    assert recorded_calls(work, stages, ranks) == logged


def test_a_log_that_the_program_starts_is_unchanged(work, profiled, solver):
    logged = logged_calls(profiled(solver, "-late_log").stdout)
    assert logged == logged_calls(work.mpirun(1, solver, "-late_log", config=None).stdout)
    assert recorded_calls(work, STAGES) == logged != {}


def test_an_end_without_a_begin_is_no_error_and_nothing_is_left_allocated(work, profiled, solver):
    result = profiled(solver, "-stray_end", "-malloc_dump", "-objects_dump")
    alone = work.mpirun(1, solver, "-stray_end", "-malloc_dump", "-objects_dump", config=None)
    assert (result.stdout, result.stderr) == (alone.stdout, alone.stderr)
    assert calls_by_path(work.report())["Solving/KSPSolve"] == 1
