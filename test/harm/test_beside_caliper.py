"""ranktap and the real Caliper in one process. Most tests use a stand-in for its library; CALIPER
names the prefix of a real one, built with the same MPI."""

import os
import re
import subprocess

import pytest
from harness import INCLUDE, LIBRARY, LINK, MPICXX, RANKTAP, SANITIZE, SOURCE, mpi_calls, regions

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="a sanitizer must be loaded first")

SHARED = ("-shared", "-fPIC")
SOLVE = {
    ("solve",),
    ("solve", "c_loop"),
    ("solve", "steps"),
    ("solve", "steps", "inner"),
    ("solve", "steps", "inner", "MPI_Barrier"),
}
CONFIG = "spot(output=run.cali,profile.mpi)"


def paths(run):
    return {path for path in regions(run) if not path[0].startswith("MPI_")}


@pytest.fixture
def caliper(build):
    return build("test/harm/caliper_double.cpp", SHARED)


@pytest.fixture
def user(build, caliper):
    return build("test/harm/caliper_user.cpp", (caliper,))


def test_both_get_the_regions_under_run(work, user):
    alone = work.run([user])
    assert "begin 23 c_loop" in alone.stdout and "step is 2.5" in alone.stdout
    assert work.ranktap("run", user) == alone
    run = work.report()
    assert paths(run) == SOLVE and float(run["metadata"]["size"]) == 1.5


@pytest.mark.parametrize("config", [None, CONFIG])
@pytest.mark.parametrize("first", ["ranktap", "caliper"])
def test_preloaded_in_either_order(work, user, caliper, first, config):
    order = f"{LIBRARY}:{caliper}" if first == "ranktap" else f"{caliper}:{LIBRARY}"
    assert work.run([user], env={"LD_PRELOAD": order, "RANKTAP_CONFIG": config}) == work.run([user])
    assert (work / "run.cali").exists() == bool(config)


@pytest.mark.parametrize(
    ("config", "output"), [("runtime-report", "run.cali"), (CONFIG, "ranktap.cali")]
)
def test_cali_config_is_left_to_caliper(work, user, config, output):
    result = work.ranktap("run", user, config=config)
    (message,) = result.stderr.splitlines()
    assert f"ranktap writes {output}" in message
    assert [path.name for path in work.folder.iterdir()] == [output]
    assert paths(work.report(output)) == SOLVE


@pytest.mark.parametrize(
    "link", [("-s",), ("-rdynamic",), LINK], ids=["stripped", "exported", "relinked"]
)
def test_a_static_caliper_keeps_its_config_and_the_mpi_calls_are_profiled(work, build, link):
    program = build("test/harm/caliper_user.cpp", (SOURCE / "test/harm/caliper_double.cpp", *link))
    alone = work.run([program])
    assert "init" in alone.stdout and "begin 23 c_loop" in alone.stdout

    result = work.ranktap("run", program, config=CONFIG)
    (message,) = result.stderr.splitlines()
    assert result.stdout == alone.stdout
    assert "linked statically" in message and "writes ranktap.cali" in message
    assert [path.name for path in work.folder.iterdir()] == ["ranktap.cali"]
    assert mpi_calls(work.report("ranktap.cali"))["MPI_Barrier"] == 1


@pytest.mark.parametrize("way", ["ranktap_first", "caliper_first", "dlopen"])
def test_a_relinked_program_keeps_a_library_that_was_built_with_caliper(
    work, build, caliper, user, way
):
    library = build("test/harm/caliper_user.cpp", ("-DLIBRARY", *SHARED, caliper))
    theirs = ("-Wl,--no-as-needed", library, caliper)
    link = {"ranktap_first": (*LINK, *theirs), "caliper_first": (*theirs, *LINK), "dlopen": LINK}
    # Unoptimised, our C++ classes' members are symbols too.
    program = build("test/harm/caliper_mixed.cpp", ("-O0", *link[way]))
    command = [program, library] if way == "dlopen" else [program]

    assert work.run(command) == work.run([user])
    assert work.run(command, env={"RANKTAP_CONFIG": CONFIG}) == work.run([user])
    found = paths(work.report())
    assert {("outer",), ("outer", "own_loop")} <= found
    assert ({("outer", *path) for path in SOLVE} <= found) == (way != "caliper_first")


def test_a_caliper_that_is_loaded_late_keeps_its_output(work, build, caliper):
    library = build("test/harm/caliper_user.cpp", ("-DLIBRARY", *SHARED, caliper))
    result = work.run([build("test/harm/caliper_mixed.cpp"), library], CONFIG)
    assert ["writes ranktap.cali" in line for line in result.messages] == [True]
    assert [path.name for path in work.folder.iterdir()] == ["ranktap.cali"]


def test_every_function_is_exported_under_both_names(work):
    names = set(work.run(["nm", "-D", "--defined-only", LIBRARY]).stdout.split()[2::3])
    plain = {name for name in names if name.startswith("cali_")}
    assert len(plain) > 70

    # These record nothing, or use types that only our headers have. So Caliper keeps their names.
    own_only = re.compile("variant_|SHROUD|bufferify|BufferedRegionProfile|type2string|string2type")
    renamed = {name for name in names if "ranktap_cali_" in name and not own_only.search(name)}
    assert {f"ranktap_{name}" for name in plain} == renamed


def test_our_headers_use_none_of_calipers_symbols(work):
    for source in ("test/harm/caliper_macros.cpp", "test/api/scopes.cpp"):
        work.run([MPICXX, "-O0", "-c", *INCLUDE, SOURCE / source, "-o", "code.o"])
        symbols = work.run(["nm", "--extern-only", "code.o"]).stdout.split()
        theirs = [name for name in symbols if re.match("cali_|_ZNK?4cali", name)]
        assert theirs and [name for name in theirs if "ranktap" not in name] == []


@pytest.mark.skipif("CALIPER" not in os.environ, reason="CALIPER does not name a real Caliper")
def test_the_real_caliper(work, build):
    prefix, source = os.environ["CALIPER"], "test/harm/caliper_macros.cpp"
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lcaliper"]
    subprocess.run([MPICXX, SOURCE / source, "-o", work / "app", *flags], check=True)
    theirs = "runtime-report(output=stdout,profile.mpi,region.count)"

    def without_times(result):
        return re.sub(r" +\d+\.\d+", "", result.stdout)

    alone = work.mpirun(2, "./app", config=theirs)
    assert "MPI_Barrier" in alone.stdout
    beside = work.mpirun(2, RANKTAP, "run", "./app", config=theirs)
    assert without_times(beside) == without_times(alone)

    work.mpirun(2, build(source), config="spot(output=own.cali,profile.mpi)")
    own, mirrored = regions(work.report("own.cali")), regions(work.report())
    assert len(own) > 8 and all(mirrored[path]["calls"] == own[path]["calls"] for path in own)
