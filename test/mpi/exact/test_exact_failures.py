"""Receives that fail, or whose status MPI never fills, count nothing."""

import json

import pytest
from harness import FULL, MPI_VERSION, OPEN_MPI
from printed_traces import needs_tracing

pytestmark = pytest.mark.skipif(OPEN_MPI or MPI_VERSION < 4, reason="needs MPICH 4")
PROGRAM = "test/mpi/exact/failed_partitioned.c"


def test_a_failed_receive_moves_nothing(work, build):
    assert work.mpirun(2, build(PROGRAM)).messages == []
    p2p = work.report()["p2p"]
    assert (p2p["bytes_sent"], p2p["bytes_received"], p2p["messages_received"]) == (128, 0, 0)


@needs_tracing
def test_a_failed_receive_still_meets_its_send_in_a_trace(work, build):
    work.mpirun(2, build(PROGRAM), config=FULL + ",trace(output=trace)")
    analysis = json.loads(work.ranktap("analyze", "--format=json", "trace").stdout)
    assert (analysis["messages"], analysis["unmatched"]) == (8, 0)
    assert work.report()["p2p"]["bytes_received"] == 0


def test_a_freed_receive_counts_exactly_or_says_that_it_does_not(work, build):
    """Releases of MPICH differ in whether they tell what a partitioned receive got."""
    result = work.mpirun(2, build(PROGRAM), "free")
    p2p = work.report()["p2p"]
    received = (p2p["messages_received"], p2p["bytes_received"])
    assert received == ((0, 0) if result.messages else (8, 128))
