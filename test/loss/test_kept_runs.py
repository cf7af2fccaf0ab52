"""A name means the newest run. Earlier ones, finished or dead, are kept beside it."""

import os
import signal
import sys
import time

import pytest
from harness import FULL, MPIEXEC, SANITIZE, SOURCE

sys.path.append(str(SOURCE / "test/mpi"))
from endings import names, states, wait_for_death, wait_until, wipe  # noqa: E402

KILL = int(signal.SIGKILL)


@pytest.fixture
def app(build):
    return build("test/loss/named.c")


def region_in(work, name="run.cali"):
    (found,) = (row["path"][0] for row in work.report(name)["regions"] if row["kind"] == "region")
    return found


def die(work, app, region, ending=KILL, ranks=2, **options):
    result = work.mpirun(ranks, app, region, ending, status=None, **options)
    assert result.status != 0
    wait_for_death(work)
    return result


def start_waiting(work, app, region, ending, ranks=1, config=FULL, env=None):
    job = work.start([MPIEXEC, "-n", ranks, app, region, ending, "go"], config, env)
    wait_until((work / f"{region}.up").exists)
    (work / f"{region}.up").unlink()
    return job


def let_go(work, job):
    (work / "go").touch()
    job.communicate(timeout=120)
    wait_for_death(work)
    for path in [work / "go", *work.folder.glob("*.up")]:
        path.unlink()


@pytest.mark.parametrize(
    ("config", "name"),
    [(FULL, "run.cali"), ("trace(output=tr)", "tr"), ("runtime-profile(output=p)", "p.cali")],
)
def test_each_run_keeps_the_one_before(work, app, config, name):
    assert work.mpirun(2, app, "first", "ok", config=config).messages == []
    for number, region in enumerate(["second", "third"], 1):
        (message,) = work.mpirun(2, app, region, "ok", config=config).messages
        assert "kept" in message and message.endswith(f"/{name}.{number}")

    assert names(work.folder) == [name, f"{name}.1", f"{name}.2"]
    assert [region_in(work, kept) for kept in names(work.folder)] == ["third", "first", "second"]

    assert work.mpirun(2, app, "last", "ok", config=config + ",overwrite").messages == []
    assert [region_in(work, kept) for kept in names(work.folder)] == ["last", "first", "second"]


def test_json_is_kept_too_with_its_mode(work, app):
    config = "runtime-profile(output=p,output.format=json)"
    work.mpirun(1, app, "first", "ok", config=config)
    (work / "p.json").chmod(0o400)
    work.mpirun(1, app, "second", "ok", config=config)
    assert "first" in (work / "p.json.1").read_text() and "second" in (work / "p.json").read_text()
    assert (work / "p.json.1").stat().st_mode & 0o777 == 0o400


@pytest.mark.parametrize(("config", "name"), [(FULL, "run.cali"), ("trace(output=tr)", "tr")])
def test_jobs_that_overlap_both_stay(work, app, config, name):
    job = start_waiting(work, app, "long", "ok", config=config)
    work.mpirun(1, app, "short", "ok", config=config)
    let_go(work, job)
    assert names(work.folder) == [name, f"{name}.1"]
    assert [region_in(work, kept) for kept in names(work.folder)] == ["long", "short"]


def test_a_trace_takes_its_name_from_a_dead_one_and_spares_other_files(work, app):
    die(work, app, "dead", config="trace(output=tr)")
    (work / "tr/notes").write_text("mine")
    assert region_in(work, "tr") == "dead"
    work.mpirun(2, app, "whole", "ok", config="trace(output=tr)")
    assert region_in(work, "tr/profile.cali") == "whole" and (work / "tr/notes").exists()
    work.ranktap("analyze", "tr")


def test_two_configs_of_one_job_both_stay_and_a_later_flush_replaces(work, build):
    steps = "init add=spot(output=run.cali) start a flush b flush finalize".split()
    work.mpirun(2, build("test/api/script.c"), *steps, config="spot(output=run.cali)")
    assert names(work.folder) == ["run.cali", "run.cali.1"]
    assert {"a", "b"} <= {row["path"][0] for row in work.report("run.cali.1")["regions"]}


def test_a_trace_written_apart_takes_the_name_with_its_profile(work, app):
    apart = "trace(output=tr,aggregate_across_ranks=false)"
    work.mpirun(3, app, "first", "ok", config=apart)
    (message,) = work.mpirun(2, app, "second", "ok", config=apart).messages
    assert message.endswith("/tr.1")

    assert [region_in(work, kept) for kept in names(work.folder)] == ["second", "first"]
    assert len(list(work.folder.glob("tr/*.cali"))) == 2
    assert not list(work.folder.glob("**/*.done"))


def configs_in(work):
    """The `who` of each profile, in the order of their names."""
    return [work.report(name)["metadata"]["who"] for name in names(work.folder)]


THREE_CONFIGS = ",".join(f"spot(output=run.cali,metadata(who={who}))" for who in "abc")


@pytest.mark.parametrize("options", ["", ",overwrite"])
def test_configs_of_one_string_take_the_name_in_turn(work, app, options):
    messages = work.mpirun(2, app, "work", "ok", config=THREE_CONFIGS + options).messages
    assert [message.rsplit("/", 1)[1] for message in messages] == ["run.cali.1", "run.cali.2"]
    assert configs_in(work) == ["c", "a", "b"]


@pytest.mark.parametrize("ending", ["abort", "unmerged"])
def test_configs_of_one_string_are_recovered_apart(work, app, ending):
    if ending == "abort":
        die(work, app, "work", ending, config=THREE_CONFIGS)
    else:
        work.mpirun(2, app, "work", "ok", config=THREE_CONFIGS + ",aggregate_across_ranks=false")

    work.ranktap("recover", "run.cali")
    assert configs_in(work) == ["c", "b", "a"] and names(work.journals) == []


def test_a_report_keeps_another_configs_json(work, app):
    config = "output=p.json,runtime-profile(output.format=json),runtime-report"
    work.mpirun(1, app, "work", "ok", config=config)
    assert (work / "p.json").read_text().startswith("Path")
    assert region_in(work, "p.json.1") == "work"


def test_recovery_keeps_a_finished_profile_unless_told_not_to(work, app):
    work.mpirun(2, app, "good", "ok")
    die(work, app, "bad", "abort")
    assert work.ranktap("recover", "run.cali").stderr.strip().endswith("run.cali.1")
    die(work, app, "worse", "abort")
    work.ranktap("recover", "--overwrite", "run.cali")
    assert [region_in(work, name) for name in names(work.folder)] == ["worse", "good"]


@pytest.mark.parametrize("ending", [KILL, "abort"])
def test_dead_runs_outlive_repeats_and_are_listed(work, app, ending):
    die(work, app, "first", ending)
    die(work, app, "second", ending)
    (message,) = work.mpirun(2, app, "third", "ok").messages
    assert "run.cali.journals" in message and names(work.journals) == []

    notes = work.ranktap("report", "run.cali").messages
    assert region_in(work) == "third" and len(notes) == 2
    assert all("did not finish" in note and "ranktap recover" in note for note in notes)

    work.ranktap("recover", "run.cali")
    assert [region_in(work, name) for name in names(work.folder)] == ["third", "second", "first"]
    assert work.ranktap("report", "run.cali").messages == []


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_job_that_finishes_meanwhile_hides_no_dead_one(work, app, ranks):
    job = start_waiting(work, app, "long", KILL, ranks)
    work.mpirun(ranks, app, "short", "ok")
    time.sleep(0.5)  # The journal is marked alive four times a second.
    let_go(work, job)
    assert region_in(work) == "long"
    work.ranktap("recover", "run.cali")
    assert [region_in(work, name) for name in names(work.folder)] == ["long", "short"]


def test_a_child_hides_no_dead_parent(work, app, build):
    die(work, app, "parent", env={"CHILD": f"{build('test/api/script.c')} child && sleep 0.5"})
    assert region_in(work) == "parent"


def test_old_and_large_journals_move_beside_their_outputs(work, app):
    for name in ("old", "large", "recent", "gone/lost"):
        known = set(work.journals.iterdir())
        die(work, app, "dead", ranks=1, config=f"spot(output={name}.cali)")
        (journal,) = set(work.journals.iterdir()) - known
        journal.rename(work.journals / f"ranktap-{os.path.basename(name)}.journal")

    for name in ("old", "lost"):
        os.utime(work.journals / f"ranktap-{name}.journal", (0, time.time() - 8 * 86400))
    os.truncate(work.journals / "ranktap-large.journal", 300 << 20)
    os.utime(work.journals / "ranktap-large.journal", (0, time.time() - 60))
    wipe(work / "gone")
    (work / "gone").rmdir()

    assert len(work.mpirun(1, app, "other", "ok").messages) == 2
    assert names(work.journals) == ["ranktap-lost.journal", "ranktap-recent.journal"]
    assert [region_in(work, f"{name}.cali") for name in ("old", "large", "recent")] == ["dead"] * 3


@pytest.mark.parametrize("name", ["ALRM", "XCPU", "USR2", "PIPE", "RTMIN", "SEGV", "ABRT", "FPE"])
def test_any_fatal_signal_saves_the_journals_and_still_kills(work, app, name):
    if SANITIZE:
        pytest.skip("the sanitizers take signals themselves")
    number = int(getattr(signal, f"SIG{name}"))
    command = ["sh", "-c", 'ulimit -c 0; exec "$@"', "sh", app, "dead", number]
    work.run(command, FULL, status=work.run(command, status=None).status)
    wipe(work.journals)
    assert region_in(work) == "dead"
    (copy,) = work.folder.glob("run.cali.journals/*.journal")
    assert copy.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ("runtime-report", "runtime-report.cali"),
        ("mpi-report(output=calls.txt)", "calls.txt"),
        ("trace(output=tr)", "tr"),
        ("spot(output=stdout)", "spot.cali"),
    ],
)
def test_every_config_can_be_recovered(work, app, config, name):
    die(work, app, "dead", int(signal.SIGALRM), config=config)
    wipe(work.journals)
    work.ranktap("recover", "-o", "saved.cali", name)
    assert region_in(work, "saved.cali") == "dead"


def test_a_journal_that_was_unlinked_is_saved_from_memory(work, app):
    job = start_waiting(work, app, "dead", int(signal.SIGTERM))
    wipe(work.journals)
    let_go(work, job)
    assert region_in(work) == "dead"


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer must be loaded first")
def test_a_live_job_is_known_without_locks(work, app, build):
    env = {"LD_PRELOAD": build("test/loss/no_locks.c", ("-shared", "-fPIC"), "cc")}
    job = start_waiting(work, app, "live", KILL, env=env)
    assert "still running" in work.ranktap("recover", "run.cali", env=env).stdout
    work.mpirun(1, app, "other", "ok", env=env)
    assert len(names(work.journals)) == 1

    let_go(work, job)
    assert "did not finish" in work.ranktap("recover", "run.cali", env=env).stdout
    assert names(work.journals) == []
    dead = [name for name in names(work.folder) if region_in(work, name) == "live"]
    assert states(work.report(dead[0])) == {0: "killed"}


def test_a_report_that_cannot_be_written_whole_is_left_out_and_recoverable(work, build):
    (work / "report.txt").write_text("earlier\n")
    config = "runtime-report(output=report.txt)"
    result = work.mpirun(1, build("test/mpi/endings.c"), "file_limit", config=config)
    assert (work / "report.txt").read_text() == "earlier\n"

    (advice,) = [message for message in result.messages if "journals are kept" in message]
    work.ranktap(*advice.split("elsewhere: ranktap ")[1].replace("FILE", "saved.cali").split())
    assert ["work"] in [row["path"] for row in work.report("saved.cali")["regions"]]


def test_unlinked_journals_of_ranks_that_are_killed_are_saved_too(work, app):
    job = start_waiting(work, app, "dead", "ok", ranks=2)
    victim = int(next(work.journals.iterdir()).name.split("-")[1])
    for journal in work.journals.iterdir():
        journal.unlink()

    os.kill(victim, signal.SIGXCPU)
    job.communicate(timeout=60)
    assert len(list((work / "run.cali.journals").glob("rank-*.journal"))) == 2


@pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer has handlers and descriptors of its own")
@pytest.mark.parametrize("ending", ["overflow", "no-descriptors", "handled-once"])
def test_awkward_endings_save_the_journals(work, build, ending):
    program = build("test/loss/awkward.c")
    assert work.mpirun(2, program, ending, config="spot(output=run.cali)", status=None).status
    assert len(list((work / "run.cali.journals").glob("rank-*.journal"))) == 2


def test_a_trace_takes_its_name_from_one_that_died_on_another_host(work, app):
    die(work, app, "dead", "abort", config="trace(output=tr)")
    (work / "tr/traces/.owner").unlink()
    (work / "tr/traces/.owner").symlink_to("1 elsewhere")

    work.mpirun(2, app, "newest", "ok", config="trace(output=tr)")
    assert region_in(work, "tr/profile.cali") == "newest"


def test_a_flush_that_another_job_moved_aside_is_replaced(work, app):
    job = start_waiting(work, app, "long", "ok", env={"FLUSH": "1"})
    work.mpirun(1, app, "short", "ok")
    let_go(work, job)

    assert sorted(path.name for path in work.folder.iterdir()) == ["run.cali", "run.cali.1"]
    assert (region_in(work), region_in(work, "run.cali.1")) == ("long", "short")
