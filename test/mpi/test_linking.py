"""Every way of getting the library into a program, and what it exports."""

import fnmatch
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from endings import names
from harness import (
    ARCHIVE,
    FULL,
    LIBRARY,
    LINK,
    MPICC,
    MPIEXEC,
    MPIFC,
    OPEN_MPI,
    PREFIX,
    RANKTAP,
    SOURCE,
    mpi_calls,
)

C = "test/mpi/partial.c"
STATIC = ("-Wl,-u,ranktap_version", ARCHIVE, "-pthread", "-ldl", "-lm")
# Each program's argument and the sends that it makes on two ranks.
PROGRAMS = {
    C: ("wildcard", 1),
    "test/mpi/exact/f_mpifh.f90": ("plain", 10),
    "test/mpi/exact/f_usempif08.f90": ("plain", 10),
}
OTHER_MPI = "mpich" if OPEN_MPI else "openmpi"
SERVES_OTHER_MPI = any(PREFIX.glob(f"lib/ranktap/mpi/{OTHER_MPI}-*"))


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


def defined(library, *options):
    lines = output_of("nm", "--defined-only", "--extern-only", *options, library).splitlines()
    return {line.split()[2].split("@")[0] for line in lines if len(line.split()) == 3}


def assert_profiles(work, *command, sends=1, **options):
    result = work.mpirun(2, *command, **options)
    assert result.messages == []
    run = work.report()
    assert run["complete"] and run["ranks"] == 2
    assert (mpi_calls(run)["MPI_Init"], mpi_calls(run)["MPI_Send"]) == (2, sends)
    return result


@pytest.mark.parametrize("source", PROGRAMS)
@pytest.mark.parametrize("way", ["shared", "static", "preloaded"])
def test_c_and_fortran(work, build, source, way):
    program = build(source, {"shared": tuple(LINK), "static": STATIC, "preloaded": ()}[way])
    argument, sends = PROGRAMS[source]
    env = {"LD_PRELOAD": LIBRARY} if way == "preloaded" else {}
    assert_profiles(work, program, argument, sends=sends, env=env)


def test_the_library_before_the_source(work):
    work.run([MPICC, *LINK, SOURCE / C, "-o", "app"])
    assert_profiles(work, "./app", "wildcard")


@pytest.mark.parametrize("static", [False, True])
def test_pkg_config(work, static):
    command = ["pkg-config", "--cflags", "--libs", *["--static"] * static, "ranktap"]
    flags = work.run(command, env={"PKG_CONFIG_PATH": PREFIX / "lib/pkgconfig"}).stdout
    flags = flags.replace("-lranktap", str(ARCHIVE)) if static else flags
    work.run([MPICC, SOURCE / "test/mpi/endings.c", "-o", "app", *shlex.split(flags)])
    assert ("libranktap" in output_of("readelf", "-d", work / "app")) != static
    assert_profiles(work, "./app", "clean", sends=10)


def test_a_static_mpi(work):
    if "-lmpich" not in output_of(MPICC, "-show").split():
        pytest.skip("only Debian's MPICH comes with an archive")
    needs = work.run(["pkg-config", "--static", "--libs", "mpich"], status=None).stdout
    flags = [flag for flag in shlex.split(output_of(MPICC, "-show")) if flag[:2] in ("-I", "-L")]
    mpi = [*flags, "-l:libmpich.a", *shlex.split(needs.replace("-lmpich", ""))]
    if work.run(["cc", SOURCE / C, *mpi], status=None).status:
        pytest.skip("libmpich.a does not link here")
    work.run(["cc", SOURCE / C, "-o", "app", *STATIC, *mpi])
    assert_profiles(work, "./app", "wildcard")


@pytest.mark.parametrize(("source", "binding"), [(C, "now"), *((s, "lazy") for s in PROGRAMS)])
def test_mpi_may_come_first_on_the_link_line(work, build, source, binding):
    shown = shlex.split(output_of(MPICC if source == C else MPIFC, "-show"))
    mpi = [flag for flag in shown if flag[:2] in ("-l", "-L")]
    program = build(source, (f"-Wl,--no-as-needed,-z,{binding}", *mpi, *LINK))

    argument, sends = PROGRAMS[source]
    assert work.mpirun(2, program, argument).messages == []
    calls = mpi_calls(work.report())
    assert (calls["MPI_Send"], calls["MPI_Finalize"]) == (sends, 2)


@pytest.mark.parametrize("link", [tuple(LINK), STATIC], ids=["shared", "static"])
def test_run_on_a_program_that_is_already_linked(work, build, link):
    assert_profiles(work, RANKTAP, "run", build(C, link), "wildcard")


@pytest.mark.parametrize("way", ["LD_PRELOAD", "run"])
def test_another_tool_behind_us_still_sees_calls(work, build, way):
    tool = build("test/mpi/other_tool.c", ("-shared", "-fPIC"))
    command = [RANKTAP, "run"] if way == "run" else []
    preload = tool if way == "run" else f"{LIBRARY}:{tool}"
    result = assert_profiles(
        work, "env", f"LD_PRELOAD={preload}", *command, build(C, ()), "wildcard"
    )
    assert "tool saw 1\n" in result.stdout


@pytest.mark.skipif(OPEN_MPI or not shutil.which("NPmpich2"), reason="needs netpipe-mpich2")
def test_run_netpipe(work):
    sizes = ["-l", 64, "-u", 256, "-p", 0, "-n", 20]
    assert work.mpirun(2, RANKTAP, "run", "--", "NPmpich2", *sizes, config=None).messages == []
    run = work.report()
    traffic, calls = run["p2p"], mpi_calls(run)
    assert traffic["messages_sent"] == calls["MPI_Send"] == calls["MPI_Recv"]
    assert traffic["bytes_sent"] == traffic["bytes_received"]
    # Each size that it lists goes both ways, 20 times in each of 3 trials.
    listed = [int(line.split()[0]) for line in (work / "np.out").read_text().splitlines()]
    assert 0 <= traffic["bytes_sent"] - sum(listed) * 2 * 20 * 3 < 0.5 * traffic["bytes_sent"]
    assert {(cell["from"], cell["to"]) for cell in run["matrix"]} == {(0, 1), (1, 0)}


def test_run_takes_its_config_from_the_option_then_the_environment(work):
    show = ["sh", "-c", 'echo "${RANKTAP_CONFIG:-$CALI_CONFIG}"; exit 5']
    default = "spot(output=run.cali,diagnose)"
    for option, variable, used in (
        ([], None, default),
        ([], "a", "a"),
        (["-c", "spot"], "a", "spot"),
    ):
        assert work.ranktap("run", *option, *show, config=variable, status=5).stdout == used + "\n"
    assert "cannot run" in work.ranktap("run", "./absent", status=1).stderr
    work.ranktap("run", status=2)


@pytest.fixture
def foreign(build):
    if not shutil.which(f"mpicc.{OTHER_MPI}"):
        pytest.skip("needs a second MPI")
    return build(C, (), f"mpicc.{OTHER_MPI}")


def test_another_mpi_is_served_or_passes_through_unharmed(work, foreign):
    command = [f"mpiexec.{OTHER_MPI}", "-n", 2, RANKTAP, "run", foreign, "wildcard"]
    result = work.run(command)
    assert result.stdout == "done\n"
    if SERVES_OTHER_MPI:
        assert (result.messages, mpi_calls(work.report())["MPI_Send"]) == ([], 1)
    else:
        (message,) = result.messages
        assert f"make install-mpi MPICC=/usr/bin/mpicc.{OTHER_MPI} PREFIX={PREFIX}" in message
        assert (names(work.folder), names(work.journals)) == ([], [])


@pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
@pytest.mark.parametrize("config", [None, FULL])
def test_a_weak_symbol_shows_only_what_the_mpi_has(work, build, mpi, config):
    if not any(PREFIX.glob(f"lib/ranktap/mpi/{mpi}-*")):
        pytest.skip(f"needs a back end for {mpi}")
    command = [f"mpiexec.{mpi}", "-n", 1, build("test/mpi/weak_symbols.c", (), f"mpicc.{mpi}")]
    alone = work.run(command).stdout
    assert work.run(command, config, {"LD_PRELOAD": LIBRARY}).stdout == alone
    if config:
        assert mpi_calls(work.report()).get("MPI_Send_c", 0) == alone.count("has MPI_Send_c")


def needed_by(program):
    return re.findall(r"NEEDED.*\[(.*?)\]", output_of("readelf", "-d", program))


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize(("compiler", "suffix"), [("mpicc", "c"), ("mpif90", "F90")])
@pytest.mark.parametrize("mpi", ["mpich", "openmpi"])
def test_linking_leaves_the_program_its_own_mpi(work, mpi, compiler, suffix, linker):
    if not (shutil.which(f"{compiler}.{mpi}") and shutil.which(f"ld.{linker}")):
        pytest.skip(f"needs {compiler}.{mpi} and ld.{linker}")
    source = SOURCE / f"test/mpi/few_calls.{suffix}"
    command = [f"{compiler}.{mpi}", f"-fuse-ld={linker}", "-Wl,--as-needed", source]
    work.run([*command, "-o", "alone"])
    work.run([*command, "-o", "app", *LINK])
    assert needed_by(work / "app") == ["libranktap.so.0", *needed_by(work / "alone")]

    result = work.run([f"mpiexec.{mpi}", "-n", 1, "./app"], FULL)
    assert result.stdout == "done\n"
    if mpi == OTHER_MPI and not SERVES_OTHER_MPI:
        (message,) = result.messages
        assert "MPI is not profiled" in message
    else:
        assert mpi_calls(work.report())["MPI_Barrier"] == 3


def test_cmake_leaves_the_program_its_own_mpi(work, foreign):
    if not shutil.which("cmake"):
        pytest.skip("needs cmake")
    (work / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(app C)\n"
        "find_package(MPI REQUIRED)\nfind_package(ranktap REQUIRED)\n"
        f"add_executable(app {SOURCE / C})\n"
        "target_link_libraries(app MPI::MPI_C ranktap::ranktap)\n"
    )
    compiler = shutil.which(f"mpicc.{OTHER_MPI}")
    work.run(["cmake", f"-DCMAKE_PREFIX_PATH={PREFIX}", f"-DMPI_C_COMPILER={compiler}", "."])
    work.run(["cmake", "--build", "."])
    assert needed_by(work / "app") == ["libranktap.so.0", *needed_by(foreign)]


def test_the_archive_does_not_link_with_another_mpi(work, foreign):
    result = work.run([f"mpicc.{OTHER_MPI}", SOURCE / C, *STATIC], status=1)
    assert "undefined reference" in result.stderr


def test_a_program_that_was_linked_without_its_mpi_still_runs(work):
    rpath = f"-Wl,-rpath,{PREFIX}/lib"
    source = SOURCE / "test/mpi/few_calls.c"
    work.run([MPICC, "-Wl,--as-needed", source, "-o", "app", LIBRARY, rpath])
    assert work.mpirun(2, "./app").messages == []
    assert mpi_calls(work.report())["MPI_Barrier"] == 6


def test_the_link_stub_has_the_interface_and_nothing_that_is_wrapped():
    def described(library):
        lines = output_of("readelf", "--dyn-syms", "--wide", library).splitlines()
        rows = [line.split() for line in lines if re.match(r" *\d+:", line) and " UND " not in line]
        return {(row[-1], row[3], row[3] == "FUNC" or row[2]) for row in rows if row[3] != "NOTYPE"}

    wanted = {row for row in described(LIBRARY) if row[0].startswith(("ranktap_", "cali_"))}
    assert {kind for _, kind, _ in wanted} == {"FUNC", "OBJECT", "TLS"}
    assert described(PREFIX / "lib/ranktap/link-stub.so") == wanted


@pytest.mark.parametrize("compiler", [MPICC, "cc"], ids=["with MPI", "without"])
def test_finding_mpi_does_not_wait_for_the_loader(work, build, compiler):
    source = "test/mpi/asks_while_loading.c"
    library = build(source, ("-DLIBRARY", "-shared", "-fPIC"), "cc")
    program = build(source, ("-Wl,--no-as-needed", "-rdynamic", "-pthread", "-ldl"), compiler)
    result = work.run([program, library], env={"LD_PRELOAD": LIBRARY}, timeout=30)
    assert result.stdout == "finalized: 0\n"


@pytest.mark.parametrize("compiler", [MPICC, "cc"], ids=["with MPI", "without"])
def test_a_program_that_looks_for_its_mpi_does_not_find_us(work, build, compiler):
    program = build("test/mpi/looks_for_mpi.c", ("-Wl,--no-as-needed", "-ldl"), compiler)
    alone = work.run([program]).stdout
    assert ("libmpi" in alone) == (compiler == MPICC)
    assert work.run([program], FULL, {"LD_PRELOAD": LIBRARY}).stdout == alone


def test_run_around_the_launcher(work, build):
    assert work.ranktap("run", MPIEXEC, "-n", 2, build(C, ()), "wildcard").messages == []
    assert work.report()["ranks"] == 2


def test_every_function_is_wrapped_or_listed(build):
    libraries = re.findall(r"=> (\S*libmpi(?:ch)?\.so\S*)", output_of("ldd", build(C, ())))
    theirs = {name[5:] for name in defined(libraries[0], "-D") if name.startswith("PMPI_")}
    ours = {name[4:] for name in defined(ARCHIVE) if name.startswith("MPI_")}
    rules = [
        line.split("|") for line in (SOURCE / "lib/job/mpi/rules.txt").read_text().splitlines()
    ]
    listed = " ".join(rule[0] for rule in rules if rule[-1].strip() == "unwrapped").split()
    unwrapped = {name for pattern in listed for name in fnmatch.filter(theirs, pattern)}
    assert len(theirs) > 400 and theirs - unwrapped - ours == set()


EXPORTED = "MPI_|cali_|ranktap_|__caliper_mod_MOD_|_ZN4cali|ompt_start_tool$"


def test_exports_and_needs():
    wrapped = set(re.findall(r"(\w+);", (SOURCE / "config/exports.map.in").read_text()))
    shared = defined(LIBRARY, "-D") - wrapped
    for exports in SOURCE.glob("lib/modes/*/exports"):
        for pattern in exports.read_text().split():
            shared -= set(fnmatch.filter(shared, pattern))

    for symbols in (shared, defined(ARCHIVE) - wrapped):
        assert "MPI_Send" in symbols
        assert {name for name in symbols if not re.match(EXPORTED, name)} == set()
    needed = re.findall(r"NEEDED.*\[(.*?)\.so", output_of("readelf", "-d", LIBRARY))
    assert {name for name in needed if not name.startswith("ld-")} <= {"libc", "libm"}


def test_mpi4py_chooses_the_mpi_that_it_would_alone(work):
    """PyPI's build looks for MPI in the process first, and there finds whatever we export."""
    command = [sys.executable, "-c", "from mpi4py import _mpiabi; print(_mpiabi._get_mpiabi())"]
    alone = work.run(command, status=None)
    if alone.status:
        pytest.skip("this needs PyPI's mpi4py, and a libmpi.so for it")
    assert work.run([RANKTAP, "run", "--", *command]).stdout == alone.stdout
