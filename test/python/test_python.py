"""Python's frames in samples and call sites.

The tests run on Debian's Python, on those that `config/setup ci` installs, and on any in $PYTHONS.
"""

import functools
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from harness import MPIEXEC, RANKTAP, SANITIZE, SOURCE, mpi_calls, timing_may_disturb

sys.path += [str(SOURCE / "test/hangs"), str(SOURCE / "test/mpi")]
from endings import wait_until  # noqa: E402
from hung_jobs import alarms, await_finding, look  # noqa: E402

HERE = Path(__file__).resolve().parent
DEBIAN = "/usr/bin/python3"
PYTHONS = [DEBIAN, *os.environ.get("PYTHONS", "").split()]
PYTHONS += sorted(map(str, SOURCE.glob(".venv/pythons/*/bin/python3")))

SAMPLING = "sampling,sample.frequency=1000,sample.clock=wall"

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="Python is not built with the sanitizer")
each_python = pytest.mark.parametrize("python", PYTHONS, ids=lambda path: Path(path).parts[-3])


def line_of(source, mark):
    lines = (HERE / source).read_text().splitlines()
    (number,) = [i for i, line in enumerate(lines, 1) if re.search(rf"line: {mark}\b", line)]
    return f"{HERE / source}:{number}"


@pytest.fixture
def run_script(work, build):
    library = build("test/python/native.c", ("-shared", "-fPIC"))

    def run(python, options, script, *arguments, **more):
        command = [RANKTAP, "run", "-c", f"spot(output=run.cali,{options})", "--"]
        command += [python, "-B", HERE / script, library, *arguments]
        return work.mpirun(1, *command, config=None, timeout=60, **more)

    return run


def stacks_of(work):
    """Microseconds by stack. A method goes without its class, which only newer versions know."""
    stacks = {}
    for line in work.ranktap("report", "--format=folded", "run.cali").stdout.splitlines():
        stack, time = line.rsplit(" ", 1)
        stack = re.sub(r"\b(Made|Thread)\.", "", stack)
        stacks[stack] = stacks.get(stack, 0) + int(time)
    return stacks


def assert_mostly(stacks, function, pattern):
    """Most of the time inside `function` is in stacks that match."""
    inside = {stack: time for stack, time in stacks.items() if function in stack.split(";")}
    matching = sum(time for stack, time in inside.items() if re.fullmatch(pattern, stack))
    assert matching > sum(inside.values()) / 2, inside or stacks


def sites_of(run, call):
    return {
        tuple(f"{frame['function']} {frame['location']}" for frame in site["frames"]): site["calls"]
        for site in run["callsites"]
        if site["call"] == call
    }


@each_python
@timing_may_disturb
def test_samples_join_python_and_native_frames(work, run_script, python):
    assert run_script(python, SAMPLING, "stacks.py").messages == []
    stacks = stacks_of(work)

    main, thread = "<module>;main", "_bootstrap;_bootstrap_inner;run"
    native = "(;[^;]+)*"
    wanted = {
        "plain": f"{main};plain;spin{native}",
        "größe_λ": f"{main};größe_λ;spin{native}",
        "calls_native": f"{main};calls_native;native_spin{native}",
        "bare_count": f"{main};calls_assembly;bare_count",
        "queries": f"{main};queries;sqlite3_step{native}",
        "called_back": f"{main};calls_back;native_call_back;called_back;spin{native}",
        "generator": f"{main};consumes;generator;spin{native}",
        "coroutine": f"{main};run;.*;awaits;coroutine;spin{native}",
        "constructs": f"{main};constructs;__init__;spin{native}",
        "recurse": rf"\(deeper\)(;recurse){{100,}};spin{native}",
        "in_thread": f"{thread};in_thread;spin{native}",
        "sleeps": f"{thread};sleeps;[^;]*(sleep|select){native}",
    }
    for function, pattern in wanted.items():
        assert_mostly(stacks, function, pattern)

    assert not [stack for stack in stacks if ";spin" in stack and re.search("(^|;)_?Py", stack)]

    sampling = work.report()["sampling"]
    (spin,) = [entry for entry in sampling["functions"] if entry["function"] == "spin"]
    assert spin["module"] == "Python"
    lines = [entry["location"] for entry in sampling["lines"] if entry["function"] == "spin"]
    assert lines[0] == line_of("stacks.py", "spin")


@each_python
def test_call_sites_are_the_lines_that_python_itself_gives(work, run_script, python):
    result = run_script(python, "mpi.callsites", "sites.py")
    wanted = {(site,): calls for site, calls in json.loads(result.stdout).items()}
    wanted[(f"native_barrier {line_of('native.c', 'native')}",)] = 1

    assert len(wanted) > 90 and result.messages == []
    assert sites_of(work.report(), "MPI_Barrier") == wanted


@each_python
def test_the_interpreter_may_do_anything_meanwhile(work, run_script, python):
    options = "sampling,sample.frequency=10000,sample.clock=wall,mpi.callsites"
    result = run_script(python, options, "stress.py", os.environ.get("STRESS_SECONDS", 0.4))
    assert result.stdout == "finished\n"

    run = work.report()
    assert run["complete"] and mpi_calls(run)["MPI_Finalize"] == 1
    ((site,),) = sites_of(run, "MPI_Barrier")
    assert site.endswith(f"__del__ {line_of('stress.py', 'dies')}")
    assert any(";churn;" in stack for stack in stacks_of(work))


def test_deeper_sites_go_on_through_python(work, run_script):
    run_script(DEBIAN, "mpi.callsites=16", "sites.py")
    sites = sites_of(work.report(), "MPI_Barrier")

    step = f"Solver.step {line_of('sites.py', 'step')}", f"main {line_of('sites.py', 'main')}"
    assert [calls for frames, calls in sites.items() if frames[:2] == step] == [30]

    (frames,) = [frames for frames in sites if frames[0].startswith("native_barrier ")]
    assert frames[1] == f"main {line_of('sites.py', 'library')}"


@timing_may_disturb
def test_a_killed_job_keeps_its_names(work, run_script):
    run_script(DEBIAN, f"{SAMPLING},mpi.callsites", "stacks.py", "killed", status=None)
    run = work.report()

    assert not run["complete"]
    assert_mostly(stacks_of(work), "plain", "<module>;main;plain;spin.*")
    assert [*sites_of(run, "MPI_Init_thread")] == [(f"start {line_of('tiny_mpi.py', 'start')}",)]


@pytest.mark.alone
@timing_may_disturb
def test_the_cost_of_finding_lines_is_reported(work, run_script):
    run_script(DEBIAN, "diagnose,mpi.callsites=2", "many_calls.py")
    run = work.report()
    assert list(sites_of(run, "MPI_Barrier").values()) == [150000]

    (finding,) = [entry for entry in run["findings"] if entry["kind"] == "overhead"]
    assert "mpi.callsites=false" in finding["advice"]

    (own,) = [entry for entry in run["sampling"]["user_functions"] if entry["function"] == "calls"]
    assert own.get("mostly_in") != "(ranktap)"


def sample_installed(work, run_script, python, function):
    packages = work / "site-packages"
    packages.mkdir(exist_ok=True)
    shutil.copy(HERE / "installed.py", packages)
    run_script(python, SAMPLING, "uses_installed.py", packages, function)
    return work.report()["sampling"]


@timing_may_disturb
def test_a_packages_function_does_not_pass_for_a_system_call(work, run_script):
    sampling = sample_installed(work, run_script, DEBIAN, "select")
    assert sampling["user_functions"][0]["mostly_in"] == "select()"


@each_python
@pytest.mark.alone
@timing_may_disturb
def test_an_installed_function_keeps_its_lines_apart(work, run_script, python):
    sampling = sample_installed(work, run_script, python, "take_turns")
    seconds = {Path(row["location"]).name: row["self_time"]["avg"] for row in sampling["lines"]}
    short, long = (seconds[Path(line_of("installed.py", mark)).name] for mark in ("short", "long"))
    assert 1.3 < long / short < 8

    # The decorator's function is passed over.
    own = sampling["user_functions"][0]
    assert (own["function"], own["mostly_in"]) == ("<module>", "take_turns")


@pytest.fixture
def counter(build):
    return build("test/python/count_copies.c", ("-shared", "-fPIC", "-ldl"), "cc")


@each_python
def test_a_thread_finds_its_line_without_the_kernel(work, run_script, counter, python):
    result = run_script(python, "mpi.callsites", "many_calls.py", env={"LD_PRELOAD": counter})
    assert int(result.stdout) < 500

    site = f"calls {line_of('many_calls.py', 'calls')}"
    assert sites_of(work.report(), "MPI_Barrier") == {(site,): 150000}


def test_file_calls_need_no_call_sites_to_find_their_line_quickly(work, counter):
    config = "spot(output=run.cali,profile.io)"
    command = [RANKTAP, "run", "-c", config, DEBIAN, "-B", HERE / "small_writes.py"]
    assert 0 < int(work.run(command, env={"LD_PRELOAD": counter}).stdout) < 500
    assert [site["writes"] for site in work.report()["file_sites"] if site["writes"]] == [1000]


def test_the_option_leaves_native_frames(work, run_script):
    run_script(DEBIAN, "mpi.callsites,python=false", "sites.py")
    sites = sites_of(work.report(), "MPI_Barrier")
    assert len(sites) == 2 and not [site for (site,) in sites if ".py:" in site]


@timing_may_disturb
def test_mpi4py_and_numpy(work, mpi4py):
    python, env = mpi4py
    command = [RANKTAP, "run", "--", python, "-B", HERE / "uses_mpi4py.py"]
    assert work.mpirun(2, *command, config=None, env=env, timeout=60).messages == []
    run = work.report()

    def at(function, mark):
        return (f"{function} {line_of('uses_mpi4py.py', mark)}",)

    assert sites_of(run, "MPI_Barrier") == {at("meets", "barrier"): 10}
    assert sites_of(run, "MPI_Init_thread") == {at("<module>", "import"): 2}
    (broadcast,) = [call for call in run["mpi"] if call.startswith("MPI_Bcast")]
    assert sites_of(run, broadcast) == {at("shares", "pickled"): mpi_calls(run)[broadcast]}

    stacks = stacks_of(work)
    assert_mostly(stacks, "sorts", "<module>;sorts;.+")
    assert_mostly(stacks, "meets", "<module>;meets;MPI_Barrier")
    assert not [stack for stack in stacks if "_find_and_load" in stack]

    # NumPy's and Python's own code, native or not, counts for the script's nearest function.
    own = {entry["function"]: entry for entry in run["sampling"]["user_functions"]}
    assert set(own) <= {"<module>", "sorts", "meets", "shares"}
    assert own["sorts"]["location"] == line_of("uses_mpi4py.py", "sort")
    assert own["sorts"]["time"]["max"] > 0.1
    assert own["<module>"]["location"].startswith(str(HERE / "uses_mpi4py.py"))
    assert own["<module>"].get("mostly_in") != "<module>"


def test_waiting_for_pythons_lock_is_not_pickling(work, mpi4py):
    python, env = mpi4py
    command = [RANKTAP, "run", "--", python, SOURCE / "test/findings/suite/causes.py", "thread", 8]
    work.mpirun(1, *command, config=None, env=env, timeout=60)
    assert "pickling" not in [finding["kind"] for finding in work.report()["findings"]]


def test_an_embedded_python_may_restart_and_be_closed(work, build):
    ask = "import sysconfig; print(*sysconfig.get_config_vars('LIBDIR', 'INSTSONAME'), sep='/')"
    library = work.run([DEBIAN, "-c", ask]).stdout.strip()
    if not Path(library).exists():
        pytest.skip(f"{library} is not installed")

    config = f"spot(output=run.cali,{SAMPLING})"
    assert work.mpirun(1, build("test/python/embedding.c"), library, config=config).messages == []
    assert_mostly(stacks_of(work), "embedded", "main;run_script;<module>;embedded.*")


@pytest.mark.parametrize(
    "flags, reason",
    [
        (['-DVERSION="3.8.18"'], "this is Python 3.8, and only 3.9 to 3.14 can be read"),
        (['-DVERSION="3.15.0"'], "this is Python 3.15, and only 3.9 to 3.14 can be read"),
        (['-DVERSION="3.14.0"', "-DFREE_THREADED"], "this Python 3.14 is a free-threaded build"),
    ],
)
def test_another_python_keeps_native_frames_with_a_note(work, build, flags, reason):
    program = build("test/python/other_python.c", ("-rdynamic", *flags))
    assert work.mpirun(1, RANKTAP, "run", "--", program, config=None).messages == []

    ((site,),) = sites_of(work.report(), "MPI_Barrier")
    assert site.startswith("_PyEval_EvalFrameDefault ")
    assert reason in work.ranktap("report", "--format=json", "run.cali").stdout


def shows_signs_of_work(work, name):
    return "It shows signs of work" in (look(work, name) or {}).get("findings_note", "")


def test_a_loop_that_counts_or_times_its_naps_is_told_from_an_endless_one(work, build):
    library = build("test/python/native.c", ("-shared", "-fPIC"))
    jobs = {
        f"{loop}{number}": (python, loop)
        for number, python in enumerate(PYTHONS)
        for loop in ("endless", "counted", "timed", "tallied")
    }
    for name, (python, loop) in jobs.items():
        run = [RANKTAP, "run", "-c", f"output={name}.cali", "--", python, "-B"]
        work.start([MPIEXEC, "-n", 2, *run, HERE / "loops.py", library, loop])

    for number in range(len(PYTHONS)):
        assert "endless" in await_finding(work, f"endless{number}", "stuck_rank")["details"]

    for name, (python, loop) in jobs.items():
        if loop != "endless":
            wait_until(functools.partial(shows_signs_of_work, work, name))
            assert not alarms(look(work, name)), python
