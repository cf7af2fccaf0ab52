"""What depends on the processor or on glibc. test/systems/check runs these on other systems."""

import os
import signal

import pytest
from harness import EMULATOR, LINK, mpi_calls, regions

DIAGNOSE = "spot(output=run.cali,diagnose)"
HAS_STACKS = EMULATOR != "qemu-ppc64le"
needs_stacks = pytest.mark.skipif(not HAS_STACKS, reason="this processor's stacks are not walked")


@pytest.fixture
def program(build):
    return build("test/systems/portable.c", (*LINK, "-ldl"))


@pytest.mark.skipif("GLIBC" not in os.environ, reason="no particular glibc is asked for")
def test_programs_run_on_the_glibc_that_is_meant(work, program):
    assert work.mpirun(1, program, "glibc").stdout.strip() == os.environ["GLIBC"]


def test_times_agree_with_the_programs_own_clock(work, program):
    inside, outside = map(float, work.mpirun(1, program, "times").stdout.split())
    found = regions(work.report())
    assert 0.999 * inside <= found["long",]["time"]["avg"] <= 1.001 * outside
    assert found["short",]["calls"] == 1000
    assert 0 < found["short",]["time"]["avg"] < work.report()["time"]["avg"] - inside


@needs_stacks
def test_stacks_lead_through_leaves_signals_libraries_and_threads(work, build, program):
    library = build("test/systems/call_back.c", ("-shared", "-fPIC"))
    config = "spot(output=run.cali,sampling)"
    assert work.mpirun(1, program, "stacks", library, config=config).messages == []

    lines = work.ranktap("report", "--format=folded", "run.cali").stdout.splitlines()
    stacks = [line.rsplit(" ", 1)[0] for line in lines if ";leaf " in line]
    assert all(stack.endswith(";compute;leaf") for stack in stacks)
    assert any(stack.endswith("through_library;call_back;compute;leaf") for stack in stacks)
    assert any(stack.endswith("worker;compute;leaf") for stack in stacks)
    assert any("interrupted;" in stack and "on_signal;" in stack for stack in stacks)


@needs_stacks
def test_the_programs_handler_runs_on_its_own_alternate_stack(work, program):
    said = work.mpirun(1, program, "alternate", config=DIAGNOSE).stdout
    assert said == 2 * f"signal {signal.SIGUSR2} on its stack\n" + "kept 1.5\n"


def test_diagnose_counts_files_and_says_what_it_lacks(work, program):
    assert work.mpirun(1, program, "files", config=DIAGNOSE).messages == []
    run = work.report()
    assert mpi_calls(run)["MPI_Barrier"] == 1
    assert [file["bytes_written"] for file in run["files"] if "lines.txt" in file["path"]] == [1000]

    text = work.ranktap("report", "--all", "run.cali").words
    assert ("needs an x86-64 or aarch64 processor" in text) != HAS_STACKS
    assert ("write_lines" in text) == HAS_STACKS


def test_a_crash_is_named(work, program):
    work.mpirun(1, program, "crash", config=DIAGNOSE, status=None)
    finding = work.report()["findings"][0]
    assert finding["kind"] == "crash" and "SIGSEGV" in finding["evidence"]
    assert not HAS_STACKS or finding["code"]["function"] == "fail"
