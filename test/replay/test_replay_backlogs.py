"""A rank that runs far ahead costs a replay no more for each message, and changes no time."""

import json
import sys

import pytest
from harness import SANITIZE
from replays import FLAT, collective, needs_replay, predict, trace, transfer

pytestmark = needs_replay

LARGE, WORK = 100000, 10e-6
SLOW = "work 10000"


def sends_ahead(call, size):
    return lambda count: (
        f"on 0; repeat {count}; work 100; {call} 9 isend 1 bytes={size} req=1; end;"
        f"repeat {count}; MPI_Wait 9 sent req=1; end;"
        f"on 1; repeat {count}; {SLOW}; MPI_Recv 9 recv 0 bytes={size}; end"
    )


def buffered_sends_ahead(count):
    return (
        f"on 0; repeat {count}; MPI_Bsend 9 send 1 bytes={LARGE}; end;"
        f"on 1; repeat {count}; {SLOW}; MPI_Recv 9 recv 0 bytes={LARGE}; end"
    )


def receives_ahead(count):
    return (
        f"on 1; repeat {count}; MPI_Irecv 9 irecv req=1; end;"
        f"repeat {count}; MPI_Wait 9 received 0 bytes={LARGE} req=1; end;"
        f"on 0; repeat {count}; {SLOW}; MPI_Send 9 send 1 bytes={LARGE}; end"
    )


def collectives_ahead(call, slow_rank):
    return lambda count: (
        f"repeat {count}; on {slow_rank}; {SLOW}; on {1 - slow_rank}; work 100; on all; {call}; end"
    )


IBCAST = "MPI_Ibcast 9 icollective req=1; MPI_Wait 9 collected bcast root=0 bytes=8 in=8 req=1"

# Each with the time of one step. An eager message has arrived by the time that it is asked for.
BACKLOGS = {
    "isend": (sends_ahead("MPI_Isend", LARGE), WORK + transfer(LARGE)),
    "issend": (sends_ahead("MPI_Issend", 8), WORK + transfer(8)),
    "eager": (sends_ahead("MPI_Isend", 0), WORK),
    "bsend": (buffered_sends_ahead, WORK + transfer(LARGE)),
    "irecv": (receives_ahead, WORK + transfer(LARGE)),
    "bcast": (collectives_ahead(collective("bcast", 2, 8), 1), WORK),
    "gatherv": (collectives_ahead(collective("gatherv", 2, 8), 0), WORK),
    "ibcast": (collectives_ahead(IBCAST, 1), WORK),
}


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer must be loaded first")
@pytest.mark.parametrize("kind", BACKLOGS)
def test_work_grows_in_proportion(work, build, kind):
    script, step_seconds = BACKLOGS[kind]
    counter = build("test/replay/count_work.c", ("-shared", "-fPIC"), "cc")
    env = {"LD_PRELOAD": counter, "WORK_COUNT": "count"}

    def work_for(count):
        (work / "count").write_bytes(bytes(8))
        name = trace(work, 2, script(count), f"t{count}")
        result = work.ranktap("replay", "--format=json", f"--network={FLAT}", name, env=env)
        assert json.loads(result.stdout)["predicted"] == pytest.approx(count * step_seconds)
        return int.from_bytes((work / "count").read_bytes(), sys.byteorder)

    assert 0 < work_for(4000) < 2.2 * work_for(2000)


def test_a_long_backlog_of_large_sends_pays_the_same_costs(work):
    network = "flat(latency=2us,bandwidth=1GB/s,overhead=1us,copy=1ns,rendezvous_delay=3us)"
    name = trace(work, 2, receives_ahead(1000))
    step_seconds = WORK + 1e-6 + 3e-6 + transfer(LARGE)
    assert predict(work, name, network=network) == pytest.approx(1000 * step_seconds)


def test_a_root_many_passes_ahead(work):
    body = f"loop l; {collectives_ahead(collective('bcast', 2, 8), 1)(2)}; on all; leave"
    assert predict(work, trace(work, 2, body), "--repeat=l=500") == pytest.approx(1000 * WORK)
