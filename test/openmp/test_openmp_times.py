"""What is measured of threads that sleep for known times, and what the report makes of it."""

import json
import re

import pytest
from harness import RANKTAP, cost_in_pairs
from teams import FLAGS, TWO_THREADS, diagnose, findings, line, region, with_retries

pytestmark = pytest.mark.alone


@pytest.fixture
def program(build, compiler):
    return build("test/openmp/regions.c", FLAGS, compiler)


def about(seconds):
    return pytest.approx(seconds, abs=0.012)


def check_regions(run):
    uneven, opposite = region(run, "uneven"), region(run, "opposite")
    assert (uneven["function"], uneven["calls"], uneven["threads"]) == ("uneven", 2, 2)
    assert (uneven["time"], uneven["imbalance"]) == (about(0.1), about(0.04))
    assert uneven["overhead"] == about(0)

    # Its two loops are uneven in opposite ways, which must not cancel.
    assert (opposite["time"], opposite["imbalance"]) == (about(0.1), about(0.04))

    for name in ("tasks", "last_barrier", "taskloop"):
        tasks = region(run, name)
        assert (tasks["time"], tasks["imbalance"] + tasks["overhead"]) == (about(0.05), about(0))


def check_whole_run(run):
    assert run["openmp"]["serial_time"] == about(0.14)
    shares, seconds = run["efficiency"], run["time"]["max"]
    assert shares["mpi"] > 0.99
    assert shares["parallel"] == pytest.approx(0.68 / 0.98, abs=0.04)
    assert shares["openmp_serialization"] == pytest.approx(0.68 / 0.82, abs=0.04)
    assert shares["openmp_balance"] == pytest.approx(0.82 / 0.98, abs=0.04)

    parts = {part["part"]: part["seconds"] for part in run["account"]}
    unqueued = 1 - parts.get("queueing", 0) / seconds
    assert sum(parts.values()) == pytest.approx(seconds)
    assert parts["openmp_serial"] / unqueued == about(0.14)
    assert parts["openmp_imbalance"] / unqueued == about(0.08)

    (bins,) = run["timeline"]["groups"]
    assert sum(bins["parts"]["openmp_serial"]) == pytest.approx(0.14, abs=0.025)
    assert sum(bins["parts"]["openmp_serial"][:4]) == about(0)


def check_findings(run):
    (serial,) = findings(run, "openmp_serial")
    assert "serial_part" in serial["evidence"] and serial["seconds"] == about(0.07)

    uneven = {f["code"]["function"]: f for f in findings(run, "openmp_imbalance")}
    assert uneven.keys() == {"uneven", "opposite"}
    assert uneven["uneven"]["code"]["location"].endswith(line("region: uneven"))
    assert "schedule(dynamic)" in uneven["uneven"]["advice"]
    assert f"at the barrier of {line('barrier: opposite')}" in uneven["opposite"]["evidence"]


def test_known_times(work, program):
    def check():
        diagnose(work, program, "timed")
        run = work.report()
        check_regions(run)
        check_whole_run(run)
        check_findings(run)

    with_retries(check)
    text = work.ranktap("report", "--all", "run.cali").words
    assert re.search(r"parallel [67]\d\.\d% of all threads' time MPI 100\.0% = .* OpenMP", text)

    for command in ("diff", "scaling"):
        compared = work.ranktap(command, "--format=json", "run.cali", "run.cali").stdout
        assert json.dumps(f"uneven ({line('region: uneven')})") in compared
        assert "openmp_serial" in compared


def test_workers_hang_under_the_starter_and_idle_threads_are_idle(work, program):
    def check():
        diagnose(work, program, "stacks", env={"OMP_WAIT_POLICY": "active"})
        folded = work.ranktap("report", "--format=folded", "run.cali").stdout
        stacks = {path: int(us) / 1e6 for path, us in re.findall(r"(.*) (\d+)", folded)}

        def seconds(pattern):
            return sum(time for path, time in stacks.items() if re.fullmatch(pattern, path))

        # The runtime's entry may stay at the end of a stack, but never above the program's code.
        assert not re.search(r"libg?omp|(GOMP_|kmp)\w*;.*(left|spin)|worker|\.omp_", folded)
        assert seconds(r"main;stacks;left;(left \[OpenMP\];)*spin.*") > 0.05
        assert seconds(r"main;stacks;left;\(idle\)") > 0.05
        assert seconds(r"(?!main;).*spin.*") == 0

        # The parallel region calls spin too, so its other caller is what has to change.
        (serial,) = findings(work.report(), "openmp_serial")
        assert serial["code"]["function"] == "serial_part"

    with_retries(check)


def test_serial_output_is_one_finding_and_hides_no_other_serial_code(work, build):
    def check():
        diagnose(work, build("test/openmp/regions.c", FLAGS), "output")
        run = work.report()
        assert [one["code"]["function"] for one in findings(run, "file_io")] == ["write_bytes"]
        (serial,) = findings(run, "openmp_serial")
        assert serial["code"]["function"] == "serial_part"

    with_retries(check)


def test_waiting_for_a_thread_in_mpi_is_no_imbalance_of_the_loop(work, program):
    def check():
        diagnose(work, program, "mpi", ranks=2)
        run = work.report()
        assert run["openmp"]["regions"][0]["imbalance"] == about(0.05)
        assert run["openmp"]["imbalance"] == about(0)
        assert findings(run, "openmp_imbalance") == []

    with_retries(check)


def test_a_job_that_dies_in_a_region(work, program):
    def check():
        diagnose(work, program, "dies", status=None)
        run = work.report()
        assert not run["complete"]
        assert (region(run, "uneven")["calls"], region(run, "dies")["calls"]) == (1, 1)
        assert region(run, "uneven")["imbalance"] == about(0.02)
        assert region(run, "dies")["time"] > 0.099
        assert run["openmp"]["serial_time"] == about(0)

    with_retries(check)


def test_waits_for_locks_are_no_work(work, program):
    def check():
        diagnose(work, program, "locks")
        run = work.report()
        for name, held in (("critical", 0.08), ("lock", 0.04), ("ordered", 0.04)):
            row = region(run, name)
            assert (row["time"], row["locks"]) == (
                pytest.approx(2 * held, abs=0.025),
                about(held / 2),
            )
            assert row["overhead"] >= row["locks"]

        assert region(run, "merges")["locks"] == pytest.approx(0.02, abs=0.008)
        assert run["efficiency"]["parallel"] == pytest.approx(0.52, abs=0.06)
        named = [finding["code"]["location"] for finding in findings(run, "openmp_locks")]
        assert any(location.endswith(line("lock: critical")) for location in named)

    with_retries(check)


def test_dividing_the_work_is_overhead(work, build, compiler):
    program = build("test/openmp/too_fine.c", FLAGS, compiler)

    def check():
        diagnose(work, program, 22)
        run = work.report()
        rows = {name: region(run, name, "too_fine.c") for name in ("chunks", "tasks", "plain")}
        assert [row["calls"] for row in rows.values()] == [7, 8, 7]

        for name in ("chunks", "tasks"):
            row = rows[name]
            assert 0.15 * row["time"] < row["overhead"] <= row["time"] - row["imbalance"] + 1e-6

        assert not findings(run, "openmp_imbalance")
        longest = max(("chunks", "tasks"), key=lambda name: rows[name]["time"])
        (finding,) = findings(run, f"openmp_{longest}")
        assert finding["code"]["location"] == rows[longest]["location"]
        for tasks in findings(run, "openmp_tasks"):
            assert "runs 2,400,000 tasks" in tasks["evidence"]

    with_retries(check)


def test_without_lines_each_region_still_gets_its_own_samples(work, build):
    program = build("test/openmp/too_fine.c", (*FLAGS, "-g0"))

    def check():
        diagnose(work, program, 23)
        run = work.report()
        longest = [row for row in run["openmp"]["regions"] if row["time"] > 0.01]
        (finding,) = findings(run, "openmp_chunks")
        assert [
            row["calls"] for row in longest if row["location"] == finding["code"]["location"]
        ] == [7]

    with_retries(check)


@pytest.mark.parametrize("case", ["tiny_regions", "tiny_phases"])
def test_the_stated_cost_follows_regions_and_barriers(work, program, case):
    command = [RANKTAP, "run", "-c", "spot(output=run.cali,profile.openmp)", program, case]
    spinning = {**TWO_THREADS, "OMP_WAIT_POLICY": "active"}
    work.mpirun(1, *command, config=None, env=spinning, timeout=60)

    assert 1.4 < cost_in_pairs(work.report()) / 200000 < 3
