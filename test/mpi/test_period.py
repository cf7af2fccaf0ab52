"""time.period: estimated times, exact counts."""

import pytest
from harness import mpi_calls, regions

SKEWED = "test/mpi/skewed.c"
TIMED = "spot(output=run.cali,profile.mpi,time.period=64)"
COUNTED = "spot(output=run.cali,comm.stats,time.period=64)"
CALL = ("calls", "MPI_Reduce_local")


@pytest.mark.parametrize("config", [TIMED, COUNTED])
@pytest.mark.alone
def test_the_estimate_does_not_lock_onto_a_rhythm(work, build, config):
    result = work.mpirun(1, build(SKEWED), "rhythm", config=config)
    found = regions(work.report())
    assert ["MPI times are estimates" in line for line in result.messages] == [True]
    assert found[CALL]["calls"] == 640000
    estimate, region = found[CALL]["time"]["avg"], found[CALL[:1]]["time"]["avg"]
    assert 0.5 * float(result.stdout) < estimate <= region


@pytest.mark.parametrize("options", ["profile.mpi", "mpi.callsites", "mpi.callsites,comm.stats"])
@pytest.mark.alone
def test_calls_are_spared_beside_other_options(work, build, options):
    config = f"spot(output=run.cali,{options},time.period=1000000)"
    work.mpirun(1, build(SKEWED), "late", config=config)
    rounds = [row for path, row in regions(work.report()).items() if path[-1] == CALL[-1]]
    assert [row["calls"] for row in rounds] == [10002] * 20
    # A round that was kept off the core has a high average, and is timed throughout.
    assert min(row["time"]["avg"] for row in rounds) < 0.005


@pytest.mark.parametrize("config", [COUNTED, COUNTED + ",mpi.callsites"])
def test_counts_and_bytes_stay_exact(work, build, config):
    work.mpirun(1, build(SKEWED), "halo", config=config)
    run = work.report()
    assert [mpi_calls(run)[f"MPI_{name}"] for name in ("Irecv", "Send", "Wait")] == [30000] * 3
    assert run["p2p"]["bytes_sent"] == run["p2p"]["bytes_received"] == 30000 * 32
    assert [(pair["messages"], pair["bytes"]) for pair in run["matrix"]] == [(30000, 30000 * 32)]


def test_estimates_are_marked_only_where_they_were_asked_for(work, build):
    work.mpirun(1, build(SKEWED), "halo", config=TIMED + ",spot(output=exact.cali,profile.mpi)")
    run, exact = work.report(), work.report("exact.cali")
    assert run["mpi"]["MPI_Send"]["time_is_estimate"] is True
    assert regions(run)["MPI_Send",]["time_is_estimate"] is True
    assert "time_is_estimate" not in run["mpi"]["MPI_Init"]
    assert "MPI times are estimates" in work.ranktap("report", "run.cali").stdout
    assert "time_is_estimate" not in exact["mpi"]["MPI_Send"]
    assert exact["warnings"] == []


def test_a_killed_job_shows_the_untimed_call_that_it_was_in(work, build):
    config = TIMED.replace("64", "100000")
    work.mpirun(1, build(SKEWED), "die", config=config, status=None)
    run = work.report()
    assert run["complete"] is False
    assert regions(run)[CALL]["calls"] == 20001
    assert [tuple(position["path"]) for position in run["positions"]] == [CALL]
