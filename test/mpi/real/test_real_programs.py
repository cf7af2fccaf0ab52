"""Debian's own programs, bare and with every mode on: the same output and the same exit status."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import MPIEXEC, OPEN_MPI, RANKTAP, SANITIZE, mpi_calls

HERE = Path(__file__).parent
MODES = (
    "profile.mpi,comm.stats,mpi.callsites,sampling,sample.frequency=1000,io.bytes,"
    "mem.highwatermark,profile.ga,profile.cuda,topdown.toplevel,papi.counters=perf::TASK-CLOCK"
)

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="these programs have no sanitizer")
open_mpi = pytest.mark.skipif(not OPEN_MPI, reason="Debian builds it with Open MPI")
mpich = pytest.mark.skipif(OPEN_MPI, reason="Debian builds it with MPICH")


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    return program


@pytest.fixture(params=["cpu", "wall"])
def compare(work, request):
    """Gives the bare run's lines that match `kept`, once the profiled run has had the same."""
    config = f"spot(output=run.cali,{MODES},sample.clock={request.param}),trace(output=trace)"

    def outcome(command, kept, file):
        result = work.run(command, status=None)
        written = (work / file).read_text() if file else ""
        if file:
            (work / file).unlink()
        return result.status, re.findall(kept, result.stdout + result.stderr + written, re.M)

    def run_both(ranks, *command, kept="^(?!ranktap:).+", file=None, status=0):
        launcher = [MPIEXEC, "-n", ranks] if ranks else []
        bare = outcome([*launcher, *command], kept, file)
        assert bare[0] == status and bare[1]
        assert outcome([*launcher, RANKTAP, "run", "-c", config, *command], kept, file) == bare
        return bare[1]

    return run_both


def assert_profiled(work, call):
    run = work.report()
    assert run["complete"] and mpi_calls(run)[call] and run["sampling"]["time"]["avg"] > 0


@open_mpi
def test_lammps(work, compare):
    command = [need("lmp"), "-log", "none", "-in", HERE / "melt.lammps"]
    assert len(compare(2, *command, kept=r"^[-+ .\de]+$", file="atoms.txt")) > 8000
    assert_profiled(work, "MPI_Send")


@open_mpi
def test_hpcc(work, compare):
    sample = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt")
    if not sample.exists():
        pytest.skip("hpcc's sample input is not installed")
    small = re.sub(r"(?m)^\d+( +Ns)", r"200\1", sample.read_text())
    (work / "hpccinf.txt").write_text(re.sub(r"(?m)^\d+( +[PQ]s)", r"1\1", small))
    kept = r"^(?:Success|HPL_\w*[nN]orm\w*|\w+_Errors|MPIFFT_maxErr)=.*"
    assert "Success=1" in compare(1, need("hpcc"), kept=kept, file="hpccoutf.txt")
    assert_profiled(work, "MPI_Bcast")


@pytest.fixture
def petsc(build):
    flags = subprocess.run(["pkg-config", "--cflags", "--libs", "petsc"], capture_output=True)
    if flags.returncode:
        pytest.skip("PETSc is not installed")
    program = build("test/mpi/real/laplace.c", tuple(shlex.split(flags.stdout.decode())))
    return [program, "-ksp_type", "cg", "-pc_type", "none", "-ksp_converged_reason"]


@open_mpi
def test_petsc(work, compare, petsc):
    assert "converged" in compare(2, *petsc)[0]
    assert_profiled(work, "MPI_Allreduce")


@open_mpi
def test_petsc_still_gets_its_own_signals(compare, petsc):
    compare(1, *petsc, "-urgent", kept="Caught signal.*", status=59)


@open_mpi
def test_python(work, compare):
    python = need("/usr/bin/python3")
    if work.run([python, "-c", "import mpi4py"], status=None).status:
        pytest.skip("mpi4py is not installed")
    compare(2, python, HERE / "handlers.py")
    assert_profiled(work, "MPI_Gather")


def test_the_fortran_runtime(work, build, compare):
    program = build("test/mpi/real/runtime.f90", ("-ffpe-trap=zero",))
    assert compare(2, program)[0] == "child"
    assert_profiled(work, "MPI_Allreduce")
    compare(0, program, "divide", kept="Program received signal.*", status=-8)


@mpich
def test_netpipe(work, compare):
    compare(2, need("NPmpich2"), "-i", "-u", 5000, "-n", 200, kept=r"\d+ bytes .*passed")
    assert_profiled(work, "MPI_Send")


@mpich
def test_yorick(work, compare):
    (work / "main.i").write_text(f'mp_include, "{HERE}/sums.i";\nmp_exec, "work";\nquit;\n')
    assert "total" in compare(2, need("mpy.mpich2"), "-batch", "main.i")[0]
    assert_profiled(work, "MPI_Isend")


@pytest.mark.parametrize(
    "script",
    [
        "seq 400000 | sort --parallel=2 -nr | cksum",
        "seq 900000 | xz -0 -T2 | cksum",
        "trap 'echo caught' TERM; kill $$; timeout 0.1 sleep 9; echo $?",
    ],
    ids=["sort", "xz", "bash"],
)
def test_tools_that_a_job_script_starts(work, compare, script):
    compare(0, "bash", "-c", script)
    assert list(work.folder.iterdir()) == []
