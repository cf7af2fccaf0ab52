"""The pycaliper package."""

import sys

import pytest
from harness import PREFIX, RANKTAP, SANITIZE, SOURCE, regions
from readers import read_columns

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="Python is not built with the sanitizer")
PROGRAM = SOURCE / "test/api/marked.py"
PATH = {"PYTHONPATH": PREFIX / "lib/ranktap/python", "PYTHONDONTWRITEBYTECODE": 1}


@pytest.mark.parametrize("launcher", [[], [RANKTAP, "run"]], ids=["imported", "preloaded"])
def test_regions_attributes_and_a_manager(work, launcher):
    assert work.run([*launcher, sys.executable, PROGRAM], env=PATH).stderr == ""
    run = work.report("own.cali")

    calls = {"/".join(path): region["calls"] for path, region in regions(run).items()}
    assert calls == {"solve": 1, "solve/steps": 1, "solve/steps/fails": 3}
    assert (int(run["metadata"]["large"]), run["metadata"]["text"]) == (2**40, "größe")
    assert read_columns(work / "own.cali")[("solve",)]["Cells"] == 12


@pytest.mark.parametrize("order", ["before", "after"])
def test_mpi_calls_in_either_order_of_imports(work, mpi4py, order):
    python, env = mpi4py
    assert work.mpirun(2, python, PROGRAM, order, env={**env, **PATH}).messages == []
    assert regions(work.report())["exchange", "MPI_Barrier"]["calls"] == 2
    assert [path.name for path in work.folder.glob("*.cali")] == ["run.cali"]
