"""Address space and memory follow use."""

import json
import subprocess

import pytest
from harness import FULL, PREFIX, SANITIZE, SOURCE, mpi_calls, regions

measures_memory = pytest.mark.skipif(bool(SANITIZE), reason="sanitizers take memory of their own")
MIB = 1024  # The program prints KiB.
TRACE = "trace(output=trace)"
TRACE_APART = "trace(output=trace,aggregate_across_ranks=false)"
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


def run_within_bound(work, trees, ranks, shape, count, config):
    """Checks that each rank's peak is at most twice its journal and 32 MiB."""
    skip_without_plugin(config)
    ((_, alone),) = figures(work.mpirun(1, trees, "regions", 1, config=None))
    result = work.mpirun(ranks, trees, shape, count, config=config)
    assert len(figures(result)) == ranks
    for journal, peak in figures(result):
        assert SANITIZE or peak - alone <= 2 * journal + 32 * MIB
    return result


@measures_memory
@pytest.mark.parametrize(
    ("ranks", "shape", "count", "config"),
    [
        (1, "same", 50000, FULL),
        (4, "own", 20000, FULL),
        (2, "workers", 30000, FULL),
        (1, "sizes", 10000, FULL),
        (1, "threads", 20000, FULL),
        (1, "deep", 40000, FULL),
        (4, "own", 20000, JSON),
        (1, "same", 40000, TEXT),
        (2, "own", 20000, TEXT),
        (1, "regions", 490000, TRACE),
        (4, "regions", 90000, TRACE),
        (2, "regions", 180000, TRACE_APART),
    ],
)
def test_a_profile_is_folded_to_the_bound(work, trees, ranks, shape, count, config):
    result = run_within_bound(work, trees, ranks, shape, count, config)
    assert any("flush.limit=0" in line for line in result.messages)


@pytest.mark.parametrize("ranks", [1, 2])
def test_folding_keeps_the_totals_and_the_heaviest(work, trees, ranks):
    result = work.mpirun(ranks, trees, "same", 5000, config=FULL + ",flush.limit=2")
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
    ("ranks", "shape", "count", "nodes"),
    [
        (1, "same", 25000, 50000),
        (2, "own", 15000, 60000),
        (1, "threads", 10000, 10000),
    ],
)
def test_what_fits_the_bound_stays_whole(work, trees, ranks, shape, count, nodes):
    assert run_within_bound(work, trees, ranks, shape, count, FULL).messages == []
    assert (work / "run.cali").read_text().count("__rec=ctx") > nodes


def test_json_is_written_whole_within_the_bound(work, trees):
    assert run_within_bound(work, trees, 1, "same", 30000, JSON).messages == []
    records = json.loads((work / "run.json").read_text())
    assert sum("step" in record.get("path", "") for record in records) == 60000


def test_no_limit_keeps_all(work, trees):
    assert work.mpirun(2, trees, "same", 20000, config=FULL + ",flush.limit=0").messages == []
    assert (work / "run.cali").read_text().count("data=step") == 20000


@measures_memory
def test_a_journal_that_could_not_grow_in_place_reserves_its_limit(work, trees):
    source = SOURCE / "test/harm/crowded_space.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", work / "crowded.so"], check=True)
    crowded = ["env", "LD_PRELOAD=./crowded.so", trees]
    ((_, space),) = figures(work.mpirun(1, *crowded, "space", 0))
    assert space > 256 * MIB
    assert work.mpirun(1, *crowded, "same", 3000, config=FULL + ",overwrite").messages == []
    assert mpi_calls(work.report())["MPI_Sendrecv"] == 3000
