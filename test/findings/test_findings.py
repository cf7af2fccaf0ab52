"""Findings of real jobs with one fault planted. test/unit/report checks exact sizes and limits."""

import os
import re

import pytest
from harness import FULL, LINK, MPIEXEC, PREFIX

FAULTS = "test/findings/faults.c"
# Under fast_forward.c, each millisecond that faults.c sleeps counts as a second.
SKIPPING = {"RANKTAP_CLOCK": "monotonic"}
# Queueing for a CPU would excuse the waiting on a busy machine.
NO_PLACEMENT = "spot(output=run.cali,profile.mpi,comm.stats,placement=false)"
MPI_ONLY = "spot(output=run.cali,profile.mpi)"


@pytest.fixture
def skipping(build):
    library = build("test/findings/fast_forward.c", ("-shared", "-fPIC"))
    return build(FAULTS, (*LINK, "-Wl,--no-as-needed", library))


@pytest.fixture
def profile(work, build, skipping):
    def run_fault(fault, ranks=2, config=FULL, real_time=False):
        program, env = (build(FAULTS), None) if real_time else (skipping, SKIPPING)
        work.mpirun(ranks, program, fault, config=config, env=env)
        return work.report()

    return run_fault


@pytest.mark.parametrize("program", ["healthy", "coupled", "complementary"])
def test_a_healthy_program_gets_none(work, profile, program):
    assert profile(program)["findings"] == []
    assert "No findings" in work.ranktap("report", "run.cali").stdout


@pytest.mark.parametrize(
    ("fault", "config", "kind", "path", "ranks", "seconds"),
    [
        ("imbalance", FULL, "load_imbalance", ["solve", "compute"], [1], 400),
        ("imbalance", MPI_ONLY, "load_imbalance", ["solve", "compute"], [1], 400),
        ("unannotated", FULL, "load_imbalance", [], [1], 400),
        ("slow_rank", FULL, "slow_rank", [], [1], 450),
        ("serial", FULL, "serial_section", ["mesh"], [0], 400),
        ("shifting_load", FULL, "moving_imbalance", [], [], 500),
        ("pipeline", FULL, "message_waits", ["MPI_Recv"], [], 500),
    ],
)
def test_a_fault_of_known_size_is_the_only_finding(
    profile, fault, config, kind, path, ranks, seconds
):
    (finding,) = profile(fault, config=config)["findings"]
    assert (finding["kind"], finding["path"], finding["ranks"]) == (kind, path, ranks)
    assert finding["seconds"] == pytest.approx(seconds, rel=0.02)
    assert all(name in finding["text"] for name in [*path, finding["advice"]])


@pytest.mark.parametrize(
    ("kind", "ranks", "path", "evidence"),
    [
        ("small_messages", 1, ["halo", "MPI_Sendrecv"], "500,000 messages, 100% of all"),
        ("polling", 1, ["MPI_Iprobe"], "such calls"),
        ("file_io", 2, ["save", "MPI_File_write_at"], "65.5 kB a call"),
        ("overhead", 1, ["tiny"], "5,000,000 times"),
    ],
)
@pytest.mark.alone
def test_a_fault_whose_time_depends_on_the_machine(profile, kind, ranks, path, evidence):
    findings = profile(kind, ranks, NO_PLACEMENT, real_time=True)["findings"]
    (finding,) = (finding for finding in findings if finding["kind"] == kind)
    assert finding["path"] == path and evidence in finding["evidence"]


@pytest.mark.alone
def test_a_hot_spot(profile):
    findings = profile("hot_spot", 4, NO_PLACEMENT)["findings"]
    (finding,) = (finding for finding in findings if finding["kind"] == "hot_spot")
    assert finding["path"] == []
    assert "Rank 0 exchanges 60 messages (503 MB) with 3 other ranks" in finding["evidence"]


def test_a_slow_node(work, skipping):
    quick, slow = (["env", f"PRETENDED_HOST={h}", skipping, "slow_node"] for h in ("quick", "slow"))
    work.run([MPIEXEC, "-n", 4, *quick, ":", "-n", 2, *slow], NO_PLACEMENT, SKIPPING)
    (finding,) = work.report()["findings"]
    assert (finding["kind"], finding["ranks"]) == ("slow_node", [4, 5])
    assert finding["seconds"] == pytest.approx(600, rel=0.02)


@pytest.mark.alone
def test_ranks_bound_to_one_cpu(work, build):
    if not (PREFIX / "lib/ranktap/placement.so").exists() or not os.path.exists(
        "/proc/self/schedstat"
    ):
        pytest.skip("needs the placement plug-in and the kernel's scheduler statistics")
    cpu = min(os.sched_getaffinity(0))
    work.mpirun(2, "taskset", "-c", cpu, build(FAULTS), "busy")
    finding = work.report()["findings"][0]
    assert (finding["kind"], finding["ranks"]) == ("placement", [0, 1])
    assert finding["share"] == pytest.approx(0.5, abs=0.1)


def test_waiting_is_told_from_transfer(work, profile):
    run = profile("imbalance")
    assert run["estimate"]["waiting"] == pytest.approx(400, rel=0.02)
    assert run["mpi"]["MPI_Barrier"]["estimate"]["transfer"] < 0.01
    assert "estimated" in work.ranktap("report", "run.cali").stdout
    assert profile("polling", 1, real_time=True)["estimate"]["waiting"] == 0


@pytest.mark.parametrize("fault", ["polling", "overhead"])
def test_the_cost_of_polls_is_told_from_that_of_regions(work, profile, fault):
    profile(fault, 1, real_time=True)
    assert ("mostly in polls" in work.ranktap("report", "run.cali").stdout) == (fault == "polling")


@pytest.mark.parametrize("ranks", [2, 4])
def test_calls_among_few_ranks_do_not_set_the_time_of_a_transfer_among_all(profile, ranks):
    config = "spot(output=run.cali,comm.stats,comm.groups)"
    run = profile("slow_reductions", ranks, config=config, real_time=True)
    assert run["mpi"]["MPI_Allreduce"]["estimate"]["transfer"] > 0.09


def test_a_call_that_completes_transfers_is_timed_by_their_size(work, profile):
    run = profile("posted_transfers", real_time=True)
    assert run["mpi"]["MPI_Win_fence"]["estimate"]["transfer"] > 0

    # A receive has 1 MiB, MPI_Waitall 2 and every other fence 8.
    classes = re.findall(r"metric wait\.calls\.(\d+) ", (work / "run.cali").read_text())
    assert set(classes) == {"0", "21", "22", "24"}


def test_without_mpi_times_the_report_asks_for_them(profile):
    run = profile("unannotated", config="spot(output=run.cali)")
    assert run["findings"] == [] and "estimate" not in run
    assert "profile.mpi" in run["findings_note"]


def test_a_filter_does_not_turn_waiting_into_work(profile):
    config = "spot(output=run.cali,profile.mpi,mpi.exclude=MPI_Barrier)"
    findings = profile("imbalance", config=config)["findings"]
    assert [(f["path"], f["ranks"]) for f in findings] == [(["solve", "compute"], [1])]


def test_calipers_files_name_regions_but_no_ranks(work, shared_data):
    run = work.report(shared_data / "caliper-ring/spot-mpi.cali")
    (finding,) = run["findings"]
    assert (finding["path"][-1], finding["ranks"]) == ("kernel", [])
    assert "Caliper" in run["findings_note"]
    assert work.report(shared_data / "public/rajaperf-seq.cali")["findings"] == []
