"""Programs must run as they do alone, however they reach their runtime, and regions count once."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ARCHIVE, LIBRARY, LINK, MPICC, PREFIX
from teams import FLAGS, HERE, TWO_THREADS, diagnose, region

EXPLICIT = "spot(output=run.cali,profile.openmp)"
SUM = "53360\n"  # What the case "constructs" prints.
PLUGINS = {"RANKTAP_PLUGIN_PATH": PREFIX / "lib/ranktap"}


def library_path(compiler, name):
    return subprocess.check_output([compiler, f"-print-file-name={name}"], text=True).strip()


def check_constructs(run):
    assert [row["calls"] for row in run["openmp"]["regions"]] == [5] * 9
    for name in ("dynamic", "reductions", "outer", "cancelled", "inside_alone"):
        assert region(run, name)["threads"] == 2
    assert region(run, "alone")["threads"] == 1

    assert sum(row["time"] for row in run["openmp"]["regions"]) <= run["time"]["max"]
    assert all(r["imbalance"] + r["overhead"] <= r["time"] + 1e-6 for r in run["openmp"]["regions"])


def test_every_construct(work, build, compiler):
    result = diagnose(work, build("test/openmp/regions.c", FLAGS, compiler), "constructs")
    assert result.stdout == SUM
    check_constructs(work.report())


def test_gcc_s_code_on_llvm_s_runtime_counts_once(work, build, clang):
    (work / "libgomp.so.1").symlink_to(library_path("clang", "libomp.so.5"))
    program = build("test/openmp/regions.c", FLAGS)
    diagnose(work, program, "stacks", env={"LD_LIBRARY_PATH": work.folder})
    rows = work.report()["openmp"]["regions"]
    assert [(row["function"], row["calls"], row["threads"]) for row in rows] == [("left", 2, 2)]


@pytest.mark.parametrize(
    "link",
    [LINK, ["-lgomp", "-Wl,-z,now", *LINK], [str(ARCHIVE), "-lm"]],
    ids=["shared", "after_libgomp", "static"],
)
def test_linked(work, build, link):
    program = build("test/openmp/regions.c", (*FLAGS, *link))
    assert work.run([program, "constructs"], env=TWO_THREADS).stdout == SUM
    assert work.run([program, "constructs"], EXPLICIT, {**TWO_THREADS, **PLUGINS}).stdout == SUM
    check_constructs(work.report())


def test_the_archive_serves_ompt(work, build, clang):
    program = build("test/openmp/regions.c", (*FLAGS, str(ARCHIVE), "-lm"), clang)
    assert work.run([program, "constructs"], EXPLICIT, {**TWO_THREADS, **PLUGINS}).stdout == SUM
    check_constructs(work.report())


@pytest.mark.parametrize(
    "link",
    [LINK, [str(ARCHIVE), "-lm"], [str(LIBRARY), LINK[1]]],
    ids=["shared", "static", "by_soname"],
)
def test_a_program_that_needs_only_what_we_export_keeps_its_threads(work, build, link):
    program = build("test/openmp/only_starts.c", (*FLAGS, "-Wl,--as-needed", *link))
    assert work.run([program], env=TWO_THREADS).stdout == "2\n"
    if str(LIBRARY) not in link:
        assert "libgomp" in work.run(["readelf", "-d", program]).stdout


def test_without_mpi_only_the_option_itself_starts_a_profile(work, build):
    program = build("test/openmp/only_starts.c", FLAGS, "cc")
    env = {**TWO_THREADS, "LD_PRELOAD": LIBRARY}
    work.run([program], "spot(output=run.cali,diagnose)", env)
    assert not (work / "run.cali").exists()

    work.run([program], EXPLICIT, env)
    assert [row["calls"] for row in work.report()["openmp"]["regions"]] == [1]


def test_switched_off(work, build, compiler):
    program = build("test/openmp/regions.c", FLAGS, compiler)
    config = "spot(output=run.cali,diagnose,profile.openmp=false)"
    result = work.run([program, "constructs"], config, {**TWO_THREADS, "LD_PRELOAD": LIBRARY})
    run = work.report()
    assert result.stdout == SUM and "openmp" not in run and "openmp" not in run["efficiency"]


def test_a_forked_child_leaves_the_journal_alone(work, build):
    diagnose(work, build("test/openmp/regions.c", FLAGS), "forks")
    run = work.report()
    assert run["openmp"]["regions"] == [region(run, "forks")]
    assert region(run, "forks")["calls"] == 1


def test_a_region_that_starts_while_its_thread_waits_in_another(work, build):
    assert diagnose(work, build("test/openmp/regions.c", FLAGS), "targets").stdout == "160\n"
    assert region(work.report(), "targets")["calls"] == 20


def test_the_calls_of_old_compilers(work, build):
    assert diagnose(work, build("test/openmp/old_calls.c", FLAGS)).stdout == "6\n"
    rows = work.report()["openmp"]["regions"]
    assert [(row["function"], row["calls"], row["threads"]) for row in rows] == [("body", 3, 2)]


@pytest.mark.parametrize("source", ["smooth.f90", "smooth.cpp"])
def test_other_languages(work, build, source):
    diagnose(work, build(f"test/openmp/{source}", FLAGS))
    found = region(work.report(), "smooth", source)
    assert (found["calls"], found["threads"]) == (4, 2) and "grid::smooth" in found["function"]


@pytest.mark.parametrize("way", ["preloaded", "by_variable"])
def test_another_ompt_tool_keeps_working(work, build, clang, way):
    tool = build("test/openmp/other_tool.c", ("-shared", "-fPIC"), "clang")
    env = {"LD_PRELOAD": f"{LIBRARY} {tool}"}
    if way == "by_variable":
        env = {"LD_PRELOAD": LIBRARY, "OMP_TOOL_LIBRARIES": tool}

    program = build("test/openmp/regions.c", FLAGS, clang)
    result = work.run([program, "stacks"], "spot(output=run.cali,diagnose)", {**TWO_THREADS, **env})
    assert result.stdout == "region\n" * 2

    run = work.report()
    assert "openmp" not in run
    assert {"name": "profile.openmp", "reason": "another tool has OMPT"}.items() <= next(
        one for one in run["left_out"] if one["name"] == "profile.openmp"
    ).items()


def test_another_wrapper_of_libgomp_keeps_working(work, build):
    tool = build("test/openmp/other_tool.c", ("-shared", "-fPIC", "-DWRAPS_LIBGOMP"), "cc")
    program = build("test/openmp/regions.c", FLAGS)
    for preload in (f"{LIBRARY} {tool}", f"{tool} {LIBRARY}"):
        result = work.run([program, "stacks"], EXPLICIT, {**TWO_THREADS, "LD_PRELOAD": preload})
        assert result.stdout == "region\n" * 2
        assert [row["calls"] for row in work.report()["openmp"]["regions"]] == [2]


def build_with_own_libgomp(work, name):
    """As Python's wheels have it: a copy of the runtime under another name."""
    runtime = Path(library_path(MPICC, "libgomp.so.1")).read_bytes()
    soname = f"libgomp-{name}.so".encode()
    (work / soname.decode()).write_bytes(runtime.replace(b"libgomp.so.1", soname))

    compiler = ["cc", "-g", "-O2", "-fPIC", f"-DNAME=count_{name}"]
    work.run([*compiler, "-fopenmp", "-c", HERE / "extension.c"])
    work.run([*compiler, "-shared", "extension.o", soname.decode(), "-o", f"{name}.so"])


def test_python_with_several_runtimes(work, mpi4py):
    for name in "abc":
        build_with_own_libgomp(work, name)

    expected = {"count_a": 3, "count_b": 2, "count_c": 1}
    if shutil.which("clang"):
        flags = ["-g", "-O2", "-fPIC", "-shared", "-fopenmp", "-DNAME=count_d"]
        work.run(["clang", *flags, HERE / "extension.c", "-o", "d.so"])
        expected["count_d"] = 1

    python, env = mpi4py
    result = diagnose(
        work, python, HERE / "extensions.py", env={**env, "LD_LIBRARY_PATH": work.folder}
    )
    assert result.stdout.split() == ["4951"] * sum(expected.values())

    rows = work.report()["openmp"]["regions"]
    assert {row["function"]: row["calls"] for row in rows} == expected
    folded = work.ranktap("report", "--format=folded", "run.cali").stdout
    bodies = [stack for stack in folded.splitlines() if "[OpenMP]" in stack]
    assert bodies and all(re.match(r"<module>;call;count_", stack) for stack in bodies)


def test_a_stripped_region_is_named_after_its_starter(work, build):
    diagnose(work, build("test/openmp/smooth.cpp", (*FLAGS, "-s", "-rdynamic", "-fno-inline")))
    (row,) = work.report()["openmp"]["regions"]
    assert row["function"].startswith("grid::smooth") and row["location"].startswith("smooth+0x")
