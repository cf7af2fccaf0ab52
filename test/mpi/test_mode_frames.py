"""The frames and rows that a mode adds around a library's calls."""

import pytest
from harness import INCLUDE, LINK, MPICC, SOURCE, regions
from plugins import build_plugin
from printed_traces import Trace, needs_tracing
from readers import read_columns

ROUNDS = 5
WRITE = ("steps", "write")
NESTED_WRITE = ("steps", "solve", "callback", "write")
FRAMES = [WRITE, ("steps", "named"), ("steps", "solve"), NESTED_WRITE, ("steps", "pause")]


@pytest.fixture
def launch(work):
    env = build_plugin(work, SOURCE / "test/mpi/library_mode.c", "library.so")
    source = SOURCE / "test/mpi/library_user.c"
    work.run([MPICC, "-pthread", *INCLUDE, source, work / "library.so", "-o", "user", *LINK])

    def launch_with(config, arguments=(ROUNDS,), warnings=0):
        result = work.mpirun(2, "./user", *arguments, config=config, env=env, timeout=30)
        assert len(result.messages) == warnings

    return launch_with


@pytest.mark.parametrize("watcher", ["", ",region.stats"])
def test_frames_and_rows_are_exact(work, launch, watcher):
    launch(f"spot(output=run.cali,library,profile.mpi{watcher})")
    found = regions(work.report())
    for path in (*FRAMES, (*WRITE, "MPI_Barrier"), ("steps", "on_worker")):
        assert found[path]["calls"] == 2 * ROUNDS, path
    assert not [path for path in found if "inner" in path]

    columns = read_columns(work / "run.cali")
    for path in (WRITE, NESTED_WRITE, ("steps", "named")):
        assert columns[path]["Written"] == 2 * ROUNDS * 11
    assert ("Nsec/visit (max)" in columns["steps", "solve"]) == bool(watcher)


def test_a_channel_without_the_mode_has_only_its_phases(work, launch):
    launch("spot(output=with.cali,library),spot(output=run.cali,level=phase)")
    assert set(regions(work.report())) == {("steps",), ("steps", "solve")}


@needs_tracing
def test_a_trace_has_every_frame(work, launch):
    launch("trace(output=trace,library)")
    assert regions(work.report("trace/profile.cali"))[NESTED_WRITE]["calls"] == 2 * ROUNDS
    entered = [event.path[-1] for event in Trace(work / "trace").of("ENTER")]
    assert [entered.count(name) for name in ("write", "named", "on_worker")] == [20, 10, 10]


def test_calls_and_values_stay_exact_past_the_journals_budget(work, launch):
    launch("spot(output=run.cali,library,journal.limit=1)", (5000, "overflow"), warnings=2)
    run = work.report()
    calls = {path: region["calls"] for path, region in regions(run).items() if path[-1] == "write"}
    assert sum(calls.values()) == 2 * 5000 and calls["(overflow)", "write"] > 0
    written = {
        row["name"]: row["library.written_sum"] for row in run["tables"]["library.files"]["rows"]
    }
    assert sum(written.values()) == 2 * 5000 and written["(overflow)"] > 0
