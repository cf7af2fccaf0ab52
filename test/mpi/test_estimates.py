"""overhead and time.period: estimated times, exact counts, and ranktap's own cost."""

import csv
import json
import shutil

import pytest
from harness import SANITIZE, mpi_calls, regions, timing_may_disturb

SKEWED = "test/mpi/skewed.c"
CASES = "test/mpi/budget_cases.c"
CALL = ("calls", "MPI_Reduce_local")
BOTH = ["overhead=0.7%", "time.period=64"]

pytestmark = pytest.mark.alone


@pytest.fixture
def skewed(work, build):
    """Runs a pattern. Gives the report, and the program's own count of calls and seconds."""

    def run(pattern, seconds, options, more=""):
        config = f"spot(output=run.cali,overwrite,{options}){more}"
        result = work.mpirun(1, build(SKEWED), pattern, str(seconds), config=config)
        assert result.messages == []
        calls, truth = result.stdout.split()
        return work.report(), int(calls), float(truth)

    return run


def estimated(run):
    return {path[-1] for path, row in regions(run).items() if row.get("time_is_estimate")}


@pytest.mark.skipif(bool(SANITIZE), reason="the wrappers themselves take long")
@pytest.mark.parametrize("pattern", ["rhythm", "tail"])
@pytest.mark.parametrize("option", BOTH)
def test_only_the_hot_call_is_estimated_and_its_bound_holds(skewed, pattern, option):
    # Where waking is dear, a budget affords only steps of 20 ms. A useful bound needs many of them.
    seconds = 3 if option.startswith("overhead") else 1

    for attempt in range(1, 5):  # The bound holds 19 times in 20.
        run, calls, truth = skewed(pattern, seconds * attempt, f"profile.mpi,{option}")
        row = regions(run)[CALL]
        assert row["calls"] == calls
        assert estimated(run) <= {CALL[-1]}
        if abs(row["time"]["avg"] - truth) < row.get("time_error", 0) < truth:
            return
    pytest.fail(f"{row} is far from {truth}")


@pytest.mark.parametrize("options", ["profile.mpi,time.period=64", "diagnose,overhead=0.5%"])
@timing_may_disturb
def test_one_long_call_among_short_ones_counts_once(work, skewed, options):
    run, _, truth = skewed("late", 0.3, options)
    assert run["mpi"][CALL[-1]]["time_is_estimate"] is True
    assert 0.15 < regions(run)[CALL]["time"]["avg"] < truth + 0.25

    around = regions(run)[CALL[:-1]]
    assert around["self_time_is_estimate"] and "time_is_estimate" not in around


@pytest.mark.parametrize("options", ["comm.stats", "comm.stats,mpi.callsites", "diagnose"])
def test_counts_and_bytes_stay_exact(work, skewed, options):
    run, calls, _ = skewed("halo", 1, f"{options},overhead=1%")
    assert estimated(run) == {"hot", "MPI_Irecv", "MPI_Send", "MPI_Wait"}
    assert [mpi_calls(run)[f"MPI_{name}"] for name in ("Irecv", "Send", "Wait")] == [calls] * 3
    assert regions(run)["hot",]["calls"] == calls
    assert run["p2p"]["bytes_sent"] == run["p2p"]["bytes_received"] == calls * 32
    assert [(pair["messages"], pair["bytes"]) for pair in run["matrix"]] == [(calls, calls * 32)]

    # Most calls take no time by the coarse clock, which must not turn all transfer into waiting.
    assert run["mpi"]["MPI_Send"]["estimate"]["transfer"] > 0

    text = work.ranktap("report", "run.cali").stdout
    assert "times marked ~ are within" in text
    assert [line for line in text.splitlines() if line.lstrip().startswith("hot ") and "~" in line]


@timing_may_disturb
def test_time_period_leaves_regions_timed(work, skewed):
    run, _, _ = skewed("halo", 0.2, "profile.mpi,time.period=2")
    assert "hot" not in estimated(run) and "MPI_Irecv" in estimated(run)


@pytest.mark.parametrize(
    "options, more",
    [
        ("profile.mpi", ""),
        ("profile.mpi,overhead=1%", ",spot(output=exact.cali,profile.mpi)"),
        ("profile.mpi,overhead=1%,region.stats", ""),
    ],
)
def test_every_call_is_timed_if_anything_needs_that(skewed, options, more):
    run, _, _ = skewed("halo", 0.1, options, more)
    assert estimated(run) == set()


def test_a_wide_budget_estimates_nothing(skewed):
    run, _, _ = skewed("rhythm", 0.2, "profile.mpi,overhead=50%")
    assert estimated(run) == set()


@timing_may_disturb
def test_a_killed_job_shows_the_estimated_call_that_it_was_in(work, build):
    config = "spot(output=run.cali,profile.mpi,overhead=0.5%)"
    work.mpirun(1, build(SKEWED), "die", "0.3", config=config, status=None)
    run = work.report()
    assert run["complete"] is False
    assert regions(run)[CALL]["calls"] % 1024 == 1
    assert estimated(run) == {CALL[-1]}
    assert [tuple(position["path"]) for position in run["positions"]] == [CALL]


@timing_may_disturb
def test_a_killed_serial_program_keeps_its_estimated_time(work, build):
    config = "spot(output=run.cali,overhead=0.5%)"
    work.run([build(CASES), "die"], config=config, status=None)
    hot = regions(work.report())["hot",]
    assert hot["time_is_estimate"] and hot["time"]["avg"] > 0.15


@timing_may_disturb
def test_a_config_that_has_ended_has_no_say(work, build):
    work.run([build(CASES), "managers"])
    assert estimated(work.report()) == {"hot"}


@timing_may_disturb
def test_the_stated_cost_leaves_out_a_pause(work, build):
    work.mpirun(
        1, build(CASES), "pause", config="spot(output=run.cali,profile.mpi,time.period=2,sampling)"
    )
    assert 0 < work.report()["ranktap_cost"]["avg"] < 0.005


@timing_may_disturb
def test_every_output_marks_estimates(work, build, skewed):
    skewed("halo", 0.2, "profile.mpi,overhead=1%")
    shutil.copy(work / "run.cali", work / "again.cali")

    rows = csv.DictReader(work.ranktap("report", "--format=csv", "run.cali").stdout.splitlines())
    assert "hot" in {row["name"] for row in rows if row["time_error"]}
    assert "more than the 1% asked for" in work.ranktap("report", "run.cali").stdout
    assert "~" in work.ranktap("report", "run.cali", "again.cali").stdout
    assert "are estimates" in work.ranktap("scaling", "run.cali", "again.cali").stdout

    diff = json.loads(work.ranktap("diff", "--format=json", "run.cali", "again.cali").stdout)
    assert all(row["self_time"]["noise"] > 0 for row in diff["regions"] if row["path"] == ["hot"])
    assert "are estimates" in work.ranktap("diff", "run.cali", "again.cali").stdout

    config = "runtime-report(overhead=1%,output=stdout)"
    assert " s: hot\n" in work.mpirun(1, build(SKEWED), "halo", "0.2", config=config).stdout


def test_the_stated_cost_follows_the_visits(work, skewed):
    run, calls, _ = skewed("halo", 0.2, "profile.mpi")
    pairs_ns = 4 * calls * int(run["metadata"]["ranktap.clock_pair_ns"])
    assert 0.8 * pairs_ns < run["ranktap_cost"]["avg"] * 1e9 < 1.2 * pairs_ns + 1e7
    assert "ranktap's cost" in work.ranktap("report", "run.cali").stdout


@pytest.mark.parametrize("value", ["1", "0.01", "0%", "200%", "nan%", "1%%"])
def test_a_budget_must_be_a_percentage(work, value):
    result = work.ranktap("check", f"spot(overhead={value})", status=2)
    assert "such as 1%" in result.stderr
