"""Programs that are built with a sanitizer run, are profiled, and are still checked."""

import re
import shlex
import shutil
import subprocess

import pytest
from harness import FULL, LIBRARY, LINK, MPICC, PREFIX, RANKTAP, SANITIZE, mpi_calls, regions

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="ranktap has a sanitizer of its own")

WAYS = {
    "run": [RANKTAP, "run"],
    "script": [RANKTAP, "run", "sh", "-c", 'ASAN_OPTIONS=detect_leaks=0 "$0" "$@"'],
    "preloaded": ["env", f"LD_PRELOAD={LIBRARY}"],
    "linked": [],
}
# The MPIs leak, and UCX's hooks crash ThreadSanitizer.
QUIET_MPI = {"LSAN_OPTIONS": "detect_leaks=0", "UCX_MEM_EVENTS": "no"}


@pytest.fixture
def program(build):
    def build_program(compiler, sanitizer, way, *flags):
        if not shutil.which(compiler):
            pytest.skip(f"needs {compiler}")
        shown = subprocess.run([MPICC, "-show"], capture_output=True, text=True, check=True).stdout
        mpi = [flag for flag in shlex.split(shown) if flag[:2] in ("-I", "-L", "-l")]
        link = (f"-fsanitize={sanitizer}", *flags, *LINK * (way == "linked"), *mpi, "-pthread")
        return build("test/mpi/sanitized.c", (*link, "-ldl"), compiler)

    return build_program


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_address_sanitizer(work, program, compiler, way):
    command = [*WAYS[way], program(compiler, "address", way)]
    result = work.mpirun(2, *command)
    assert (result.stdout.count("done"), result.messages) == (2, [])
    assert mpi_calls(work.report())["MPI_Barrier"] == 2

    assert "heap-buffer-overflow" in work.mpirun(1, *command, "overflow", status=1).stderr


@pytest.mark.parametrize("way", ["run", "linked"])
def test_the_programs_own_options_hold(work, program, way):
    command = [*WAYS[way], program("gcc", "address", way, "-DOWN_OPTIONS"), "overflow"]
    work.mpirun(1, *command, status=42)
    work.mpirun(1, *command, env={"ASAN_OPTIONS": "exitcode=43"}, status=43)


@pytest.mark.parametrize("way", ["run", "linked"])
@pytest.mark.parametrize("sanitizer", ["thread", "undefined", "leak"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_other_sanitizers(work, program, compiler, sanitizer, way):
    env = {**QUIET_MPI, "TSAN_OPTIONS": "report_bugs=0"}  # The MPIs have races too.
    result = work.mpirun(1, *WAYS[way], program(compiler, sanitizer, way), env=env)
    assert (result.stdout, result.messages) == ("done\n", [])
    assert mpi_calls(work.report())["MPI_Barrier"] == 1


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_diagnose_takes_no_samples_under_thread_sanitizer(work, program, compiler):
    command = [RANKTAP, "run", program(compiler, "thread", "run"), "busy"]
    result = work.mpirun(
        1, *command, env={**QUIET_MPI, "TSAN_OPTIONS": "report_bugs=0"}, config=None
    )
    assert (result.stdout, result.messages) == ("done\n", [])
    assert "sampling" not in work.report()
    assert "ThreadSanitizer" in work.ranktap("report", "--all", "run.cali").stdout


@pytest.mark.parametrize("sanitizer", ["address", "leak", "thread"])
def test_ranktap_adds_no_finding(work, program, sanitizer):
    command = [RANKTAP, "run", program("gcc", sanitizer, "run"), "serial"]
    config = FULL + ",runtime-report(output=report.txt),mem.highwatermark,io.bytes"
    result = work.run(command, config, env={"ASAN_OPTIONS": None, "UCX_MEM_EVENTS": "no"})
    assert (result.stdout, result.stderr) == ("done\n", "")
    assert regions(work.report())["work",]["calls"] == 2


def test_no_mode_leaks_in_an_mpi_job(work, program):
    """The MPIs leak, so this looks at who called the allocator."""
    config = "spot(output=run.cali,profile.mpi,comm.stats,sampling,mpi.callsites)"
    if (PREFIX / "lib/ranktap/trace.so").exists():
        config += ",trace(output=trace)"
    command = [RANKTAP, "run", program("gcc", "address", "run"), "leak"]
    env = {"ASAN_OPTIONS": "symbolize=0:exitcode=0"}
    report = work.mpirun(1, *command, config=config, env=env).stderr

    leakers = set(re.findall(r"#1 0x\w+ +\((.*?)\+0x", report))
    assert str(command[2]) in leakers
    assert [path for path in leakers if re.search(f"{PREFIX}/lib|libdw|libelf|otf2", path)] == []
