"""Collectives against closed forms, and the ideal network against `ranktap analyze`."""

import json
import random
import re

import pytest
from replays import (
    BANDWIDTH,
    LATENCY,
    close,
    collective,
    needs_replay,
    predict,
    refusal,
    replay,
    shift,
    trace,
    transfer,
)

pytestmark = needs_replay

KB, MB = 1000, 1_000_000
FAMILIES = """barrier bcast reduce allreduce gather gatherv scatter scatterv allgather allgatherv
    alltoall alltoallv reduce_scatter scan""".split()


def doubling(block):
    return sum(transfer(block * blocks) for blocks in (1, 2, 4, 8))


@pytest.mark.parametrize(
    ("name", "block", "choice", "expected"),
    [
        ("barrier", 0, "default", 4 * LATENCY),
        ("bcast", MB, "default", 4 * transfer(MB)),
        ("reduce", MB, "default", 4 * transfer(MB)),
        ("allreduce", KB, "default", 4 * transfer(KB)),
        ("allreduce", 16 * MB, "default", 2 * doubling(MB)),
        ("allreduce", 16 * MB, "allreduce=ring", 30 * transfer(MB)),
        ("allreduce", 400 * MB, "allreduce=recursive_doubling", 4 * transfer(400 * MB)),
        ("gather", MB, "default", doubling(MB)),
        ("gatherv", MB, "default", transfer(15 * MB)),
        ("scatterv", MB, "default", transfer(15 * MB)),
        ("reduce_scatter", KB, "default", doubling(KB)),
        ("alltoall", 200 * MB, "default", 15 * transfer(200 * MB)),
        ("scatter", MB, "tracer", doubling(MB)),
        ("alltoall", 512, "tracer", 4 * transfer(8 * 512)),
        ("alltoall", 513, "tracer", 15 * transfer(513)),
        ("allgather", 10240, "tracer", doubling(10240)),
        ("allgather", 10241, "tracer", 15 * transfer(10241)),
        ("allgatherv", 10240, "tracer", doubling(10240)),
        ("allgatherv", 10241, "tracer", 15 * transfer(10241)),
        ("alltoall", 513, "tracer,alltoall(bruck=1KiB,pairwise)", 4 * transfer(8 * 513)),
    ],
)
def test_sixteen_ranks(work, name, block, choice, expected):
    folder = trace(work, 16, collective(name, 16, block))
    assert predict(work, folder, f"--collectives={choice}") == close(expected)


@pytest.mark.parametrize(("name", "passes"), [("bcast", 1), ("reduce", 1), ("allreduce", 2)])
def test_binary_trees(work, name, passes):
    """Both children share their parent's link, on each of three levels."""
    folder = trace(work, 15, collective(name, 15, MB, root=5))
    assert predict(work, folder, "--collectives=tracer") == close(passes * 3 * transfer(2 * MB))


@pytest.mark.parametrize("name", ["scan", "exscan"])
def test_a_scan_takes_a_round_for_each_doubling(work, name):
    folder = trace(work, 16, collective(name, 16, 8))
    assert predict(work, folder, network="flat(latency=1ms)") == close(4e-3)


@pytest.mark.parametrize(("ranks", "rounds"), [(33, 1), (34, 2)])
def test_alltoallv_has_32_partners_at_a_time(work, ranks, rounds):
    folder = trace(work, ranks, collective("alltoallv", ranks, 8))
    seconds = predict(work, folder, "--collectives=tracer", network="flat(latency=1ms)")
    assert seconds == close(rounds * 1e-3)


def test_uneven_sizes(work):
    call = "MPI_Alltoallv 9 collective alltoallv"
    body = f"on 0; {call} bytes={3 * MB} in=0; on 1; {call} bytes=0 in={MB};"
    body += f"on 2; {call} bytes=0 in={2 * MB}; on 3; {call} bytes=0 in=0"
    assert predict(work, trace(work, 4, body)) == close(transfer(3 * MB))


@pytest.mark.parametrize("family", FAMILIES)
def test_every_algorithm_runs_at_any_size(work, family):
    sizes = (2, 3, 4, 7, 12)
    groups = ";".join(f"comm {i + 2} " + " ".join(map(str, range(n))) for i, n in enumerate(sizes))
    body = ";".join(
        collective(family, ranks, block, root=ranks - 1, comm=i + 2)
        for i, ranks in enumerate(sizes)
        for block in (0, 1, 5, 70001)
    )
    folder = trace(work, 12, body, definitions=groups)
    listed = refusal(work, folder, f"--collectives={family}=unknown", status=2)
    least = 0 if family == "barrier" else 5 * 70001 / BANDWIDTH / 4
    for algorithm in re.search(r"algorithms \((.*)\)", listed)[1].split(", "):
        result = replay(work, folder, f"--collectives={family}={algorithm}")
        assert result["jobs"][0]["collectives"] == 20
        assert max(least, 5 * LATENCY) < result["predicted"] < 0.02, algorithm


def test_sub_communicators_run_side_by_side(work):
    rows = [(6, 4, 2, 0), (1, 3, 5, 7)]
    groups = ";".join(f"comm {i + 2} " + " ".join(map(str, row)) for i, row in enumerate(rows))
    body = ";".join(collective("bcast", 4, MB, 1, i + 2, row) for i, row in enumerate(rows))
    folder = trace(work, 8, f"on 4; work 1000000; {body}", definitions=groups)
    assert predict(work, folder) == close(1e-3 + 2 * transfer(MB))


@pytest.mark.parametrize("compute", [1000, 30000])
def test_a_nonblocking_collective_overlaps_computation(work, compute):
    done = f"collected allreduce bytes={16 * KB} in={16 * KB} req=1"
    body = f"repeat 3; MPI_Iallreduce 9 icollective req=1; work {compute}; MPI_Wait 9 {done}; end"
    assert predict(work, trace(work, 16, body)) == close(3 * max(compute / 1e9, 4 * transfer(KB)))


def test_nonblocking_collectives_begun_in_different_orders(work):
    start = "MPI_Ibarrier 9 icollective req=%d"
    body = f"on 0; {start % 1}; {start % 2}; on 1; {start % 2}; {start % 1}; on all;"
    body += "MPI_Waitall 9 collected barrier comm=0 req=1 collected barrier comm=2 req=2"
    seconds = predict(work, trace(work, 2, body, definitions="comm 2 0 1"))
    assert seconds == pytest.approx(LATENCY, rel=0.01)


def random_program(seed, ranks):
    """Each step begins at a set time on all ranks, so that the trace is one that could happen."""
    chance, lines = random.Random(seed), []
    for step in range(40):
        lines += [f"on {rank}; work {chance.randrange(100000)}" for rank in range(ranks)]
        size, until = chance.choice([8, 70000]), f"@{(step + 1) * 10**6}"
        kind = chance.choice([*FAMILIES, "exscan", "shift", "shift", "half", "later", "file"])
        if kind == "shift":
            line = "on all;" + shift(size, chance.randrange(1, ranks))
        elif kind == "half":
            line = collective("allreduce", 3, size, comm=2, members=(4, 0, 2))
        elif kind == "later":
            line = "on all; MPI_Ibarrier 9 icollective req=1; on 1; work 50000; on all;"
            line += "MPI_Wait 100 collected barrier req=1"
        elif kind == "file":
            line = "on 1; MPI_File_write 70000; on 2; MPI_Put 70000; on 3; MPI_Test 9000 polls 500"
        else:
            line = collective(kind, ranks, size, root=chance.randrange(ranks))
        lines.append(line.replace(" 100 ", f" {until} "))
    return ";".join(lines)


@pytest.mark.parametrize("seed", range(8))
def test_the_ideal_network_agrees_with_analyze(work, seed):
    folder = trace(work, 7, random_program(seed, 7), definitions="comm 2 4 0 2")
    analysis = json.loads(work.ranktap("analyze", "--format=json", folder).stdout)
    result = replay(work, folder, network="ideal")
    assert result["predicted"] == pytest.approx(analysis["ideal"], rel=1e-5)
    assert result["predicted"] < result["measured"] / 5
