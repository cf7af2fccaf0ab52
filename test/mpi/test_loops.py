"""loop-report and spot's timeseries."""

import pytest
from readers import read_globals, read_timeseries

WORKLOADS = "test/mpi/workloads.c"


def timeseries(work, build, case, *options):
    """One job with a spot config for each of `options`; the loops that each wrote."""
    config = ",".join(f"spot(output={i}.cali,timeseries,{o})" for i, o in enumerate(options))
    result = work.mpirun(2, build(WORKLOADS), case, config=config)
    return result, *(read_timeseries(work / f"{i}.cali") for i in range(len(options)))


def blocks(rows):
    return [row[:2] for row in rows]


def test_rows_follow_the_iteration_interval_and_fit_maxrows(work, build):
    result, fives, few, unlimited, one = timeseries(
        work,
        build,
        "loops",
        "timeseries.iteration_interval=5",
        "timeseries.iteration_interval=1,timeseries.maxrows=4",
        "timeseries.iteration_interval=1,timeseries.maxrows=0",
        "timeseries.maxrows=1",
    )
    assert result.messages == []
    assert list(fives) == ["outer", "long", "uneven", "worker", "unended"]
    assert blocks(fives["outer"]) == [(1, 5), (6, 5), (11, 2)]
    assert blocks(fives["unended"]) == [(0, 5)]
    assert blocks(few["outer"]) == [(1, 4), (5, 4), (9, 4)]
    assert blocks(few["long"]) == [(0, 32768), (32768, 32768), (65536, 32768), (98304, 1696)]
    assert blocks(few["uneven"]) == [(0, 32), (32, 32), (64, 32), (96, 4)]
    assert blocks(unlimited["outer"]) == [(i, 1) for i in range(1, 13)]
    assert blocks(unlimited["long"]) == [(i, 32) for i in range(0, 100000, 32)]
    assert blocks(one["uneven"]) == [(0, 100)]
    for _, iterations, seconds, rate in fives["outer"]:
        assert seconds >= 0.005 * iterations  # The slower rank's.
        assert iterations / seconds <= rate <= (1 / 0.002 + 1 / 0.005) / 2
    assert read_globals(work / "0.cali")["spot.channels"] == "regionprofile,timeseries"


def test_ranks_of_different_speed_agree_on_rows_by_time(work, build):
    _, short, long = timeseries(
        work, build, "loops", "timeseries.time_interval=0.012", "timeseries.time_interval=1000"
    )
    rows = short["outer"]
    assert len(rows) >= 4
    assert all(seconds >= 0.012 for _, _, seconds, _ in rows[:-1])
    assert [first + count for first, count in blocks(rows)] == [r[0] for r in rows[1:]] + [13]
    assert blocks(long["outer"]) == [(1, 12)]


def test_targets_and_threads(work, build):
    _, inner, some, main = timeseries(
        work,
        build,
        "loops",
        "timeseries.iteration_interval=1,timeseries.target_loops=inner",
        'timeseries.target_loops="outer,inner,startswith(un)"',
        "main_thread_only",
    )
    assert {name: blocks(rows) for name, rows in inner.items()} == {
        "inner": [(0, 12), (1, 12), (2, 12)]
    }
    assert list(some) == ["outer", "uneven", "unended"]
    assert list(main) == ["outer", "long", "uneven", "unended"]


def test_recording_may_start_and_stop_inside_a_loop(work, build):
    _, loops = timeseries(work, build, "paused_loop", "profile.mpi,timeseries.iteration_interval=2")
    assert blocks(loops["steps"]) == [(4, 2), (6, 2)]
    assert blocks(loops["after"]) == [(0, 2)]


@pytest.mark.parametrize(
    ("case", "count", "words"), [("many_loops", 64, "first 64 loops"), ("io", 0, "no loop")]
)
def test_too_many_loops_or_none_are_named(work, build, case, count, words):
    result, loops = timeseries(work, build, case, "")
    (message,) = result.messages
    assert words in message
    assert len(loops) == count


def test_loop_report(work, build):
    result = work.mpirun(
        2,
        build(WORKLOADS),
        "loops",
        config="loop-report(iteration_interval=6),loop-report(output=a,summary=false),"
        "loop-report(output=b,timeseries=false),target_loops=outer",
    )
    lines = [line.split() for line in result.stdout.splitlines() if line.strip("- ")]
    assert [line[:2] for line in lines] == [
        ["Loop", "summary:"],
        ["Loop", "Iterations"],
        ["outer", "12"],
        ["Iteration", "summary"],
        ["Block", "Iterations"],
        ["1", "6"],
        ["7", "6"],
    ]
    seconds, slowest, fastest, average = map(float, lines[2][2:])
    assert seconds >= 0.06
    assert slowest <= 200 and slowest <= fastest <= 500 and 0 < average <= fastest
    for name, summary in (("a", False), ("b", True)):
        text = (work / name).read_text()
        assert ("Loop summary" in text, "Iteration summary" in text) == (summary, not summary)
