"""Scripted traces, and their replay. Scripts count in nanoseconds, and results in seconds."""

import json

import pytest
from harness import PREFIX
from scripted_traces import write_trace

needs_replay = pytest.mark.skipif(
    not (PREFIX / "lib/ranktap/ranktap-replay").exists(), reason="ranktap replay was not built"
)

LATENCY, BANDWIDTH = 2e-6, 1e9
FLAT = "flat(latency=2us,bandwidth=1GB/s)"


def transfer(size):
    return LATENCY + size / BANDWIDTH


def close(seconds):
    return pytest.approx(seconds, rel=0.005)


def trace(work, ranks, body, name="t", definitions=""):
    script = f"ranks {ranks}; {definitions}; MPI_Init 0; {body}; on all 0; MPI_Finalize 0"
    write_trace(work / name, script)
    return name


def replay(work, *arguments, network=FLAT):
    result = work.ranktap("replay", "--format=json", f"--network={network}", *arguments)
    assert result.stderr == ""
    return json.loads(result.stdout)


def predict(work, *arguments, network=FLAT):
    return replay(work, *arguments, network=network)["predicted"]


def refusal(work, *arguments, status):
    result = work.ranktap("replay", *arguments, status=status)
    assert result.stdout == ""
    (message,) = result.stderr.splitlines()
    return message


def ping_pong(size, repeats=10, first=0, second=1):
    send, receive = f"MPI_Send 100 send %d bytes={size}", f"MPI_Recv 100 recv %d bytes={size}"
    return (
        f"on {first}; repeat {repeats}; {send % second}; {receive % second}; end;"
        f"on {second}; repeat {repeats}; {receive % first}; {send % first}; end"
    )


def shift(size, distance=1):
    return f"MPI_Sendrecv 100 send +{distance} bytes={size} recv -{distance} bytes={size}"


def collective(name, ranks, block, root=0, comm=0, members=None):
    """One call, with bytes as the tracer counts them."""
    members, whole = members or range(ranks), ranks * block
    lines = []
    for place, rank in enumerate(members):
        at_root = whole if place == root else 0
        sent, received = {
            "barrier": (0, 0),
            **dict.fromkeys(["bcast", "scatter", "scatterv"], (at_root, block)),
            **dict.fromkeys(["reduce", "gather", "gatherv"], (block, at_root)),
            **dict.fromkeys(["scan", "exscan"], (block, block)),
            "reduce_scatter": (whole, block),
        }.get(name, (whole, whole))
        rooted = name in ("bcast", "scatter", "scatterv", "reduce", "gather", "gatherv")
        lines.append(
            f"on {rank}; MPI_{name.capitalize()} 100 collective {name} bytes={sent} in={received}"
            f" comm={comm}" + (f" root={root}" if rooted else "")
        )
    return ";".join(lines) + "; on all"
