"""Ranks whose clocks differ by a known offset and rate end up on rank 0's."""

import json
import subprocess

import pytest
from harness import MPIEXEC, timing_may_disturb
from printed_traces import Trace, needs_tracing

pytestmark = needs_tracing
TICK_MAPPING_NS = 1000  # Ticks become CLOCK_MONOTONIC by interpolation, on a busy machine.


@pytest.fixture
def launch(work, build):
    """Each rank is given as (seconds that its clock is ahead, ppm that it gains)."""
    user = (
        [] if subprocess.run(["unshare", "--time", "true"]).returncode == 0 else ["unshare", "-Ur"]
    )
    if subprocess.run([*user, "unshare", "--time", "true"]).returncode:
        pytest.skip("time namespaces are not allowed here")

    def run(ranks, *scene, options="", env=None):
        command = [*user, MPIEXEC]
        for shift, drift in ranks:
            namespace = ["unshare", "--time", "--monotonic", shift] if shift else []
            command += ["-n", 1, "env", f"SHIFT={shift}", f"RANKTAP_CLOCK_DRIFT={drift}"]
            command += [*namespace, build("test/tracing/scenes.c"), *scene, ":"]
        config = None if "managed" in scene else f"trace(output=trace{options})"
        assert work.run(command[:-1], config, env).messages == []
        return Trace(work / "trace")

    return run


def bound(trace, rank):
    return max(deviation for _, _, deviation in trace.clocks[rank]) * 1.00001  # Printed rounded.


def assert_is_on_true_time(trace, rank, tolerance):
    stamps = [e for e in trace.of("PARAMETER_INT64") if e.rank == rank and e.values["Value"]]
    assert len(stamps) == 30
    for stamp, following in zip(stamps, stamps[1:], strict=False):
        assert (
            stamp.values["Value"] - tolerance <= stamp.ns <= following.values["Value"] + tolerance
        )


@pytest.mark.parametrize("clock", ["counter", "monotonic"])
@pytest.mark.alone
@timing_may_disturb
def test_a_shift_and_a_drift_are_found(work, launch, clock):
    trace = launch([(0, 0), (1000, 2000)], "stamps", 10, env={"RANKTAP_CLOCK": clock})
    (start, first, _), (end, last, _) = trace.clocks[1]
    assert bound(trace, 0) == 0 and 0 < bound(trace, 1) < 20e6
    assert first == pytest.approx(-1000e9, abs=0.1e9)
    assert last - first == pytest.approx((start - end) * 2000 / 1002000, abs=2 * bound(trace, 1))
    for rank in (0, 1):
        assert_is_on_true_time(trace, rank, bound(trace, rank) + TICK_MAPPING_NS)
    assert all(send.ns <= receive.ns + bound(trace, 1) for send, receive in trace.messages())
    shown = json.loads(work.ranktap("analyze", "--format=json", "trace").stdout)["clock"]
    assert shown["error_bound"] * 1e9 == pytest.approx(bound(trace, 1), rel=1e-3, abs=1)
    assert [offset["seconds"] for offset in shown["offsets"]] == [0, pytest.approx(first / 1e9)]
    assert shown["offsets"][1]["drift"] == pytest.approx((last - first) / (end - start))
    assert shown["violations"] == sum(send.ns > receive.ns for send, receive in trace.messages())
    # Only where the ranks had to share a core can the error pass a message's time.
    assert shown["violations"] == 0 or shown["error_bound"] > 1e-6


@timing_may_disturb
def test_offsets_add_up_along_the_tree_and_ranks_of_one_clock_share_a_leader(work, launch):
    trace = launch([(0, 0), (1000, 0), (2000, -900), (1000, 0), (3000, 1500)], "stamps", 10)
    for rank in range(5):
        assert_is_on_true_time(trace, rank, bound(trace, rank) + TICK_MAPPING_NS)
    assert trace.clocks[3] == trace.clocks[1]
    assert bound(trace, 4) > bound(trace, 2) > 0  # Rank 4 is the fourth leader, below the third.


def test_ranks_that_never_meet_go_by_the_date_and_claim_no_bound(launch):
    trace = launch([(0, 0), (1000, 0)], "stamps", 10, options=",aggregate_across_ranks=false")
    assert_is_on_true_time(trace, 1, 1e6)
    assert trace.definitions.count('"ranktap.clock.error_bound"') == 2  # The string, and rank 0's.


def test_a_manager_compares_the_clocks_when_it_flushes(launch):
    trace = launch([(0, 0), (1000, 0)], "managed", 10)
    for _, offset, _ in trace.clocks[1]:
        assert offset == pytest.approx(-1000e9, abs=bound(trace, 1))
