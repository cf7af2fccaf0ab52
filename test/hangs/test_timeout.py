"""hangs.timeout explains a job that stands still, and leaves one alone that does not."""

import subprocess
import sys

import pytest
from harness import MPIEXEC, OPEN_MPI, RANKTAP, SOURCE

sys.path.append(str(SOURCE / "test/mpi"))
from endings import names, wait_for_death, wait_until  # noqa: E402

HOSTS = "unshare --map-root-user --net --mount --time --fork ip link add probe type veth"
needs_hosts = pytest.mark.skipif(
    OPEN_MPI or subprocess.run(HOSTS, shell=True, capture_output=True).returncode != 0,
    reason="needs MPICH's launcher, and user, network and time namespaces",
)


def config(timeout="0.5s", abort=True, output="run.cali"):
    return f"spot(output={output},diagnose,hangs.timeout={timeout},hangs.abort={abort})"


@pytest.fixture
def program(build):
    return build("test/hangs/timeouts.c")


def on_hosts(work, program, case, chosen):
    """Ranks 0 and 1 are on one host, and 2 and 3 each on another."""
    command = [SOURCE / "test/mpi/cluster", MPIEXEC, program, case]
    return work.start(command, chosen, {"RANKTAP_JOURNAL_DIR": None})


def first_finding(work):
    finding = work.report()["findings"][0]
    return finding["kind"], finding["ranks"], finding.get("code", {}).get("function")


def test_a_hang_is_explained_and_ended(work, program):
    result = work.mpirun(2, program, "unanswered", config=config(), status=None, timeout=60)
    assert result.status != 0
    assert result.messages[0] == "ranktap: no rank has made progress for 0.5s (hangs.timeout)"
    assert "Deadlock." in result.messages[1] and "MPI_Finalize" in result.stderr
    assert result.messages[-1] == "ranktap: ending the job (hangs.abort)"

    wait_for_death(work)
    assert [finding["kind"] for finding in work.report()["findings"]] == ["deadlock"]
    work.ranktap("recover", "run.cali")
    assert names(work.folder) == ["run.cali"]


def test_without_abort_the_job_is_told_once_and_may_finish(work, program):
    job = work.start([MPIEXEC, "-n", 2, program, "stuck"], config(abort=False))
    told = ""
    while "the job runs on" not in told and job.poll() is None:
        told += job.stderr.readline()
    assert "Stuck or slow rank." in told and "wait_for_go" in told
    assert {"rank-0.journal", "rank-1.journal"} <= set(names(work / "run.cali.journals"))

    with pytest.raises(subprocess.TimeoutExpired):
        job.wait(1)
    (work / "go").touch()
    assert (job.wait(60), job.stderr.read()) == (0, "")
    assert work.report()["complete"] and names(work.folder) == ["go", "run.cali"]


@pytest.mark.alone
def test_regions_and_output_are_progress(work, program):
    assert work.mpirun(2, program, "one_works", config=config("0.7")).messages == []
    assert names(work.folder) == ["run.cali"]


def test_it_stays_off_if_some_rank_could_not_be_seen(work, program):
    (work / "go").touch()
    watched = [RANKTAP, "run", "-c", config(), "--", program, "stuck"]
    result = work.run([MPIEXEC, "-n", 1, *watched, ":", "-n", 1, program, "stuck"])
    assert "hangs.timeout is off: some ranks may run without ranktap" in result.stderr


@pytest.mark.parametrize(
    ("options", "complaint"),
    [("hangs.timeout=soon", "is not a time such as"), ("hangs.abort", "add 'hangs.timeout=10m'")],
)
def test_mistakes_are_explained(work, options, complaint):
    result = work.ranktap("check", f"spot({options})", status=None)
    assert complaint in result.stdout + result.stderr


@needs_hosts
def test_across_hosts_all_journals_are_saved(work, program):
    _, stderr = on_hosts(work, program, "stuck", config()).communicate(timeout=60)
    assert "Stuck or slow rank." in stderr and "wait_for_go" in stderr

    wait_for_death(work)
    assert work.report()["missing_ranks"] == []
    assert first_finding(work) == ("stuck_rank", [3], "wait_for_go")


@needs_hosts
@pytest.mark.alone
def test_progress_on_other_hosts_keeps_the_job_alive(work, program):
    """MPICH 4.0 may hang at the very end of MPI_Finalize over TCP, so the output is awaited."""
    job = on_hosts(work, program, "two_talk", config("0.7"))
    wait_until(lambda: (work / "run.cali").exists() or job.poll() is not None)
    assert work.report()["complete"]


@needs_hosts
def test_it_stays_off_if_the_hosts_share_no_folder(work, program):
    job = on_hosts(work, program, "stuck", config(output="/dev/shm/run.cali"))
    assert "hangs.timeout is off: it needs journals" in job.stderr.readline()


@needs_hosts
def test_a_crash_on_another_host_is_explained_by_its_journal_alone(work, program):
    on_hosts(work, program, "crash", config("1h")).communicate(timeout=60)
    wait_for_death(work)
    assert first_finding(work) == ("crash", [3], "main")
