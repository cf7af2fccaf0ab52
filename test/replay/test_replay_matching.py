"""Every legal order of messages replays, and matches as it did in the trace."""

import json
import random

import pytest
from harness import regions
from replays import close, needs_replay, predict, replay, trace, transfer
from scripted_traces import write_trace

pytestmark = needs_replay


def random_messages(seed, ranks):
    """All under one tag, in any mode, around the eager limit, and completed in any order."""
    chance, lines = random.Random(seed), []
    for step in range(1, 13):
        waits = []
        for request in range(chance.randrange(1, 8)):
            sender, receiver = chance.randrange(ranks), chance.randrange(ranks)
            size = f"bytes={chance.choice([0, 8, 65520, 65536, 65537, 300000])}"
            send = chance.choice(["MPI_Isend", "MPI_Issend", "MPI_Ibsend"])
            out, back = f"req={2 * request}", f"req={2 * request + 1}"
            for rank, post, completion in [
                (sender, f"{send} 5 isend {receiver} {size} {out}", f"sent {out}"),
                (receiver, f"MPI_Irecv 5 irecv {back}", f"received {sender} {size} {back}"),
            ]:
                lines.append(f"on {rank}; work {chance.choice([0, 10, 30000])}; {post}")
                waits.append(f"on {rank}; MPI_Wait @{step * 10**6} {completion}")
        lines += chance.sample(waits, len(waits))
    return f"loop l; {';'.join(lines)}; on all; leave"


@pytest.mark.parametrize("seed", range(6))
def test_sizes_and_modes_mixed_under_one_tag(work, seed):
    ranks = 2 + seed % 3
    trace(work, ranks, random_messages(seed, ranks))
    ideal = json.loads(work.ranktap("analyze", "--format=json", "t").stdout)["ideal"]
    assert predict(work, "t", network="ideal") == pytest.approx(ideal, rel=1e-5)
    assert predict(work, "t", "--ranks-per-node=2", "--repeat=l=2", network="torus") > ideal


def test_a_persistent_send_that_was_buffered(work):
    body = "MPI_Start 9 isend +1 bytes=1000000 req=1; MPI_Wait 9 sent req=1; work 9;"
    body += "MPI_Recv 9 recv -1 bytes=1000000"
    assert predict(work, trace(work, 2, body)) == close(transfer(1000000))


def test_requests_whose_post_the_trace_lacks(work):
    body = "on 0; MPI_Send 9 send 1 bytes=1000000; MPI_Barrier 9 collective barrier;"
    body += "on 1; MPI_Wait 9 received 0 bytes=1000000 req=1; MPI_Wait 9 collected barrier req=2"
    result = replay(work, trace(work, 2, body))
    assert result["predicted"] == close(transfer(1000000) + transfer(0))
    assert result["notes"][0].startswith("2 requests completed without")


def stream(count, size, sender_work, receiver_work):
    return (
        f"on 0; repeat {count}; work {sender_work}; MPI_Send 9 send 1 bytes={size}; end;"
        f"on 1; repeat {count}; work {receiver_work}; MPI_Recv 9 recv 0 bytes={size}; end"
    )


def test_a_long_backlog_pays_the_same_overheads(work):
    network = "flat(latency=2us,bandwidth=1GB/s,overhead=1us,copy=1ns)"
    (job,) = replay(work, trace(work, 2, stream(2000, 500, 0, 10000)), network=network)["jobs"]
    assert job["predicted"] == close(2000 * 11.5e-6)
    assert regions(job)["MPI_Send",]["predicted"] == close(2000 * 1.5e-6 / 2)


def test_a_long_backlog_keeps_a_link_full(work):
    assert predict(work, trace(work, 2, stream(2000, 8000, 50, 0))) == close(2000 * 8016 / 1e9)


def test_a_long_backlog_overlaps_its_latencies(work):
    name = trace(work, 2, stream(2000, 8, 100, 0))
    assert predict(work, name, network="flat(latency=1ms)") == close(1e-3 + 2000 * 100e-9)


def test_receives_posted_far_ahead_in_a_repeated_loop(work):
    body = "loop l; on 0; work 1000; repeat 700; work 1000; MPI_Send 9 send 1; end;"
    body += "MPI_Recv 9 recv 1; on 1; repeat 700; MPI_Irecv 9 irecv req=1; end;"
    body += "repeat 700; MPI_Wait 9 received 0 req=1; end; MPI_Send 9 send 0; on all; leave"
    expected = 3 * (701e-6 + 2 * transfer(8))
    assert predict(work, trace(work, 2, body), "--repeat=l=3") == pytest.approx(expected, rel=1e-4)


def test_a_sender_many_passes_ahead(work):
    body = f"loop l; {stream(2, 8, 0, 10000)}; on all; leave"
    assert predict(work, trace(work, 2, body), "--repeat=l=1000") == close(2000 * 10e-6)


def test_skewed_clocks_are_noted(work):
    body = "MPI_Barrier 9 collective barrier"
    write_trace(work / "t", f"ranks 2; on 1; skew 5000; on all; MPI_Init 0; {body}; MPI_Finalize 0")
    assert ["skewed" in note for note in replay(work, "t")["notes"]] == [True]
