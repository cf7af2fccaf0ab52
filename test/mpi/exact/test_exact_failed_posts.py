"""An operation that is counted when it is posted, and fails later, has moved nothing."""

import re

import pytest
from harness import FULL, LINK, regions
from printed_traces import Trace, needs_tracing

PROGRAM = "test/mpi/exact/failed_posts.c"
GOOD = 300_000


def run_with_failures(work, build, config, *case):
    injector = build(PROGRAM, ("-DINJECTOR", "-shared", "-fPIC"))
    program = build(PROGRAM, (*LINK, injector, "-pthread"))
    (message,) = work.mpirun(2, program, *case, config=config, timeout=30).messages
    assert "rank 0: an operation failed after it was counted" in message
    return work.report()


@pytest.mark.parametrize(
    "config", [FULL, pytest.param(FULL + ",trace(output=trace)", marks=needs_tracing)]
)
def test_a_failed_post_is_taken_back(work, build, config):
    run = run_with_failures(work, build, config)
    assert (run["p2p"]["messages_sent"], run["p2p"]["bytes_sent"]) == (7, 7 * GOOD)
    assert run["collective"] == {"calls": 4, "bytes_sent": 4 * GOOD, "bytes_received": 4 * GOOD}
    assert run["one_sided"] == {"calls": 4, "bytes_sent": 0, "bytes_received": 4 * GOOD}
    for function in ("MPI_Start", "MPI_Issend"):
        assert run["mpi"][function]["metrics"]["p2p.sent.max"]["max"] == GOOD


def test_a_failed_post_is_taken_out_of_its_comm_regions(work, build):
    run = run_with_failures(work, build, FULL.replace(")", ",mpi.message.size)"))
    step, post = (regions(run)[path]["metrics"] for path in [("step",), ("step", "post")])

    # The failures came while "step" was open, and after "post" had ended.
    assert (step["comm.sends"]["sum"], step["comm.bytes_sent"]["sum"]) == (7, 7 * GOOD)
    assert step["comm.bytes_sent.max"]["max"] == 3 * GOOD
    assert (post["comm.sends"]["sum"], post["comm.bytes_sent"]["sum"]) == (2, 2 * GOOD)
    assert regions(run)["step", "MPI_Issend"]["metrics"]["message.size.max"]["max"] == GOOD


@pytest.mark.parametrize("waiter", ["here", "elsewhere"])
def test_what_a_failure_leaves_unknown_is_absent(work, build, waiter):
    run = run_with_failures(work, build, FULL.replace(")", ",mpi.message.size)"), waiter)
    assert (run["p2p"]["messages_sent"], run["p2p"]["bytes_sent"]) == (5, 5 * GOOD + 4)

    post = regions(run)["post",]["metrics"]
    assert not {"comm.bytes_sent.max", "comm.sends.min", "comm.destinations.mean"} & set(post)
    assert post["comm.recvs.max"]["max"] == 0
    if waiter == "here":
        assert (post["comm.sends"]["sum"], post["comm.bytes_sent"]["sum"]) == (5, 5 * GOOD + 4)
    else:
        assert not {"comm.sends", "comm.bytes_sent"} & set(post)

    for call in (regions(run)["post", "MPI_Issend"], run["mpi"]["MPI_Issend"]):
        assert call["calls"] == 6
        assert not {"p2p.sent.max", "message.size.max"} & set(call.get("metrics", ()))


@needs_tracing
def test_a_trace_marks_the_completions_that_failed(work, build):
    run = run_with_failures(work, build, FULL + ",trace(output=trace)")
    trace = Trace(work / "trace")
    failed = [event.kind for event in trace.events if event.attributes.get("ranktap.failed")]

    assert sorted(failed) == ["MPI_ISEND_COMPLETE"] * 2 + ["NON_BLOCKING_COLLECTIVE_COMPLETE"] * 2
    for direction in ("bytes_sent", "bytes_received"):
        assert trace.collectives()[direction] == run["collective"][direction]

    work.ranktap("export", "--to=ctf", "-o", "ctf", "trace")
    events = work.run(["babeltrace2", "ctf"]).stdout.splitlines()
    sizes = [re.search(r"bytes = (\d+)", event)[1] for event in events if " send: " in event]
    assert sum(map(int, sizes)) == 7 * GOOD


def test_a_truncated_broadcast_is_not_received(work, build):
    result = work.mpirun(2, build("test/mpi/exact/truncated_broadcast.c"), timeout=30)
    assert result.stdout == "0 1\n"
    assert work.report()["collective"] == {"calls": 1, "bytes_sent": 32, "bytes_received": 0}
