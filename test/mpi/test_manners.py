"""The library leaves the process as it found it."""

import shutil
import subprocess
import sys

import pytest
from endings import names, runs
from harness import FULL, LIBRARY, LINK, MPIEXEC, WrongStatus, mpi_calls, regions

PRELOAD = {"LD_PRELOAD": LIBRARY}
# Each reads its own status: a parent blocks signals for a moment when it starts a child.
FIELDS = "^(?:SigBlk|SigIgn|SigCgt|Threads).*"
OWN_SIGNALS = """while read -r name value; do
    case $name in SigBlk: | SigIgn: | SigCgt: | Threads:) echo "$name $value" ;; esac
done </proc/self/status"""


@pytest.fixture
def program(build):
    return build("test/mpi/manners.c", (*LINK, "-lm"))


def test_errno_and_floating_point_state(work, program):
    config = FULL + ",runtime-report(output=report.txt)"
    assert work.mpirun(2, program, "floating_point", config=config).stdout == ""
    assert work.report()["p2p"]["bytes_received"] == 400


@pytest.mark.parametrize("options", ["", ",io.bytes,mem.highwatermark"])
def test_a_region_is_no_cancellation_point(work, program, options):
    config = f"spot(output=run.cali{options})"
    assert work.mpirun(1, program, "cancellation", config=config, timeout=60).stdout == ""
    assert regions(work.report())["n1999",]["calls"] == 1


def test_a_locale_with_a_decimal_comma(work, program, tmp_path):
    made = subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de_DE"])
    if made.returncode:
        pytest.skip("the sources of locales are not installed")
    german = {"LOCPATH": tmp_path, "LC_ALL": "de_DE"}
    config = FULL + ",runtime-report(output=stdout,profile.mpi)"
    text = work.mpirun(2, program, "comma_locale", config=config, env=german).stdout
    assert "line " not in text and "0." in text and "0," not in text
    assert "\\," not in "".join(
        line for line in (work / "run.cali").read_text().splitlines() if "__rec=ctx" in line
    )
    (run,) = runs(work, "run.cali", env=german)
    assert float(run["metadata"]["half"]) == 0.5


def test_exceptions_pass_through_the_wrappers(work, build):
    result = work.mpirun(1, build("test/mpi/throwing.cpp"))
    assert (result.stdout, result.messages) == ("caught\n" * 3, [])
    found = regions(work.report())
    assert found["tries", "MPI_Send"]["calls"] == 3 and found["MPI_Barrier",]["calls"] == 1


def test_a_spawned_job_writes_a_profile_of_its_own(work, program):
    try:
        work.mpirun(1, program, "spawn", config=None, timeout=30)
    except (WrongStatus, subprocess.TimeoutExpired):
        pytest.skip("this MPI cannot spawn here, even unprofiled")
    assert work.mpirun(1, program, "spawn").messages == []
    parent, child = names(work.folder)
    assert parent == "run.cali" and "MPI_Recv" not in mpi_calls(work.report())
    assert work.report()["p2p"]["bytes_sent"] == work.report(child)["p2p"]["bytes_received"] == 4


@pytest.mark.parametrize(
    "command",
    [
        ["sh", "-c", OWN_SIGNALS + "; exit 3"],
        ["bash", "-c", f"({OWN_SIGNALS}); kill -HUP $$; echo survived"],
        [
            sys.executable,
            "-c",
            f"import re; print(re.findall({FIELDS!r}, open('/proc/self/status').read(), re.M))",
        ],
        [MPIEXEC, "-n", 1, "sh", "-c", OWN_SIGNALS],
        ["grep", "-cE", "libmpi|libuc[psx]", "/proc/self/maps"],
        [shutil.which("env"), "-u", "LD_PRELOAD"],
    ],
    ids=["sh", "bash", "python", "mpiexec", "libraries", "environment"],
)
def test_preloading_into_other_programs_changes_nothing(work, command):
    config = FULL + ",runtime-report,no.such.option"
    without = work.run(command, config, status=None)
    assert without.stdout
    assert work.run(command, config, env=PRELOAD, status=None) == without
    assert (names(work.folder), names(work.journals)) == ([], [])
