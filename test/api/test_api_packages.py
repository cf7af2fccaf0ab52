"""CMake and pkg-config find a tree that is no longer where it was installed."""

import shutil

import pytest
from harness import MPICC, PREFIX, SANITIZE, SOURCE, mpi_calls, regions

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="these builds know no sanitizer")
CALIPER = "lib/ranktap/caliper"
PROGRAM = SOURCE / "test/api/script.c"


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moved")
    for part in ("include", "lib"):
        shutil.copytree(PREFIX / part, folder / part, symlinks=True)
    return folder


def check_program(work, program, moved):
    assert str(moved) in work.run(["ldd", program]).stdout
    work.mpirun(1, program, "init", "barrier", "finalize")
    assert mpi_calls(work.report())["MPI_Barrier"] == 1


@pytest.mark.parametrize(
    ("package", "target", "place"),
    [("ranktap", "ranktap::ranktap", "."), ("caliper", "caliper", CALIPER)],
)
def test_cmake_even_with_mpi_listed_first(work, moved, package, target, place):
    (work / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        project(user C)
        find_package(MPI REQUIRED)
        find_package({package} 0.1 REQUIRED)
        file(SIZE ${{{package}_INCLUDE_DIR}}/caliper/cali.h size)
        add_executable(program {PROGRAM})
        target_link_libraries(program MPI::MPI_C {target})
    """)
    search = [f"-DCMAKE_PREFIX_PATH={moved / place}", f"-DMPI_C_COMPILER={shutil.which(MPICC)}"]
    work.run(["cmake", "-S", ".", "-B", "out", *search])
    work.run(["cmake", "--build", "out"])
    check_program(work, work / "out/program", moved)


@pytest.mark.parametrize(
    ("package", "place"),
    [("ranktap", "lib/pkgconfig"), ("caliper", CALIPER), ("caliper", f"{CALIPER}/lib/pkgconfig")],
)
def test_pkg_config(work, moved, package, place):
    env = {"PKG_CONFIG_PATH": moved / place}
    flags = work.run(["pkg-config", "--cflags", "--libs", package], env=env).stdout.split()
    work.run([MPICC, PROGRAM, "-o", "program", *flags])
    check_program(work, work / "program", moved)


@pytest.mark.parametrize("linker", ["bfd", "gold"])
def test_a_makefile_that_names_calipers_library(work, moved, linker):
    folder = moved / CALIPER
    flags = [f"-I{folder}/include", f"-L{folder}/lib64", f"-Wl,-rpath,{folder}/lib64", "-lcaliper"]
    work.run([MPICC, PROGRAM, "-o", "program", f"-fuse-ld={linker}", *flags])
    assert "libcaliper" not in work.run(["ldd", "program"]).stdout

    work.run(["./program", "a"], "runtime-profile(output.format=json)")
    assert (work / "region_profile.json").exists(), "written by a plug-in"


def test_a_static_link_keeps_metadata_files(work, moved):
    folder = moved / CALIPER
    work.run([MPICC, PROGRAM, "-o", "program", f"-I{folder}/include", folder / "lib/libcaliper.a"])
    (work / "node.json").write_text('{"host": {"name": "one"}}')

    result = work.run(["./program", "a"], "spot(output=run.cali),metadata(file=node.json)")
    assert result.messages == [] and work.report()["metadata"]["host.name"] == "one"


def test_only_a_shared_library_links_caliper(work, moved):
    (work / "solver.c").write_text("""#include <caliper/cali.h>
        #include <mpi.h>
        void solve(void) { CALI_WRAP_STATEMENT("solve", MPI_Barrier(MPI_COMM_WORLD)); }""")
    (work / "main.c").write_text("""#include <mpi.h>
        void solve(void);
        int main(void) { MPI_Init(0, 0); solve(); solve(); return MPI_Finalize(); }""")
    (work / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.13)
        project(user C)
        find_package(caliper REQUIRED NO_DEFAULT_PATH PATHS {moved / CALIPER}/share/cmake/caliper)
        add_library(solver SHARED solver.c)
        target_link_libraries(solver PRIVATE caliper caliper-mpi)
        add_executable(program main.c)
        target_link_libraries(program solver)
    """)
    work.run(["cmake", "-S", ".", "-B", "out", f"-DCMAKE_C_COMPILER={shutil.which(MPICC)}"])
    work.run(["cmake", "--build", "out"])

    assert work.mpirun(2, "out/program").messages == []
    run = work.report()
    assert mpi_calls(run) == {"MPI_Init": 2, "MPI_Barrier": 4, "MPI_Finalize": 2}
    assert regions(run)["solve", "MPI_Barrier"]["calls"] == 4
