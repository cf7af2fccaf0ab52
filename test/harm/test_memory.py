"""Address space and memory follow use."""

import subprocess

import pytest
from harness import FULL, PREFIX, SANITIZE, SOURCE, mpi_calls, regions

measures_memory = pytest.mark.skipif(bool(SANITIZE), reason="sanitizers take memory of their own")
MIB = 1024  # The program prints KiB.
TRACE = "trace(output=trace)"
JSON = "runtime-profile(output=run.json,output.format=json,profile.mpi)"
TEXT = "runtime-report(output=run.txt,profile.mpi)"


@pytest.fixture
def trees(build):
    return build("test/harm/large_trees.c")


def skip_without_plugin(config):
    for plugin in ("trace", "json"):
        if plugin in config and not (PREFIX / f"lib/ranktap/{plugin}.so").exists():
            pytest.skip(f"the {plugin} plug-in was not built")


def figures(result):
    """Each rank's journal size, and its peak or its address space."""
    return [tuple(map(int, line.split())) for line in result.stdout.splitlines()]


@measures_memory
@pytest.mark.parametrize("config", [FULL, FULL + ",journal=false", TRACE])
def test_little_address_space_is_reserved_at_the_start(work, trees, config):
    skip_without_plugin(config)
    ((_, alone),) = figures(work.mpirun(1, trees, "space", 0, config=None))
    result = work.mpirun(1, trees, "space", 0, config=config + ",journal.limit=1024")
    ((_, profiled),) = figures(result)
    assert result.messages == [] and profiled - alone < 64 * MIB


@measures_memory
@pytest.mark.parametrize(
    ("ranks", "shape", "count", "config"),
    [
        (1, "same", 100000, FULL),
        (3, "same", 40000, FULL),
        (4, "own", 40000, FULL),
        (3, "workers", 100000, FULL),
        (1, "sizes", 10000, FULL),
        (1, "threads", 40000, FULL),
        (1, "deep", 40000, FULL),
        (1, "deep", 10000, JSON),
        (2, "same", 100000, JSON),
        (1, "same", 100000, TEXT),
    ],
)
def test_the_peak_is_twice_the_journal_and_32_mib(work, trees, ranks, shape, count, config):
    skip_without_plugin(config)
    alone = min(peak for _, peak in figures(work.mpirun(ranks, trees, shape, 1, config=None)))
    result = work.mpirun(ranks, trees, shape, count, config=config)
    assert len(figures(result)) == ranks
    for journal, peak in figures(result):
        assert peak - alone <= 2 * journal + 32 * MIB
    assert any("flush.limit=0" in line for line in result.messages)


@pytest.mark.parametrize("ranks", [1, 2])
def test_folding_keeps_the_totals_and_the_heaviest(work, trees, ranks):
    result = work.mpirun(ranks, trees, "same", 5000, config=FULL + ",flush.limit=4")
    run = work.report()
    (message,) = result.messages
    assert "summed as (others); add flush.limit=0" in message

    inside = {path[1:]: node for path, node in regions(run).items() if path[0] == "main"}
    assert 100 < len(inside) < 5000 and ("last but long",) in inside
    steps = [node for path, node in inside.items() if len(path) == 1]
    assert sum(node["calls"] for node in steps) == ranks * (5000 + 1)
    assert inside["(others)", "MPI_Sendrecv"]["calls"] == inside["(others)",]["calls"]
    assert mpi_calls(run)["MPI_Sendrecv"] == run["p2p"]["bytes_received"] == ranks * 5000


@pytest.mark.parametrize(
    ("ranks", "shape", "count", "nodes", "config"),
    [
        (2, "same", 10000, 20000, FULL),
        (2, "own", 5000, 20000, FULL),
        (1, "threads", 10000, 10000, FULL),
        (1, "same", 30000, 60000, FULL + ",flush.limit=0"),
    ],
)
def test_what_fits_or_is_asked_for_stays_whole(work, trees, ranks, shape, count, nodes, config):
    assert work.mpirun(ranks, trees, shape, count, config=config).messages == []
    steps = [path for path in regions(work.report()) if any("step" in name for name in path)]
    assert len(steps) == nodes


@measures_memory
def test_a_journal_that_could_not_grow_in_place_reserves_its_limit(work, trees):
    source = SOURCE / "test/harm/crowded_space.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", work / "crowded.so"], check=True)
    crowded = ["env", "LD_PRELOAD=./crowded.so", trees]
    ((_, space),) = figures(work.mpirun(1, *crowded, "space", 0))
    assert space > 256 * MIB
    assert work.mpirun(1, *crowded, "same", 3000, config=FULL + ",overwrite").messages == []
    assert mpi_calls(work.report())["MPI_Sendrecv"] == 3000
