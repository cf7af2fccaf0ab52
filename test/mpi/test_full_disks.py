"""Outputs and journals that cannot be written never stop the job or lose its data."""

import shlex
import subprocess

import pytest
from endings import ENDINGS, assert_has_the_work, names, wait_for_death
from harness import FULL, MPIEXEC, regions

NEW_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture
def on_small_disk(work, build):
    """Runs the job with `small/` a file system of its own, and lists what it leaves there."""
    (work / "small").mkdir()
    mount = "mount -t tmpfs -o size=256k none small"
    if subprocess.run([*NEW_MOUNTS, "sh", "-c", mount], cwd=work.folder).returncode:
        pytest.skip("mounting is not allowed here")

    def run(config, first="true"):
        job = shlex.join([MPIEXEC, "-n", "2", str(build(ENDINGS)), "many_regions"])
        script = f"{mount} && ({first}; true) && {job} && find small -type f"
        return work.run([*NEW_MOUNTS, "sh", "-c", script], config)

    return run


def assert_is_whole(run):
    assert_has_the_work(run)
    assert run["complete"] and regions(run)["n19999",]["calls"] == 2


def said_before_a_kill(work, program, config):
    """Read from a file, since a launcher drops what it has not passed on when a rank is killed."""
    logging = ["sh", "-c", 'exec "$@" 2>>log', "sh"]
    result = work.mpirun(2, *logging, program, "one_killed", config=config, status=None)
    wait_for_death(work)
    result.stderr = (work / "log").read_text()
    return result.messages


def test_an_unwritable_output_is_reported_at_the_start(work, build):
    (work / "file").touch()
    config = FULL.replace("run.cali", "file/run.cali")
    (early,) = said_before_a_kill(work, build(ENDINGS), config)
    assert "cannot write" in early and "file/run.cali: Not a directory" in early

    first, last = work.mpirun(2, build(ENDINGS), "clean", config=config).messages
    assert first == early and "ranktap recover -o" in last
    work.ranktap("recover", "-o", "run.cali", "file/run.cali")
    assert_has_the_work(work.report())
    assert work.report()["complete"] and names(work.journals) == []


@pytest.mark.parametrize("output", ["runs", "runs/"])
@pytest.mark.parametrize("typed", ["runs", "runs/"])
def test_a_run_whose_output_is_a_folder_can_be_recovered(work, build, output, typed):
    (work / "runs").mkdir()
    job = work.mpirun(2, build(ENDINGS), "clean", config=FULL.replace("run.cali", output))
    assert "ranktap recover -o" in job.messages[-1]
    work.ranktap("recover", "-o", "run.cali", typed)
    assert_has_the_work(work.report())
    assert names(work.journals) == []


def test_two_configs_with_one_output_lose_nothing(work, build):
    config = f"{FULL},spot(output=~/run.cali)"
    job = work.mpirun(2, build(ENDINGS), "clean", config=config, env={"HOME": str(work.folder)})
    (message,) = job.messages
    assert message.endswith("run.cali.1")
    assert_has_the_work(work.report("run.cali.1"))
    assert work.report()["complete"]


def test_a_full_disk_keeps_the_journals_and_no_half_file(work, on_small_disk):
    result = on_small_disk(FULL.replace("run.cali", "small/run.cali"))
    (message,) = result.messages
    assert "No space left" in message and "journals are kept" in message
    assert result.stdout == "small/run.cali.journals/started\n"
    work.ranktap("recover", "-o", "run.cali", "small/run.cali")
    assert_is_whole(work.report())


@pytest.mark.parametrize(
    ("first", "words"), [("true", "could not grow"), ("cat /dev/zero >small/fill", "cannot keep")]
)
def test_a_full_journal_folder_costs_no_data(work, on_small_disk, first, words):
    result = on_small_disk(FULL + ",journal.dir=small", first)
    (message,) = result.messages
    assert words in message and "No space left" in message
    assert "journal" not in result.stdout
    assert_is_whole(work.report())


def test_a_missing_journal_is_reported_at_the_start(work, build):
    (work / "file").touch()
    config = FULL + ",journal.dir=file/journals"
    (message,) = said_before_a_kill(work, build(ENDINGS), config)
    assert "a run that dies is lost" in message


def test_a_file_size_limit_does_not_kill_the_job(work, build):
    growth, output = work.mpirun(2, build(ENDINGS), "file_limit").messages
    assert "could not grow (File too large)" in growth and "File too large" in output
    assert names(work.folder) == ["run.cali.journals"]
    run = work.report()
    assert_has_the_work(run)
    assert not run["complete"] and any("could not grow" in text for text in run["warnings"])
