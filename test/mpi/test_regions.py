"""Regions that are mismatched, deep, numerous or oddly named."""

import pytest
from harness import FULL, regions


@pytest.fixture
def profile(work, build):
    """Runs a case; returns the run and its regions, less the MPI calls and "startup"."""

    def run_case(*arguments, warning=(), **options):
        result = work.mpirun(2, build("test/mpi/region_cases.c"), *arguments, **options)
        run = work.report()
        assert result.messages == [f"ranktap: {text}" for text in run["warnings"]]
        assert len(run["warnings"]) == bool(warning), run["warnings"]
        assert all(words in run["warnings"][0] for words in warning), run["warnings"]
        found = {path: node for path, node in regions(run).items() if path[-1][:4] != "MPI_"}
        assert found.pop(("startup",))["calls"] == 2
        return run, found

    return run_case


def calls(found):
    return {path: node["calls"] for path, node in found.items()}


@pytest.mark.parametrize("clock", [None, "monotonic"])
def test_different_trees(profile, clock):
    run, found = profile("different_trees", env={"RANKTAP_CLOCK": clock})
    assert calls(found) == {("a",): 1, ("a", "b"): 1, ("b",): 1, ("b", "a"): 1}
    for path, rank in ((("a", "b"), 0), (("b", "a"), 1)):
        time = found[path]["time"]
        assert time["max_rank"] == rank and 0.199 < time["max"] <= run["time"]["max"] < 120
        assert time["avg"] == pytest.approx(time["max"] / 2)


@pytest.mark.parametrize("options", ["", ",mpi.callsites", ",time.period=64"])
def test_calls_count_for_their_own_region_among_many(work, build, options):
    work.mpirun(2, build("test/mpi/region_cases.c"), "in_turn", 1000, config=FULL + options)
    found = regions(work.report())
    for number in range(1000):
        posted, sent, waited = (
            found[str(number), f"MPI_{name}"] for name in ("Irecv", "Send", "Wait")
        )
        assert posted["calls"] == sent["calls"] == waited["calls"] == 8
        assert sent["p2p"]["bytes_sent"] == waited["p2p"]["bytes_received"] == 8 * number


def test_crossed_ends(profile):
    run, found = profile("crossed_ends", warning=("rank 1", "'a'", "'b'"))
    assert calls(found) == {("a",): 2, ("a", "b"): 2, ("after",): 2}
    assert regions(run)["MPI_Send",]["calls"] == 2


def test_stray_end(profile):
    run, found = profile("stray_end", warning=("rank 0", "'never'"))
    assert calls(found) == {("after",): 2}
    assert run["p2p"]["bytes_received"] == 80


def test_left_open(profile):
    _, found = profile("left_open", warning=("rank 0", "'open'", "MPI_Finalize"))
    assert calls(found) == {("open",): 2}
    assert found["open",]["p2p"]["bytes_sent"] == 40


def test_deep(profile):
    _, found = profile("deep", 256)
    assert calls(found) == {("r",) * depth: 2 for depth in range(1, 257)}


def test_depth_10000(work, build):
    """As text: JSON, which spells out every path, would hold 50 million names."""
    assert work.mpirun(2, build("test/mpi/region_cases.c"), "deep").messages == []
    assert regions_in(work / "run.cali", "r") == 10000
    work.ranktap("report", "run.cali")


def regions_in(path, name):
    lines = path.read_text().splitlines()
    return sum(
        line.startswith("__rec=node") and f"data={name}" in line.split(",") for line in lines
    )


def test_many_names(profile):
    _, found = profile("many_names", config=FULL + ",flush.limit=0")
    assert calls(found) == {(f"n{i}",): 2 for i in range(100000)}


def test_names_past_the_limit_count_as_overflow(profile):
    _, found = profile(
        "many_names", 20000, config=FULL + ",journal.limit=1", warning=("journal.limit", "rank 0")
    )
    assert 0 < found["(overflow)",]["calls"] < 40000
    assert sum(calls(found).values()) == 40000


def test_odd_names(profile):
    _, found = profile("odd_names")
    names = ["a,b", "a=b", "a\\b", "tail\\", "a\nb", "größe-熱", "a/b", 'a"b', "a\tb", ""]
    assert calls(found) == {(name,): 2 for name in names}


def test_nested_comm(profile):
    run, found = profile("nested_comm")
    assert calls(found) == {("outer",): 2, ("outer", "inner"): 2}
    assert found["outer", "inner"]["p2p"]["bytes_sent"] == 40
    assert found["outer",]["p2p"]["bytes_sent"] == run["p2p"]["bytes_sent"] == 120


def test_plain_region(profile):
    _, found = profile("plain_region")
    assert calls(found) == {("plain",): 2}
    assert found["plain",]["p2p"]["bytes_received"] == 40
