"""Ranks with more regions of their own than the merge has room for."""

from harness import mpi_calls, regions

RANKS, EACH = 6, 4000


def test_the_lightest_are_summed_and_totals_stay_exact(work, build):
    result = work.mpirun(RANKS, build("test/mpi/own_names.c"), EACH)
    run = work.report()
    assert result.messages == [f"ranktap: {text}" for text in run["warnings"]]
    assert "summed as (others)" in run["warnings"][0]
    inside = {path: node for path, node in regions(run).items() if path[0] == "main" and path[1:]}
    assert EACH < len(inside) < 2 * RANKS * EACH
    assert not any(path[2:] == ("(others)",) for path in inside)  # A lone call keeps its name.
    assert sum(node["calls"] for node in inside.values()) == 2 * RANKS * EACH
    assert inside["main", "(others)"]["time"].keys() == {"avg"}
    assert mpi_calls(run)["MPI_Sendrecv"] == RANKS * EACH
    assert regions(run)["main",]["p2p"]["bytes_sent"] == 8 * RANKS * EACH
    assert run["p2p"]["bytes_received"] == 8 * RANKS * EACH
