"""Whoever asks for output gets it, or one line on why not. Secrets are in none of it."""

import os
import shutil
import sys

import pytest
from harness import FULL, OPEN_MPI, RANKTAP, SANITIZE, regions

preloads = pytest.mark.skipif(bool(SANITIZE), reason="these programs have no sanitizer")


@pytest.fixture
def app(build):
    return build("test/loss/named.c")


@preloads
@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "-c", "pass"],
        [sys.executable, "-c", "import os; os._exit(0)"],
        ["sleep", "0"],  # It closes stderr as it exits.
        ["sh", "-c", "sleep 0; sleep 0"],
    ],
)
def test_a_serial_program_under_run(work, command):
    os.utime(work.journals, (0, 0))
    (message,) = work.ranktap("run", "--", *command).messages
    assert "marked no region and made no MPI call" in message


def test_an_mpi_report_with_no_call(work, build):
    result = work.run([build("test/api/script.c"), "add=mpi-report", "start", "a", "flush"])
    assert "mpi-report is empty" in result.stderr


@preloads
def test_a_script_that_starts_the_program_says_nothing(work, app):
    assert work.ranktap("run", "bash", "-c", f"{app} work ok; true").messages == []
    assert ("work",) in regions(work.report())


@preloads
@pytest.mark.skipif(OPEN_MPI, reason="it names MPICH's library")
def test_mpi_through_its_own_handle(work):
    code = "import ctypes; m = ctypes.CDLL('libmpich.so.12'); m.MPI_Init(0, 0); m.MPI_Finalize()"
    (message,) = work.mpirun(1, RANKTAP, "run", sys.executable, "-c", code).messages
    assert "MPI's own library" in message and "ranktap run" not in message


@pytest.mark.parametrize("name", ["CALI_SERVICES_ENABLE", "CALI_CONFIG_PROFILE"])
def test_calipers_other_variables(work, app, name):
    (message,) = work.mpirun(2, app, "work", "ok", config=None, env={name: "trace"}).messages
    assert name in message and "CALI_CONFIG=" in message


def test_a_report_flushed_after_finalize_is_one_table(work, build):
    steps = "init add=runtime-report(output=stdout) start a finalize flush".split()
    lines = work.mpirun(2, build("test/api/script.c"), *steps, config=None).stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["Path", "a"]
    assert list(work.folder.iterdir()) == []


def test_journals_with_nothing_to_recover_are_an_error(work, app):
    work.mpirun(1, app, "work", 9, config="nvtx", status=None)
    (journal,) = work.journals.iterdir()
    for command in ("report", "recover"):
        assert "no run" in work.ranktap(command, journal, status=1).stderr


def test_names_from_the_environment_and_unknown_ones(work, app):
    config, job = "spot(output=run-%JOB%-%typo%.cali)", {"JOB": "77"}
    (message,) = work.mpirun(2, app, "work", "ok", config=config, env=job).messages
    assert "%typo%" in message and (work / "run-77-typo.cali").exists()

    work.mpirun(1, app, "dead", "abort", config="spot(output=%JOB%.cali)", env=job, status=None)
    assert ("dead",) in regions(work.report("77.cali"))


@pytest.mark.parametrize(
    ("config", "field", "name"),
    [
        ("spot(output=a-%mpi.rank%.cali)", "%mpi.rank%", "a-.cali"),
        ("trace(output=t-%typo%)", "%typo%", "t-typo"),
    ],
)
def test_no_field_of_a_name_goes_in_silence(work, app, config, field, name):
    (message,) = work.mpirun(2, app, "work", "ok", config=config).messages
    assert field in message and (work / name).exists()


def test_secrets_reach_no_journal_and_no_profile(work, app):
    (work / "site.json").write_text('{"api_token": "HUNTER6", "site": "north"}')
    arguments = ["--password=HUNTER1 HUNTER2", "--token", "HUNTER3", "https://me:HUNTER4@host/x"]
    arguments += ["--max-tokens=512", "--pass=2"]
    config = FULL + ",metadata(db_password=HUNTER5),metadata(file=site.json)"
    work.mpirun(1, app, "work", "ok", "-", *arguments, config=config)
    metadata = work.report()["metadata"]
    assert metadata["command"].endswith(
        " --password=*** --token *** https://***@host/x --max-tokens=512 --pass=2"
    )
    assert (metadata["api_token"], metadata["site"]) == ("***", "north")

    work.mpirun(1, app, "work", "abort", "-", *arguments, config=config, status=None)
    (work / "site.json").unlink()
    shutil.copytree(work.journals, work / "node")
    files = [path for path in work.folder.rglob("*") if path.is_file()]
    assert len(files) == 4 and [path for path in files if b"HUNTER" in path.read_bytes()] == []


def test_warnings_quote_no_secret(work, app):
    config = FULL + ",level=https://me:HUNTER1@h,metadata(file=https://me:HUNTER2@h/x.json)"
    result = work.mpirun(1, app, "work", "ok", "-", "-var", "password", "HUNTER3", config=config)
    assert len(result.messages) == 2
    assert "HUNTER" not in result.stderr + (work / "run.cali").read_text()


def test_a_masked_value_in_a_name_is_explained(work, app):
    config = "spot(output=%token%.cali,metadata(token=large))"
    (message,) = work.mpirun(1, app, "work", "ok", config=config).messages
    assert "%token%" in message and "masked" in message
