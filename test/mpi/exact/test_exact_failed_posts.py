"""An operation that is counted when it is posted, and fails later, has moved nothing."""

import pytest
from harness import FULL, LINK
from printed_traces import needs_tracing

PROGRAM = "test/mpi/exact/failed_posts.c"
GOOD = 300_000


@pytest.mark.parametrize(
    "config", [FULL, pytest.param(FULL + ",trace(output=trace)", marks=needs_tracing)]
)
def test_a_failed_post_is_taken_back(work, build, config):
    injector = build(PROGRAM, ("-DINJECTOR", "-shared", "-fPIC"))
    result = work.mpirun(2, build(PROGRAM, (*LINK, injector)), config=config, timeout=30)
    assert result.messages == []

    run = work.report()
    assert (run["p2p"]["messages_sent"], run["p2p"]["bytes_sent"]) == (7, 7 * GOOD)
    assert run["collective"] == {"calls": 4, "bytes_sent": 4 * GOOD, "bytes_received": 4 * GOOD}
    assert run["one_sided"] == {"calls": 4, "bytes_sent": 0, "bytes_received": 4 * GOOD}
    for function in ("MPI_Start", "MPI_Issend"):
        assert run["mpi"][function]["metrics"]["p2p.sent.max"]["max"] == GOOD


def test_a_truncated_broadcast_is_not_received(work, build):
    result = work.mpirun(2, build("test/mpi/exact/truncated_broadcast.c"), timeout=30)
    assert result.stdout == "0 1\n"
    assert work.report()["collective"] == {"calls": 1, "bytes_sent": 32, "bytes_received": 0}
