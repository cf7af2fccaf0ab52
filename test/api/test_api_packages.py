"""CMake and pkg-config find a tree that is no longer where it was installed."""

import shutil

import pytest
from harness import MPICC, PREFIX, SANITIZE, SOURCE, mpi_calls

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="these builds know no sanitizer")
PROGRAM = SOURCE / "test/api/script.c"


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("moved")
    for part in ("include", "lib"):
        shutil.copytree(PREFIX / part, folder / part)
    return folder


def check_program(work, program, moved):
    assert str(moved) in work.run(["ldd", program]).stdout
    work.mpirun(1, program, "init", "barrier", "finalize")
    assert mpi_calls(work.report())["MPI_Barrier"] == 1


@pytest.mark.parametrize(
    ("package", "target", "place"),
    [("ranktap", "ranktap::ranktap", "."), ("caliper", "caliper", "lib/ranktap/caliper")],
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
    ("package", "place"), [("ranktap", "lib/pkgconfig"), ("caliper", "lib/ranktap/caliper")]
)
def test_pkg_config(work, moved, package, place):
    env = {"PKG_CONFIG_PATH": moved / place}
    flags = work.run(["pkg-config", "--cflags", "--libs", package], env=env).stdout.split()
    work.run([MPICC, PROGRAM, "-o", "program", *flags])
    check_program(work, work / "program", moved)
