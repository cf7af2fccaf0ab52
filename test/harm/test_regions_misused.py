"""Regions in signal handlers, and ends that match nothing."""

import json
from collections import Counter

import pytest
from harness import regions

HANDLERS = "test/harm/handlers.c"
PLAIN = "spot(output=run.cali)"
WITH_MODES = "spot(output=run.cali,comm.stats,mem.highwatermark),trace(output=trace,trace.buffer=1)"
SKIPPED = "some regions in signal handlers are missing"


def calls_of(run, name):
    return sum(row["calls"] for path, row in regions(run).items() if path[-1] == name)


@pytest.mark.parametrize("config", [PLAIN, WITH_MODES], ids=["plain", "modes"])
def test_a_timers_handler_marks_regions_at_any_moment(work, build, config):
    handled = int(work.run([build(HANDLERS), "timer"], config, timeout=60).stdout)
    run = work.report()
    steps = {path: row["calls"] for path, row in regions(run).items() if "step" in path[-1]}
    assert steps == {("main", f"step {i}"): 1 for i in range(4000)}

    recorded = calls_of(run, "handler")
    assert 0 < recorded <= handled
    assert [SKIPPED in text for text in run["warnings"]] in ([True], [])
    assert recorded == handled or run["warnings"]
    assert all(row["time"]["max"] <= run["time"]["max"] for row in run["regions"])


def test_modes_hear_only_of_the_visits_from_outside_handlers(work, build):
    assert work.run([build(HANDLERS), "raise"], WITH_MODES).messages == []
    assert calls_of(work.report(), "inner") == 6
    events = work.run(["otf2-print", "trace/traces.otf2"]).stdout.splitlines()
    assert [line.split()[0] for line in events if '"handler"' in line] == ["ENTER", "LEAVE"]
    json.loads(work.ranktap("analyze", "--format=json", "trace").stdout)


def test_a_thread_that_has_never_recorded_skips_them_and_says_so(work, build):
    (message,) = work.run([build(HANDLERS), "thread"], PLAIN).messages
    assert SKIPPED in message and list(regions(work.report())) == [("main",)]


@pytest.mark.parametrize("seed", range(4))
def test_ends_find_their_region_among_many_open_ones(work, build, seed):
    lines = work.run([build("test/harm/mistyped.c"), seed], PLAIN).stdout.splitlines()
    expected = Counter(tuple(line.split()) for line in lines)
    assert max(map(len, expected)) > 50
    assert {path: row["calls"] for path, row in regions(work.report()).items()} == expected
