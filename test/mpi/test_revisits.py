"""A place that is visited again counts as it did the first time."""

import pytest
from harness import regions, timing_may_disturb

REVISITS = "test/mpi/revisits.c"
CALL = "MPI_Sendrecv_replace"


def test_kinds_of_one_name_are_kept_apart(work, build):
    config = "spot(output=run.cali,comm.stats,timeseries),spot(output=phases.cali,level=phase)"
    assert work.mpirun(1, build(REVISITS), "kinds", config=config).messages == []
    run = work.report()
    shared = regions(run)["x",]
    assert shared["calls"] == regions(run)["x", CALL]["calls"] == 70
    assert shared["p2p"]["bytes_sent"] == 320
    in_comm_regions = [shared["metrics"][f"comm.{name}"]["sum"] for name in ("sends", "bytes_sent")]
    assert in_comm_regions == [20, 80]
    assert [(loop["name"], loop["iterations"]) for loop in run["loops"]] == [("x", 25)]
    phases = regions(work.report("phases.cali"))
    assert {path: node["calls"] for path, node in phases.items()} == {("x",): 70}


@pytest.mark.parametrize(
    "more", ["", ",mpi.message.size", ",diagnose", "),spot(output=other.cali,comm.stats"]
)
def test_each_visit_to_a_comm_region_counts(work, build, more):
    work.mpirun(1, build(REVISITS), "varied", config=f"spot(output=run.cali,comm.stats{more})")
    found = regions(work.report())
    rounds = range(1, 6)
    inner = {("outer", str(region)): [region] for region in range(300)}

    for path, members in {("outer",): range(300), ("0",): [0], **inner}.items():
        messages = [sum((region + turn) % 4 for region in members) for turn in rounds]
        moved = [count * turn for count, turn in zip(messages, rounds, strict=True)]
        expected = {"collectives.max": 2 * len(members)}
        for names, visits in (("sends recvs", messages), ("bytes_sent bytes_received", moved)):
            for name in names.split():
                expected |= {name: sum(visits), f"{name}.min": min(visits)}
                expected[f"{name}.max"] = max(visits)
        for name in ("destinations", "sources"):
            expected[f"{name}.mean"] = pytest.approx(sum(map(bool, messages)) / len(rounds))

        metrics = found[path]["metrics"]
        assert {name: metrics[f"comm.{name}"]["sum"] for name in expected} == expected, path


@pytest.mark.parametrize(
    "options", ["profile.mpi", "comm.stats", "comm.stats,mpi.callsites", "comm.stats,time.period=8"]
)
def test_a_worker_follows_the_main_thread(work, build, options):
    work.mpirun(1, build(REVISITS), "worker", config=f"spot(output=run.cali,{options})")
    found = regions(work.report())
    for stay, stays_bytes in (("odd", 1 + 3 + 5), ("even", 2 + 4 + 6)):
        assert found[stay, "x"]["calls"] == 9
        for calls in (found[stay, CALL], found[stay, "x", CALL]):
            assert calls["calls"] == 9
            assert options == "profile.mpi" or calls["p2p"]["bytes_sent"] == 3 * stays_bytes


@pytest.mark.parametrize("options", ["profile.mpi", "comm.stats"])
@timing_may_disturb
def test_a_long_call_of_a_worker_outside_its_regions_counts_once(work, build, options):
    config = f"spot(output=run.cali,{options},time.period=1000000)"
    work.mpirun(1, build(REVISITS), "late", config=config)

    # Its 50 ms may be an estimate, since 10,000 short calls came before.
    call = work.report()["mpi"]["MPI_Reduce_local"]
    assert 0.049 - call.get("time_error", 0) < call["time"]["max"] < 1
