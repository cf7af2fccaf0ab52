"""A job that crashes opens its report with the cause, and one that is cancelled does not."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from harness import MPICC, MPIEXEC, OPEN_MPI, RANKTAP, SANITIZE, SOURCE, timing_may_disturb

sys.path.append(str(SOURCE / "test/mpi"))
from endings import wait_for_death, wait_until  # noqa: E402

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="the sanitizers take signals themselves")

PLANTED = "test/hangs/crashes"
RUN = [RANKTAP, "run", "-c", "spot(output=run.cali,diagnose)", "--"]


@pytest.fixture
def program(build):
    return build(f"{PLANTED}.c", ())


def line_of(mark, suffix=".c"):
    lines = (SOURCE / f"{PLANTED}{suffix}").read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if re.search(f"[*!#] {mark}( \\*/)?$", line)]
    return f"crashes{suffix}:{number}"


def crash_of(work):
    wait_for_death(work)
    finding = work.report()["findings"][0]
    assert finding["kind"] == "crash"
    return finding


def crash(work, *command, ranks=2, env=None):
    work.run([MPIEXEC, "-n", ranks, *RUN, *command], env=env, status=None, timeout=60)
    finding = crash_of(work)
    assert finding["ranks"] == [1]
    return finding


def code_of(finding):
    return finding["code"]["function"], os.path.basename(finding["code"]["location"])


def details_of(finding):
    return [line.strip() for line in finding["details"].splitlines()]


def start(work, *command):
    """Returns the launcher and the ranks' process ids."""
    job = work.start([MPIEXEC, "-n", 2, *RUN, *command])
    files = [work / f"pid-{rank}" for rank in range(2)]
    wait_until(lambda: all(file.exists() and file.read_text() for file in files))
    return job, [int(file.read_text()) for file in files]


def kinds_after(work, job):
    job.communicate(timeout=60)
    wait_for_death(work)
    return {finding["kind"] for finding in work.report()["findings"]}


def test_the_report_opens_with_the_stack_and_the_victims(work, program):
    finding = crash(work, program, "segv", ranks=3)
    assert "rank 1 got SIGSEGV (a null pointer)" in finding["evidence"]
    assert code_of(finding) == ("store", line_of("segv"))

    details = details_of(finding)
    assert details[1:3] == [f"store ({line_of('segv')})", f"fail ({line_of('caller')})"]
    assert details[-1] == f"Ranks 0,2: in MPI_Sendrecv_replace at main ({line_of('victim')})"
    assert f"1. Crash in store ({line_of('segv')})" in work.ranktap("report", "run.cali").stdout
    assert {p["rank"]: p["state"] for p in work.report()["positions"]}[1] == "crashed"

    work.ranktap("recover", "run.cali")
    assert work.report()["findings"][0] == finding


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("MPI_Abort", "called MPI_Abort with code 7"),
        ("exit", "exited with status 3, without calling MPI_Finalize"),
        ("suicide", "got SIGKILL (from itself). It had"),
        ("bad_rank", "was ended by an error inside MPI_Send"),
    ],
)
def test_a_rank_that_ends_itself(work, program, case, words):
    finding = crash(work, program, case)
    assert words in finding["evidence"]
    assert code_of(finding) == ("fail", line_of(case))


def crash_alone(work, program, *arguments):
    """With no launcher, the exit status tells of the signal and the core file."""
    plain = work.run([program, *arguments], status=None, timeout=60)
    watched = work.run([*RUN, program, *arguments], status=None, timeout=60)
    assert (watched.status, watched.stdout) == (plain.status, plain.stdout)
    return crash_of(work)


@pytest.mark.parametrize(
    ("case", "words", "function", "mark"),
    [
        ("division", "SIGFPE (an integer division by zero)", "fail", "division"),
        ("null_call", "SIGSEGV (a null pointer)", "fail", "null_call"),
        ("assertion", "SIGABRT (a failed assertion)", "fail", "assertion"),
        ("_exit", "exited with status 4", "fail", "_exit"),
        ("late_signal", "exited with status 4", "fail", "_exit"),
        ("pipe", "got SIGPIPE", "fail", "pipe"),
        ("thread", "SIGSEGV (a null pointer), on a worker thread", "store", "segv"),
        ("overflow", "SIGSEGV (a stack overflow)", "recurse", None),
        ("thread_overflow", "SIGSEGV (a stack overflow), on a worker thread", "recurse", None),
    ],
)
def test_kinds_of_failure(work, program, case, words, function, mark):
    finding = crash_alone(work, program, case)
    assert words in finding["evidence"]
    assert code_of(finding)[0] == function
    assert mark is None or code_of(finding)[1] == line_of(mark)


@pytest.mark.parametrize("handler", ["_exit", "exit", "abort", "MPI_Abort", "raise", "once"])
def test_the_fault_is_named_whatever_its_handler_does(work, program, handler):
    finding = crash_alone(work, program, "segv", handler)
    assert "got SIGSEGV (a null pointer)" in finding["evidence"]
    assert code_of(finding) == ("store", line_of("segv"))


@pytest.mark.skipif(
    not shutil.which("gdb") or Path("/proc/sys/kernel/core_pattern").read_text() != "core\n",
    reason="needs gdb, and core files in the job's folder",
)
@pytest.mark.parametrize(("case", "handler"), [("segv", "once"), ("overflow", "_exit")])
def test_the_core_file_shows_the_programs_own_place(work, program, case, handler):
    shell = ["sh", "-c", 'ulimit -c unlimited && ulimit -s 512 && exec "$@"', "sh"]
    work.run([*shell, *RUN, program, case, handler], status=-signal.SIGSEGV)

    (core,) = work.folder.glob("core*")
    quick = [
        "-nx",
        "-batch",
        "-iex",
        "set auto-solib-add off",
        "-iex",
        "set debuginfod enabled off",
    ]
    shown = work.run(["gdb", *quick, program, core]).stdout
    core.unlink()
    assert re.search(f"#0 .*{'store' if case == 'segv' else 'recurse'} ", shown)


def test_a_handler_that_has_no_stack_left_does_not_run(work, program):
    assert "a stack overflow" in crash_alone(work, program, "overflow", "_exit")["evidence"]


def test_a_program_that_its_sanitizer_ends(work, build):
    finding = crash_alone(work, build(f"{PLANTED}.c", ("-fsanitize=address",)), "overrun")
    assert "was ended by AddressSanitizer" in finding["evidence"]
    assert code_of(finding) == ("fail", line_of("overrun"))


def test_an_uncaught_cxx_exception(work, build):
    finding = crash(work, build(f"{PLANTED}.cpp", ()))
    assert "threw a C++ exception of type std::domain_error" in finding["evidence"]
    assert code_of(finding) == ("solver::check(int)", line_of("throw", ".cpp"))


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("segv", "got SIGSEGV"),
        ("stop", "reached a STOP with status 5"),
        ("bad_read", "met a Fortran runtime error"),
        ("MPI_Abort", "called MPI_Abort with code 8"),
    ],
)
def test_fortran(work, build, case, words):
    finding = crash(work, build(f"{PLANTED}.f90", ()), case)
    assert words in finding["evidence"]
    assert code_of(finding) == ("fail", line_of(case, ".f90"))


@pytest.mark.parametrize(
    ("launch", "case", "words", "mark"),
    [
        ([], "segv", "got SIGSEGV", "segv"),
        ([], "at_end", "ValueError: no mesh at https://***@host/mesh", "exception"),
        (["-m", "mpi4py"], "exception", "the Python exception ValueError", "exception"),
    ],
)
def test_python(work, mpi4py, launch, case, words, mark):
    python, env = mpi4py
    finding = crash(work, python, *launch, SOURCE / f"{PLANTED}.py", case, env=env)
    assert words in finding["evidence"]
    assert code_of(finding) == ("fail", line_of(mark, ".py"))


def test_a_python_exception_that_leaves_the_job_hanging(work, mpi4py):
    python, env = mpi4py
    work.start([MPIEXEC, "-n", 2, *RUN, python, SOURCE / f"{PLANTED}.py", "exception"], env=env)
    wait_until(lambda: "1. Crash in fail" in work.ranktap("report", "run.cali", status=None).stdout)

    # The barrier that the failed rank never reaches is a symptom.
    def positions():
        return work.ranktap("report", "run.cali").stdout

    wait_until(lambda: "MPI_Barrier" in positions() and "MPI_Finalize" in positions())
    assert [finding["kind"] for finding in work.report()["findings"]] == ["crash"]


def test_a_python_exception_that_was_only_kept_is_no_crash(work, mpi4py):
    python, env = mpi4py
    work.run([*RUN, python, SOURCE / f"{PLANTED}.py", "kept"], env=env)
    assert "crash" not in [finding["kind"] for finding in work.report()["findings"]]


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_rebuilt_program_is_not_trusted_for_names(work, build_id):
    command = [MPICC, "-g", f"-Wl,--build-id={build_id}", SOURCE / f"{PLANTED}.c", "-o", "app"]
    work.run(command)
    work.run([*RUN, "./app", "segv"], status=None)
    assert code_of(crash_of(work)) == ("store", line_of("segv"))

    shutil.copy("/bin/true", work / "app")
    finding = crash_of(work)
    assert "app is gone or has changed since the run" in finding["evidence"]
    assert finding["code"]["function"].startswith("app+0x")


@pytest.mark.parametrize("handler", ["", "_exit", "MPI_Abort", "flag", "jump"])
def test_a_cancelled_job_did_not_crash(work, program, handler):
    job, ranks = start(work, program, "healthy", handler)
    for pid in ranks:
        try:
            os.kill(pid, signal.SIGTERM)
        except ProcessLookupError:  # The launcher was quicker.
            pass
    assert "crash" not in kinds_after(work, job)


@pytest.mark.parametrize("case", ["sigwait", "signalfd"])
def test_a_job_that_takes_its_cancellation_with_no_handler(work, program, case):
    job = work.start([*RUN, program, case])
    wait_until(lambda: (work / "pid-0").exists())
    job.terminate()

    assert "crash" not in kinds_after(work, job)
    assert "may be its answer to being cancelled" in work.report()["findings_note"]


def test_a_job_whose_output_lost_its_reader_did_not_crash(work, program):
    job = work.start([*RUN, program, "no_reader"])
    assert "crash" not in kinds_after(work, job)
    assert job.returncode == -signal.SIGPIPE


def test_a_job_whose_launcher_is_killed_did_not_crash(work, program):
    job, _ = start(work, program, "healthy")
    job.kill()
    assert "crash" not in kinds_after(work, job)


def test_a_job_that_is_cancelled_while_suspended_did_not_crash(work, program):
    job, ranks = start(work, program, "healthy")
    for pid in ranks:
        os.kill(pid, signal.SIGSTOP)
    time.sleep(1)

    os.kill(ranks[0], signal.SIGTERM)
    os.kill(ranks[0], signal.SIGCONT)
    assert "crash" not in kinds_after(work, job)


def test_a_rank_that_was_only_stopped_did_not_crash(work, program):
    job, ranks = start(work, program, "healthy")
    os.kill(ranks[1], signal.SIGSTOP)
    time.sleep(1)

    os.kill(ranks[0], signal.SIGTERM)
    assert "crash" not in kinds_after(work, job)


@timing_may_disturb
def test_sigkill_for_all_gives_the_last_stack_but_no_finding(work, program):
    job, ranks = start(work, program, "hoard")
    time.sleep(1)
    subprocess.run(["kill", "-KILL", *map(str, ranks)], stderr=subprocess.DEVNULL)

    assert "crash" not in kinds_after(work, job)
    note = work.report()["findings_note"]
    assert re.search(r"The largest was rank 1, outside MPI, last seen in hoard .* It had \d", note)


@pytest.mark.skipif(not OPEN_MPI, reason="MPICH's launcher kills the survivors at once")
def test_a_rank_that_is_killed_before_the_others(work, program):
    job, ranks = start(work, program, "hoard")
    time.sleep(1)
    os.kill(ranks[1], signal.SIGKILL)
    job.communicate(timeout=60)

    finding = crash_of(work)
    assert (finding["ranks"], code_of(finding)[0]) == ([1], "hoard")
    assert "as from SIGKILL" in finding["evidence"] and "not short" in finding["evidence"]


MOUNTS = "unshare --map-root-user --mount mount --bind /dev/null /proc/meminfo"


@pytest.mark.skipif(
    subprocess.run(MOUNTS, shell=True, capture_output=True).returncode != 0,
    reason="this machine allows no user and mount namespaces",
)
@pytest.mark.parametrize("pool", ["node", "cgroup"])
def test_sigkill_as_memory_runs_out(work, program, pool):
    """The kernel's files are made up here, and the test plays its killer."""
    (work / "cgroup/memory").mkdir(parents=True)
    (work / "meminfo").touch()

    def show(used_kib):
        node_kib = used_kib if pool == "node" else 0
        texts = {"meminfo": f"MemTotal: 200000 kB\nMemAvailable: {200000 - node_kib:6} kB\n"}
        if pool == "cgroup":  # In both versions.
            texts["cgroup/memory.max"] = texts["cgroup/memory/memory.limit_in_bytes"] = "204800000"
            texts["cgroup/memory.stat"] = f"anon {used_kib * 1024:9}\nshmem 0\n"
            texts["cgroup/memory/memory.stat"] = f"cache 0\ntotal_rss {used_kib * 1024:9}\n"
        for name, text in texts.items():
            with open(os.open(work / name, os.O_WRONLY | os.O_CREAT), "w") as file:
                file.write(text)

    show(100000)
    mounts = 'mount --bind meminfo /proc/meminfo && mount --bind cgroup /sys/fs/cgroup && exec "$@"'
    prefix = ["unshare", "--map-root-user", "--mount", "sh", "-c", mounts, "sh"]
    job = work.start([*prefix, MPIEXEC, "-n", 2, *RUN, program, "hoard", "gated"])
    wait_until(lambda: (work / "pid-0").exists())
    show(199000)
    (work / "go").touch()

    wait_until(lambda: (work / "pid-1").exists())
    time.sleep(1)
    os.kill(int((work / "pid-1").read_text()), signal.SIGKILL)
    job.communicate(timeout=60)

    finding = crash_of(work)
    assert (finding["ranks"], code_of(finding)[0]) == ([1], "hoard")
    assert f"of its {pool}'s" in finding["evidence"]
    assert "points to running out of memory" in finding["evidence"]
