"""Collectives that do not match are named with both sites, whether or not the job hangs."""

import pytest
from hung_jobs import alarms, await_finding, code_of, finish, line_of, look, start

KIND = "collective_mismatch"


@pytest.fixture
def program(build):
    return build("test/hangs/planted.c", ())


def finished(work, program, case, options=""):
    finish(start(work, program, case, options=options))
    run = look(work, case)
    (finding,) = alarms(run)
    assert run["complete"] and finding["kind"] == KIND and run["findings"][0] == finding
    return finding


@pytest.mark.parametrize("options", ["", ",aggregate_across_ranks=false"])
def test_roots_in_a_run_that_finishes(work, program, options):
    finding = finished(work, program, "roots", options)
    assert finding["evidence"].startswith(
        "The ranks disagree at collective call 1 on the communicator from MPI_Comm_dup in roots"
    )
    assert "they passed different roots" in finding["evidence"]
    assert finding["details"].splitlines() == [
        f"Rank 0: MPI_Bcast with root 0, 4 bytes in roots ({line_of('first root')})",
        f"Rank 1: MPI_Bcast with root 1, 4 bytes in roots ({line_of('second root')})",
    ]


def test_one_operation_long_before_the_end(work, program):
    finding = finished(work, program, "old")
    assert (
        "at collective call 41 on MPI_COMM_WORLD: they passed different op" in finding["evidence"]
    )
    assert finding["details"].splitlines() == [
        f"Rank 0: MPI_Allreduce with MPI_MAX, 4 bytes in old ({line_of('one operation')})",
        f"Rank 1: MPI_Allreduce with MPI_MIN, 4 bytes in old ({line_of('one operation')})",
    ]


def test_sizes_of_a_derived_type(work, program):
    finding = finished(work, program, "sizes")
    assert "they passed different sizes" in finding["evidence"]
    assert "Rank 0: MPI_Gather with root 0, 8 bytes" in finding["details"]
    assert "Rank 1: MPI_Gather with root 0, 4 bytes" in finding["details"]


def test_from_fortran(work, build):
    finding = finished(work, build("test/hangs/planted.f90", ()), "roots")
    assert code_of(finding)[1] == line_of("own root", ".f90")


def test_in_jobs_that_hang(work, program):
    start(work, program, "skipped", ranks=3)
    start(work, program, "later")

    skipped = await_finding(work, "skipped", KIND)
    assert skipped["ranks"] == [1]
    assert code_of(skipped) == ("skipped", line_of("skipped barrier"))
    assert "at collective call 4 on MPI_COMM_WORLD: some made a call that" in skipped["evidence"]
    assert "Rank 1: no such call before MPI_Finalize in main" in skipped["details"]

    later = await_finding(work, "later", "deadlock")
    assert later["kind"] == KIND and "they entered different functions" in later["evidence"]
    assert line_of("extra broadcast") in later["details"]
    assert line_of("lone reduction") in later["details"]


def test_a_skipped_call_among_others_like_it(work, program):
    start(work, program, "alike")
    finding = await_finding(work, "alike", KIND)
    assert (finding["kind"], finding["ranks"]) == (KIND, [1])
    assert code_of(finding) == ("alike", line_of("skipped reduction"))


def test_an_old_mismatch_in_a_job_that_moves_on(work, program):
    start(work, program, "moving")
    for _ in range(6):
        finding = await_finding(work, "moving", KIND)
        assert "call 1 on MPI_COMM_WORLD: they passed different operations" in finding["evidence"]
