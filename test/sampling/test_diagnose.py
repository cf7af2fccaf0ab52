"""The sampling that `diagnose` switches on."""

import hatchet
import pytest
import thicket
from harness import timing_may_disturb
from marks import line_of
from test_sampling import about, totals

DIAGNOSE = "spot(output=run.cali,diagnose)"


@pytest.mark.alone
@timing_may_disturb
def test_the_lead_threads_waits_count_and_an_idle_thread_does_not(work, program):
    slept = float(work.mpirun(1, program("shares.c"), "naps", 0.8, config=DIAGNOSE).stdout)
    run = work.report()
    assert run["sampling"]["time"]["avg"] == about(run["time"]["avg"])
    assert totals(run)["nap"] == pytest.approx(slept, rel=0.35)
    assert "idle" not in totals(run)


@pytest.mark.alone
@timing_may_disturb
@pytest.mark.parametrize("case", ["brief-naps", "only-naps"])
def test_naps_too_brief_for_most_looks_get_all_their_time(work, program, case):
    job = work.mpirun(1, program("shares.c"), case, 0.8, config=DIAGNOSE)
    run = work.report()
    assert run["sampling"]["time"]["avg"] == about(run["time"]["avg"])
    assert totals(run)["nap_briefly"] == pytest.approx(float(job.stdout), rel=0.15)


@pytest.mark.parametrize("config", [DIAGNOSE, "spot(output=run.cali,sampling)"])
def test_the_time_of_a_thread_that_got_no_signal_is_shown(work, program, config):
    work.mpirun(1, program("shares.c"), "unsignalled", 0.15, config=config)
    assert totals(work.report())["(unsampled)"] > 0.13


@pytest.mark.parametrize(
    "config",
    [f"{DIAGNOSE},sample-profile(output=own.cali)", f"sample-profile(output=own.cali),{DIAGNOSE}"],
)
def test_diagnose_gives_way_to_a_config_that_samples(work, program, config):
    assert work.mpirun(1, program("shares.c"), "plain", 0.02, config=config).messages == []
    for file in ("own.cali", "run.cali"):
        metadata = work.report(file)["metadata"]
        assert metadata["ranktap.sample.clock"] == "cpu"
        assert int(metadata["ranktap.sample.frequency"]) == 200


def test_the_report_says_how_to_name_a_stripped_programs_functions(work, program):
    work.run(["strip", "-o", "bare", program("shares.c")])
    for command, is_told in (("./bare", True), (program("shares.c"), False)):
        work.mpirun(1, command, "plain", 0.1, config=DIAGNOSE)
        assert (" has no symbols, so " in work.ranktap("report", "run.cali").words) == is_told


def test_without_timers_only_the_report_says_so(work, program):
    command = ["prlimit", "--sigpending=0", program("shares.c"), "plain", 0.02]
    assert work.mpirun(1, *command, config=DIAGNOSE).messages == []
    text = " ".join(work.ranktap("report", "--all", "run.cali").stdout.split())
    assert "Not recorded: sampling" in text and text.count("no timer could be made") == 1


def test_hatchet_and_thicket_see_the_same_regions(work, program):
    for file, option in [("plain.cali", "profile.mpi"), ("run.cali", "diagnose")]:
        config = f"spot(output={file},{option})"
        work.mpirun(2, program("shares.c"), "threads", 0.02, config=config)

    def regions(frame):
        return {tuple(node.frame["name"] for node in end.path()) for end in frame.graph.traverse()}

    for reader in (hatchet.GraphFrame, thicket.Thicket):
        plain, diagnosed = (
            regions(reader.from_caliperreader(str(work / file)))
            for file in ("plain.cali", "run.cali")
        )
        assert diagnosed == plain and ("parallel",) in plain


@pytest.mark.parametrize("ending", [[], ["killed"]], ids=["finished", "killed"])
@pytest.mark.alone
@timing_may_disturb
def test_each_wait_is_tied_to_the_late_ranks_work(work, program, ending):
    work.mpirun(2, program("late.c"), *ending, config=DIAGNOSE, status=None if ending else 0)
    run = work.report()
    rows = [row for row in run["work_before"] if row["time"]["max"] > 0.06]
    assert {(row["call"], row["function"], row["time"]["max_rank"]) for row in rows} == {
        ("MPI_Waitall", "assemble", 1),
        ("MPI_Barrier", "save", 0),
        ("MPI_Send", "smooth", 1),
        ("MPI_Recv", "smooth", 1),
    }
    (halo,) = [row for row in rows if row["call"] == "MPI_Waitall"]
    assert line_of("late.c", "halo") in halo["site"] and halo["site_time"]["max_rank"] == 0
    assert {site["calls"] for site in run["callsites"] if site["call"] == "MPI_Irecv"} == {8}

    assert "Ran before it" in work.ranktap("report", "--all", "run.cali").stdout
    csv = work.ranktap("report", "--format=csv", "--table=work_before", "run.cali").stdout
    assert ',"assemble",' in csv
