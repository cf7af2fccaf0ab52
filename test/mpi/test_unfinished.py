"""Jobs that abort, crash, get killed or hang still give a report."""

import csv
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from endings import (
    ENDINGS,
    HungJob,
    assert_has_the_work,
    names,
    places,
    runs,
    states,
    wait_for_death,
    wait_until,
    wipe,
)
from harness import FULL, LINK, MPICC, OPEN_MPI, SANITIZE, SOURCE, mpi_calls, regions

# The launcher's exit statuses with no profiler. MPICH's sometimes reports the rank that it killed.
STATUSES = {
    "end_abort": {7},
    "end_exit": {1} if OPEN_MPI else {0, 1, 9},
    "end_sigterm": {143} if OPEN_MPI else {15, 1, 9},
    "end_sigsegv": {139} if OPEN_MPI else {11},
}
STATES = {"end_abort": "aborted", "end_exit": "exited", "end_sigterm": "terminated"}


@pytest.fixture
def program(build):
    return build(ENDINGS)


def die(work, program, case="one_aborts", **options):
    result = work.mpirun(2, program, case, status=None, **options)
    assert result.status != 0
    wait_for_death(work)
    return result


@pytest.mark.parametrize("case", STATUSES)
def test_hard_case(work, build, case):
    if SANITIZE and case == "end_sigsegv":
        pytest.skip("the sanitizer takes the signal")
    with open(SOURCE / "test/mpi/exact/expected.tsv", newline="") as table:
        rows = [row for row in csv.DictReader(table, delimiter="\t") if row["case"] == case]
    result = work.mpirun(2, build("test/mpi/exact/hard_cases.c"), case, status=None)
    assert result.status in STATUSES[case]
    wait_for_death(work)
    if case in STATES:
        wipe(work.journals)
    run = work.report()
    assert not run["complete"] and not (work / "run.cali").exists()
    assert mpi_calls(run) == {"MPI_Init": 2} | {row["function"]: int(row["calls"]) for row in rows}
    assert_has_the_work(run)
    assert STATES.get(case, "killed") in states(run).values()


@pytest.mark.parametrize(
    ("case", "state", "place", "cause"),
    [
        ("one_exits", "exited", ("doomed",), "without MPI_Finalize"),
        ("one_aborts", "aborted", ("doomed", "MPI_Abort"), "MPI_Abort"),
    ],
)
def test_the_first_rank_to_end_saves_its_node(work, program, case, state, place, cause):
    (message,) = die(work, program, case).messages
    assert cause in message and "run.cali" in message and "ranktap report" in message
    assert names(work / "run.cali.journals") == ["rank-0.journal", "rank-1.journal", "started"]
    wipe(work.journals)
    run = work.report()
    assert_has_the_work(run)
    assert (states(run)[1], places(run)[1]) == (state, place)


def test_one_of_several_aborting_ranks_is_heard(work, program):
    (message,) = work.mpirun(4, program, "all_abort", status=None).messages
    assert "MPI_Abort" in message


def test_a_warning_that_nobody_reads_raises_no_signal(work, program):
    work.mpirun(1, program, "stderr_unread")
    (warning,) = work.report()["warnings"]
    assert "'open'" in warning


def test_a_hung_job_shows_where_ranks_stand_and_goes_on(work, program):
    job = HungJob(work, program, ranks=3)
    first = work.report()
    time.sleep(0.5)
    run = work.report()
    assert run["running"] and not run["complete"]
    assert set(states(run).values()) == {"running"}
    assert_has_the_work(run)
    before, now = first["positions"][1], run["positions"][1]
    assert (now["region"], now["call"]) == ("halo", "MPI_Barrier")
    assert now["region_seconds"] >= now["call_seconds"] >= before["call_seconds"] + 0.49
    lines = work.ranktap("report", "run.cali").stdout.splitlines()
    assert [line.split()[0] for line in lines if "halo > MPI_Barrier" in line][0] == "1-2"

    assert "still running" in work.ranktap("recover", "run.cali").stdout
    (work / "go").touch()
    assert job.finish() == 0
    assert work.report()["complete"]
    assert (names(work.folder), names(work.journals)) == (["go", "run.cali"], [])


def test_sigkill_keeps_how_long_ranks_had_waited(work, program):
    job = HungJob(work, program)
    time.sleep(2)
    job.send(signal.SIGKILL, rank=0)
    assert job.finish() != 0
    run = work.report()
    assert_has_the_work(run)
    assert places(run) == job.places and states(run)[0] == "killed"
    assert run["positions"][0]["region_seconds"] > 0.5


@pytest.mark.parametrize(
    "where", [{}, {"case": "hang_in_finalize", "others": ("MPI_Finalize",)}], ids=["call", "merge"]
)
def test_a_time_limit_and_recovery(work, program, where):
    job = HungJob(work, program, **where)
    job.process.terminate()
    job.finish()
    wipe(work.journals)
    (work / "run.cali.journals/rank-1.journal.0.tmp").write_text("a copy that was cut short")
    before = work.report()
    assert_has_the_work(before)
    assert places(before) == job.places
    assert "2 of 2 ranks of a job that did not finish" in work.ranktap("recover", "run.cali").stdout
    assert names(work.folder) == ["run.cali"]
    after = work.report()
    for key in ("complete", "regions", "positions", "matrix", "p2p"):
        assert after[key] == before[key]


def test_missing_ranks_are_named_until_collected(work, program, tmp_path):
    die(work, program, "one_killed")
    for copy in work.folder.glob("run.cali.journals/*.journal"):
        copy.unlink()
    (other_node,) = (
        path for path in work.journals.iterdir() if runs(work, path)[0]["missing_ranks"] == [0]
    )
    shutil.move(other_node, tmp_path)
    assert work.report()["missing_ranks"] == [1]
    assert "Missing: rank 1." in work.ranktap("recover", "run.cali").stdout

    manual = (SOURCE / "share/doc/unfinished.md").read_text()
    (line,) = (line for line in manual.splitlines() if line.lstrip().startswith("srun "))
    collect = line[line.index("sh -c") :].replace("/dev/shm", str(tmp_path))
    work.run(["sh", "-c", collect])
    assert_has_the_work(work.report())
    assert "2 of 2 ranks" in work.ranktap("recover", "run.cali").stdout
    assert (names(work.folder), names(work.journals)) == (["run.cali"], [])


@pytest.mark.parametrize("journals", ["kept", "wiped", "off"])
def test_an_earlier_file_never_passes_for_this_run(work, program, journals):
    work.mpirun(2, program, "clean")
    earlier = (work / "run.cali").read_bytes()
    die(work, program, "one_killed", config=FULL + ",journal=false" * (journals == "off"))
    if journals == "off":
        assert names(work.journals) == []
    if journals == "wiped":
        wipe(work.journals)
        for copy in work.folder.glob("run.cali.journals/*.journal"):
            copy.unlink()
    run = work.report()
    assert not run["complete"]
    assert run["missing_ranks"] == ([] if journals == "kept" else [0, 1])
    assert any("earlier run" in warning for warning in run["warnings"])
    if journals != "kept":
        assert "no rank's data" in work.ranktap("recover", "run.cali", status=1).stderr
    assert (work / "run.cali").read_bytes() == earlier


@pytest.mark.parametrize("config", [FULL, FULL + ",journal=false"])
def test_a_clean_run_takes_the_name_and_keeps_a_dead_one(work, program, config):
    die(work, program)
    messages = work.mpirun(2, program, "clean", config=config).messages
    assert ["did not finish" in line for line in messages] == [True] * (config == FULL)
    assert "another run of this name" in work.ranktap("report", "run.cali").stderr
    assert work.report()["complete"]
    assert names(work.folder) == ["run.cali", "run.cali.journals"]


def test_two_dead_runs_are_not_mixed(work, program):
    work.mpirun(3, program, "one_aborts", status=7)
    die(work, program, "one_exits")
    run = work.report()
    assert_has_the_work(run)
    assert run["ranks"] == 2 and states(run)[1] == "exited"


@pytest.mark.parametrize(("output", "found"), [("", "."), ("output=%problem%.cali,", "late.cali")])
def test_outputs_whose_name_is_made_during_the_run(work, program, output, found):
    die(work, program, config=f"spot({output}profile.mpi,comm.stats)")
    (run,) = runs(work, found)
    assert_has_the_work(run)


def test_a_moved_folder_still_reports(work, program):
    die(work, program, config=FULL.replace("run.cali", "old/run.cali"))
    wipe(work.journals)
    (work / "old").rename(work / "new")
    assert_has_the_work(work.report("new/run.cali"))


def test_journal_dir_is_found_without_being_named(work, program):
    die(work, program, "one_killed", config=FULL + ",journal.dir=a/b")
    assert names(work.journals) == []
    assert [path.stat().st_mode & 0o777 for path in (work / "a/b").iterdir()] == [0o600] * 2
    assert_has_the_work(work.report())
    work.ranktap("recover", "run.cali")
    assert names(work / "a/b") == []


def test_the_default_folder_is_dev_shm(work, program):
    def ours():
        found = []
        for path in Path("/dev/shm").glob("ranktap-*.journal"):
            try:
                found += [path] * (os.fsencode(work.folder) in path.read_bytes())
            except OSError:  # Another job's, and gone or private.
                continue
        return found

    default = {"env": {"RANKTAP_JOURNAL_DIR": None}}
    die(work, program, "one_killed", **default)
    assert len(ours()) == 2
    assert_has_the_work(runs(work, "run.cali", **default)[0])
    work.ranktap("recover", "run.cali", **default)
    assert ours() == []


def test_old_journals_are_swept_but_live_and_recent_ones_stay(work, program):
    die(work, program, config="spot(output=other.cali)")
    old, recent = work.journals.iterdir()
    bystander = work.journals / "ranktap-notes.journal"
    bystander.write_text("not a journal" * 100)
    large = [work.journals / f"ranktap-large{days}.journal" for days in (1, 2)]
    for days, path in enumerate(large, 1):
        shutil.copy(recent, path)
        os.truncate(path, 200 << 20)
        os.utime(path, (0, time.time() - days * 86400))
    long_ago = (0, time.time() - 8 * 86400)
    for path in (old, bystander):
        os.utime(path, long_ago)
    others = set(work.journals.iterdir())
    work.start([program, "hang"], "spot(output=live.cali)")
    wait_until((work / "pid-0").exists)
    (live,) = set(work.journals.iterdir()) - others
    os.utime(live, long_ago)
    work.mpirun(2, program, "clean")
    assert set(work.journals.iterdir()) == {recent, bystander, large[0], live}


@pytest.mark.parametrize(
    "case",
    [
        "handler_before",
        "handler_after",
        "chaining_before",
        "chaining_after",
        "chaining_once_after",
        "ignore_before",
    ],
)
def test_a_program_that_handles_sigterm_decides(work, program, case):
    result = work.mpirun(2, program, case)
    assert result.stdout == f"handled {int(case != 'ignore_before')}\n" * 2
    assert work.report()["complete"]
    assert (result.messages, names(work.folder), names(work.journals)) == ([], ["run.cali"], [])


@pytest.mark.parametrize(("case", "barriers"), [("clean", 2), ("atexit", 4), ("fork", 2)])
def test_a_finished_run_leaves_only_its_profile(work, program, case, barriers):
    assert work.mpirun(2, program, case).messages == []
    run = work.report()
    assert run["complete"] and mpi_calls(run)["MPI_Barrier"] == barriers
    assert ("child",) not in regions(run)
    assert (names(work.folder), names(work.journals)) == (["run.cali"], [])


def test_finalize_from_a_library_destructor(work, build, tmp_path):
    library = tmp_path / "libfinalizer.so"
    source = SOURCE / "test/mpi/finalizer.c"
    subprocess.run([MPICC, "-shared", "-fPIC", source, "-o", library], check=True)
    program = build(ENDINGS, (*LINK, "-Wl,--no-as-needed", library))
    assert work.mpirun(2, program, "no_finalize").messages == []
    assert work.report()["complete"]
    assert (names(work.folder), names(work.journals)) == (["run.cali"], [])
