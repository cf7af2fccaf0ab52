"""No correct program is said to hang or to mismatch, whenever it is looked at."""

import contextlib
import itertools
import os
import signal
import time

import pytest
from hung_jobs import alarms, finish, look, start

PATIENCE_SECONDS = 4


@pytest.fixture
def program(build):
    return build("test/hangs/legal.c", ())


@pytest.mark.parametrize("options", ["", ",aggregate_across_ranks=false"])
def test_collectives_may_differ_in_these_ways(work, program, options):
    job = start(work, program, "collectives", ranks=3, options=options)
    while job.poll() is None:
        assert not alarms(look(work, "collectives"))

    finish(job)
    run = look(work, "collectives")
    assert run["complete"] and not alarms(run)


def test_a_collective_that_is_about_to_fail_is_no_mismatch(work, program):
    job = start(work, program, "refused")
    stopped = int(job.stdout.readline())
    run = look(work, "refused")

    while job.poll() is None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(stopped, signal.SIGCONT)
        time.sleep(0.05)

    finish(job)
    assert run["running"] and not alarms(run)


@pytest.mark.parametrize(
    "name, ranks", [("callbacks", 2), ("collectives", 3), ("completion", 2), ("files", 2)]
)
def test_the_programs_whose_counts_are_checked(work, build, name, ranks):
    program = build(f"test/mpi/exact/{name}.c")
    work.mpirun(ranks, program, config="spot(output=run.cali,diagnose)")
    assert not alarms(work.report())


def test_waits_that_can_end(work, program):
    reasons = {
        "thread": "Other threads may still act",
        "worker": "Other threads may still act",
        "operation": "Nothing shows that this wait cannot end",
        "in_flight": "Nothing shows that this wait cannot end",
        "cancelled": "Nothing shows that this wait cannot end",
        "finalizer": "Rank 1 has waited",
        "uneven": "That may only be slow",
        "deadline": "",
        "child": "",
        "counting": "It shows signs of work",
        "asleep": "",
        "patient": "It shows signs of work",
        "joining": "It shows signs of work",
        "tries": "A loop of polls may give up",
        "dozing": "It shows signs of work",
        "timed": "A loop of polls may give up",
    }
    jobs = [start(work, program, case) for case in reasons]
    unseen = dict(reasons)

    # "uneven" shows its reason in only a part of each step, so looks must not keep in step with it.
    pauses = itertools.cycle([0.05, 0.2, 0.45])

    deadline, patience_ends = time.monotonic() + 60, None
    while unseen or time.monotonic() < patience_ends:
        for case, reason in reasons.items():
            run = look(work, case)
            assert not alarms(run), case
            if run and reason in run.get("findings_note", ""):
                unseen.pop(case, None)

        if patience_ends is None and "thread" not in unseen:
            patience_ends = time.monotonic() + PATIENCE_SECONDS
        assert time.monotonic() < deadline, unseen
        time.sleep(next(pauses))

    (work / "go").touch()
    for case, job in zip(reasons, jobs, strict=True):
        finish(job)
        assert not alarms(look(work, case)), case
