"""Another PMPI tool sees the calls that it sees alone, and ranktap counts each once."""

import re
import subprocess

import pytest
from harness import ARCHIVE, FULL, LIBRARY, LINK, MPIFC, RANKTAP, mpi_calls

CALLS = {"MPI_Init": 1, "MPI_Send": 1, "MPI_Barrier": 3, "MPI_Finalize": 1}
CALLS_WITH_INIT_THREAD = {"MPI_Init_thread": 1, "MPI_Send": 1, "MPI_Barrier": 3, "MPI_Finalize": 1}
BUSY_TOOL = "test/mpi/busy_tool.c"
BINDINGS = {"c": (), "mpif.h": (), "mpi": ("-DBINDING=mpi",), "mpi_f08": ("-DBINDING=mpi_f08",)}
SHAPES = {
    "plain": ("-DPLAIN",),
    "chaining": ("-DPLAIN", "-DCHAINING"),
    "profiling": ("-DPROFILING",),
    "both": ("-DPLAIN", "-DPROFILING"),
    "fortran": ("-DPLAIN", "-DFORTRAN"),
}
STATIC = ("-Wl,-u,ranktap_version", ARCHIVE, "-pthread", "-ldl", "-lm")
SHARED = ("-shared", "-fPIC")
KEEP = "-Wl,--no-as-needed"


@pytest.fixture
def tool(build):
    return lambda shape, *flags: build("test/mpi/tool.c", (*SHAPES[shape], *flags, *SHARED), "cc")


@pytest.fixture
def program(build):
    def build_program(binding, *link):
        if binding == "c":
            return build("test/mpi/few_calls.c", link)
        return build("test/mpi/few_calls.F90", (*BINDINGS[binding], *link), MPIFC)

    return build_program


def output(work, *command, preload=(), config=FULL):
    """What the tool and the program print. ranktap must say nothing."""
    preloading = ["env", "LD_PRELOAD=" + ":".join(map(str, preload))]
    result = work.mpirun(1, *preloading, *command, config=config, timeout=60)
    assert result.messages == [] and result.stdout.endswith("done\n")
    return result.stdout


def assert_counted(work, calls=CALLS):
    assert mpi_calls(work.report()) == calls
    (work / "run.cali").unlink()


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("binding", BINDINGS)
def test_preloaded_in_either_order(work, tool, program, binding, shape):
    alone = output(work, program(binding), preload=[tool(shape)])
    for preload in ([LIBRARY, tool(shape)], [tool(shape), LIBRARY]):
        assert output(work, program(binding), preload=preload) == alone
        assert_counted(work)


@pytest.mark.parametrize("binding", ["c", "mpi_f08"])
def test_a_tool_that_defines_everything_is_not_taken_for_mpi(work, tool, program, binding):
    exports = subprocess.run(["nm", "-D", LIBRARY], capture_output=True, text=True, check=True)
    # The tool's wrappers cannot return a double.
    names = set(re.findall(r" T MPI_(\w+)", exports.stdout)) - {"Wtime", "Wtick"}
    (work / "all.h").write_text("".join(f"X({name})\n" for name in names))
    everything = tool("both", f'-DFUNCTIONS="{work.folder}/all.h"')

    alone = output(work, program(binding), preload=[everything])
    assert "MPI_Barrier" in alone
    for preload in ([LIBRARY, everything], [everything, LIBRARY]):
        assert output(work, program(binding), preload=preload) == alone
        assert_counted(work)


@pytest.mark.parametrize("link", [tuple(LINK), STATIC], ids=["shared", "static"])
@pytest.mark.parametrize("binding", ["c", "mpi_f08"])
def test_preloaded_into_a_linked_program(work, tool, program, binding, link):
    alone = output(work, program(binding), preload=[tool("both")])
    assert "MPI_Init" in alone
    for config in (None, FULL):
        assert output(work, program(binding, *link), preload=[tool("both")], config=config) == alone
    assert_counted(work)


@pytest.mark.parametrize("binding", ["c", "mpi_f08"])
def test_a_linked_tool(work, tool, program, binding):
    plain = program(binding, KEEP, tool("both"))
    alone = output(work, plain)
    assert "MPI_Init" in alone
    for command in (
        [RANKTAP, "run", plain],
        [program(binding, KEEP, tool("both"), *LINK)],
        [program(binding, *LINK, KEEP, tool("both"))],
    ):
        assert output(work, *command) == alone
        assert_counted(work)


@pytest.mark.parametrize("way", ["preloaded", "linked to the module"])
def test_mpi_is_loaded_later(work, build, program, way):
    loader = build("test/mpi/few_calls.c", ("-DLOADER", "-ldl"), "cc")
    if way == "preloaded":
        # It has MPI's names, and is there before MPI is.
        early = build("test/mpi/tool.c", ("-DPLAIN", "-DPROFILING", *SHARED), "cc")
        module, preload = program("c", *SHARED), [early]
        command = [loader, "--global", module]
    else:
        late = build("test/mpi/tool.c", ("-DPLAIN", *SHARED), "cc")
        module, preload = program("c", *SHARED, KEEP, late), []
        command = [loader, module]

    alone = output(work, *command, preload=preload)
    assert "MPI_Init" in alone
    assert output(work, *command, preload=[LIBRARY, *preload]) == alone
    assert_counted(work)


@pytest.mark.parametrize("shape", ["plain", "chaining", "both"])
def test_a_tool_comes_first_and_mpi_is_loaded_later(work, build, tool, program, shape):
    loader = build("test/mpi/few_calls.c", ("-DLOADER", "-ldl"), "cc")
    command = [loader, "--global", program("c", *SHARED)]

    alone = output(work, *command, preload=[tool(shape)])
    assert "MPI_Init" in alone
    assert output(work, *command, preload=[tool(shape), LIBRARY]) == alone
    assert_counted(work)


def test_a_tool_brings_mpi_and_the_program_is_loaded_later(work, build, program):
    loader = build("test/mpi/few_calls.c", ("-DLOADER", "-ldl"), "cc")
    command, busy = [loader, program("c", *SHARED)], build(BUSY_TOOL, SHARED)

    alone = output(work, *command, preload=[busy])
    assert "MPI_Init" in alone
    assert output(work, *command, preload=[busy, LIBRARY]) == alone
    assert_counted(work)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("binding", ["c", "mpi"])
def test_a_tool_whose_fortran_wrappers_call_c(work, build, program, binding, level):
    busy = build(BUSY_TOOL, (level, *SHARED))
    alone = output(work, program(binding), preload=[busy])
    assert alone.count("MPI_Barrier") == 3 + 1

    for preload in ([LIBRARY, busy], [busy, LIBRARY]):
        assert output(work, program(binding), preload=preload) == alone
        assert_counted(work, CALLS if binding == "c" else CALLS_WITH_INIT_THREAD)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("binding", ["c", "mpi"])
def test_a_tool_inside_the_executable(work, build, program, binding, level):
    busy = build(BUSY_TOOL, (level, "-c"))
    alone = output(work, program(binding, busy))
    assert alone.count("MPI_Barrier") == 3 + 1

    for command in (
        [RANKTAP, "run", program(binding, busy)],
        [program(binding, busy, *LINK)],
    ):
        assert output(work, *command) == alone
        assert_counted(work, CALLS_WITH_INIT_THREAD)


def test_a_tool_inside_the_executable_that_cannot_be_seen_is_reported(work, build, program):
    hidden = build("test/mpi/tool.c", (*SHAPES["both"], "-c"), "cc")
    config = "spot(output=run.cali,profile.mpi)"
    result = work.mpirun(1, program("c", hidden, *LINK, KEEP), config=config, timeout=60)
    assert result.stdout.count("tool saw MPI_Barrier") == 3
    assert any("MPI calls were missed" in message for message in result.messages)
