"""The account of a run, its timeline, and the findings that come from them."""

import os
import shutil

import pytest
from harness import LIBRARY, MPIEXEC, timing_may_disturb

PHASES = "test/timeline/phases.c"
CONFIG = "spot(output=run.cali,diagnose)"


def run_phases(work, build, pattern, **options):
    work.mpirun(2, build(PHASES), pattern, config=CONFIG, timeout=60, **options)
    return work.report()


def own_findings(run):
    """Other processes on the machine may add contention to any run."""
    return [finding for finding in run["findings"] if finding["kind"] != "cpu_contention"]


def test_the_bins_and_the_account_add_up_to_the_totals(work, build, browse):
    run = run_phases(work, build, "steady")
    parts = {part["part"]: part["share"] for part in run["account"]}
    assert list(parts) == ["computing", "mpi_waiting", "mpi_transfer", "queueing", "asleep"]
    assert parts["asleep"] > parts["computing"]  # No sample names this sleep, but it takes no CPU.
    assert sum(parts.values()) == pytest.approx(1)

    timeline = run["timeline"]
    for rank, group in zip(run["per_rank"], timeline["groups"], strict=True):
        assert 32 <= len(group["outside_mpi"]) <= 64
        assert group["seconds"] == pytest.approx(rank["time"], rel=0.01)
        assert sum(group["outside_mpi"]) == pytest.approx(rank["time"] - rank["mpi_time"], rel=0.03)

    text = work.ranktap("report", "run.cali").stdout
    assert text.index("  computing") < text.index("Peak memory") < text.index("Call site")
    assert "timeline." not in work.ranktap("report", "--all", "run.cali").stdout

    seen = browse(
        ["report", "run.cali"],
        'return [texts("#timeline text"), texts("#account .legend span"), texts("#stacks h2")]',
    )
    assert {"rank 0", "rank 1"} <= set(seen[0]) and len(seen[1]) == len(parts)
    assert seen[2] == ["Where the time goes"] or not run["sampling"]["top_down"]


@timing_may_disturb
def test_a_killed_job_keeps_its_timeline_and_peak_memory(work, build):
    run = run_phases(work, build, "killed", status=None)
    assert not run["complete"]
    assert run["peak_memory"]["max_rank"] == 1
    assert run["peak_memory"]["max"] - run["peak_memory"]["min"] == pytest.approx(105e6, rel=0.2)

    first, second = (sum(group["outside_mpi"]) for group in run["timeline"]["groups"])
    assert 0.2 < first < second and second > 0.6


@pytest.mark.alone
@pytest.mark.parametrize(
    ("pattern", "title", "seconds"),
    [
        ("startup", "Start-up imbalance", 0.2),
        ("growing", "Growing load imbalance", 0.24),
        ("moving", "Moving load imbalance", 0.4),
        ("steady", "Load imbalance", 0.3),
    ],
)
@timing_may_disturb
def test_uneven_work_is_placed_in_time(work, build, pattern, title, seconds):
    first = own_findings(run_phases(work, build, pattern))[0]
    assert (first["title"], first["code"]["function"]) == (title, "work")
    assert first["seconds"] == pytest.approx(seconds, rel=0.3)


@pytest.mark.alone
@timing_may_disturb
def test_an_even_run_has_no_start_up_and_nothing_moves(work, build):
    run = run_phases(work, build, "even")
    assert "startup_seconds" not in run["timeline"]
    assert not {"moving_imbalance", "load_imbalance"} & {f["kind"] for f in run["findings"]}
    assert run["cpu_use"] < 0.5


@pytest.mark.alone
@timing_may_disturb
def test_another_process_on_the_core_is_a_finding(work, build):
    on_one_cpu = ["taskset", "-c", min(os.sched_getaffinity(0))]
    work.start([*on_one_cpu, "sh", "-c", "while :; do :; done"])
    work.run([*on_one_cpu, MPIEXEC, "-n", 1, build(PHASES), "busy"], CONFIG, timeout=60)

    run = work.report()
    (queueing,) = (part["share"] for part in run["account"] if part["part"] == "queueing")
    assert queueing > 0.4 and run["cpu_use"] == pytest.approx(1 - queueing, abs=0.2)
    assert run["findings"][0]["kind"] == "cpu_contention"
    assert run["findings"][0]["share"] == pytest.approx(queueing, abs=0.1)


def test_a_missing_plugin_is_said_in_the_report_alone(work, build):
    shutil.copy(LIBRARY, work.folder)
    job = work.mpirun(
        1, "env", f"LD_PRELOAD={work / LIBRARY.name}", build("test/mpi/few_calls.c", ()),
        config=CONFIG, timeout=60,
    )  # fmt: skip
    assert not any("placement" in message for message in job.messages)
    assert "placement" in [part["name"] for part in work.report()["left_out"]]
