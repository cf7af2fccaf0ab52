"""Replays of real jobs' traces, and `ranktap calibrate`."""

import json
import os
import re

import pytest
from harness import MPI_VERSION, OPEN_MPI, RANKTAP, SOURCE, regions
from replays import needs_replay, ping_pong, predict, refusal, replay, trace


@needs_replay
def test_a_real_trace_replays_whole(work, build):
    work.mpirun(3, build("test/replay/mixed.c"), config="trace(output=t)")
    analysis = json.loads(work.ranktap("analyze", "--format=json", "t").stdout)
    ideal = replay(work, "t", network="ideal")
    assert ideal["measured"] == pytest.approx(analysis["measured"])
    assert ideal["predicted"] == pytest.approx(analysis["ideal"], rel=1e-4)
    (job,) = replay(work, "t", "--speedup=1e6", network="flat(latency=0,bandwidth=1kB/s)")["jobs"]
    assert job["messages"] == analysis["messages"] == 12
    assert {each["function"] for each in job["not_replayed"]} <= {"MPI_Intercomm_create"}
    assert regions(job)["messages",]["predicted"] == pytest.approx(80, rel=0.01)
    # Two of the three ranks reduce 80 kB.
    wait = regions(job)["collectives", "MPI_Wait"]
    assert wait["predicted"] == pytest.approx(80 * 2 / 3, rel=0.01)


@needs_replay
@pytest.mark.skipif(MPI_VERSION < 4, reason="needs MPI 4")
def test_persistent_collectives_may_start_in_any_order(work, build):
    work.mpirun(3, build("test/tracing/start_order.c"), config="trace(output=t)")
    analysis = json.loads(work.ranktap("analyze", "--format=json", "t").stdout)
    assert (analysis["collectives"], analysis["checks"]["broken_collectives"]) == (8, 0)
    assert analysis["clock"]["collective_violations"] == 0
    ideal = replay(work, "t", network="ideal")
    assert ideal["predicted"] == pytest.approx(analysis["ideal"], rel=1e-4)
    assert replay(work, "t")["jobs"][0]["collectives"] == 8


@needs_replay
@pytest.mark.alone
def test_a_calibrated_model_replays_what_was_measured(work):
    result = work.mpirun(2, RANKTAP, "calibrate", "--time=0.2s", "-o", "here.net", config=None)
    number, unit = re.search(r"an empty message takes ([\d.]+) (.?s)", result.stdout).groups()
    seconds = float(number) * {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1}[unit]
    model = (work / "here.net").read_text()
    assert model.startswith(f"# {result.stdout}flat(")
    # A busy machine gives timings that no straight lines fit, so this is only a bound.
    assert predict(work, trace(work, 2, ping_pong(0)), network="here.net") > 0.4 * 20 * seconds
    bandwidth, prefix = re.search(r"bandwidth=([\d.]+)(.?)B/s", model).groups()
    rate = float(bandwidth) * 1000 ** " kMGT".index(prefix or " ")
    large = trace(work, 2, ping_pong(8 << 20), "large")
    assert predict(work, large, network="here.net") == pytest.approx(
        20 * (8 << 20) / rate, rel=0.01
    )


@pytest.mark.skipif(OPEN_MPI, reason="only MPICH can pretend to have two nodes")
@pytest.mark.alone
def test_calibration_prefers_another_node(work):
    env = {"MPIR_CVAR_NUM_CLIQUES": 2, "UCX_TLS": "sm,self"}
    model = work.mpirun(3, RANKTAP, "calibrate", "--time=10ms", config=None, env=env).stdout
    assert "on two nodes" in model
    assert "node_latency=" in model


@pytest.mark.skipif(OPEN_MPI, reason="Open MPI may yield the core while it waits")
@pytest.mark.alone
def test_calibration_on_one_core_says_so(work):
    on_one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    result = work.mpirun(2, *on_one_core, RANKTAP, "calibrate", "--time=10ms", config=None)
    assert "probably shared a core" in result.stderr


@pytest.mark.alone
def test_calibration_prints_its_help_once(work):
    alone = work.ranktap("calibrate", "--help").stdout
    assert alone.count("Usage:") == 1
    assert work.mpirun(3, RANKTAP, "calibrate", "--help", config=None).stdout == alone


@pytest.mark.alone
def test_calibration_refuses_early(work):
    assert "needs two ranks" in work.ranktap("calibrate", status=2).stderr
    assert "a time with its unit" in work.ranktap("calibrate", "--time=3", status=2).stderr
    (work / "file").touch()
    result = work.mpirun(2, RANKTAP, "calibrate", "-o", "file/model", config=None, status=None)
    assert result.status != 0
    assert len(result.messages) == 1
    assert "cannot write file/model" in result.messages[0]


@needs_replay
def test_the_manuals_have_every_option_and_setting(work):
    for command in ("replay", "calibrate"):
        options = set(re.findall(r"--[a-z-]+", work.ranktap(command, "--help").stdout))
        page = (SOURCE / f"share/man/ranktap-{command}.1").read_text().replace("\\-", "-")
        assert all(option in page for option in options)
    manual = (SOURCE / "share/doc/replay.md").read_text()
    for kind in ("fattree", "dragonfly", "torus"):
        listed = refusal(work, "t", f"--network={kind}(unknown=1)", status=2)
        for name in re.search(r"network \((.*)\)", listed)[1].split(", "):
            assert f"`{name}`" in manual
