"""Kokkos's regions, kernels and deep copies as regions.

These use Debian's Kokkos 3.4, or the installation that KOKKOS_ROOT names.
"""

import os
from pathlib import Path

import pytest
from harness import LIBRARY, regions
from phase_calls import calls_by_path

STEP = ["", "/fill", "/sum", "/prefix", "/Unlabelled", "/deep_copy(to, from)"]


@pytest.fixture
def kernels(build):
    if root := os.environ.get("KOKKOS_ROOT"):
        link = (f"-I{root}/include", f"-L{root}/lib", "-lkokkoscore")
    elif Path("/usr/include/trilinos/Kokkos_Core.hpp").exists():
        link = ("-I/usr/include/trilinos", "-ltrilinos_kokkoscore")
    else:
        pytest.skip("Kokkos is not installed")
    return build("test/phases/kernels.cpp", link=("-O0", "-g0", "-w", *link))


@pytest.fixture
def tool(build):
    return build("test/phases/kokkos_tool.c", link=("-shared", "-fPIC"), compiler="cc")


def calls_in_step(work):
    calls = calls_by_path(work.report())
    return {path: count for path, count in calls.items() if path.startswith("all/step")}


def test_regions_kernels_and_copies_with_no_fence_added(work, profiled, kernels):
    result = profiled(kernels, "fences", ranks=2)
    assert calls_in_step(work) == {f"all/step{name}": 6 for name in STEP}
    assert regions(work.report())["all", "step", "MPI_Barrier"]["calls"] == 6

    alone = work.mpirun(2, kernels, "fences", config=None)
    assert (result.stdout, result.stderr) == (alone.stdout, alone.stderr)


def test_ranktap_may_be_named_as_the_tool(work, kernels):
    env = {"KOKKOS_PROFILE_LIBRARY": LIBRARY, "LD_PRELOAD": LIBRARY}
    result = work.mpirun(1, kernels, "fences", config="spot(output=run.cali)", env=env)
    assert calls_in_step(work) == {f"all/step{name}": 3 for name in STEP}
    assert result.stdout == work.mpirun(1, kernels, "fences", config=None).stdout


def test_a_tool_that_is_loaded_after_mpi_started_writes_one_profile(work, build):
    loader = build("test/phases/kokkos_loader.c", link=("-DWITH_MPI",))
    work.mpirun(2, loader, config="spot(output=run.cali)", env={"KOKKOS_TOOLS_LIBS": LIBRARY})
    assert calls_by_path(work.report()) == {"phase": 2}


@pytest.mark.parametrize("options", ["profile.mpi", "diagnose,profile.kokkos=false"])
def test_other_configs_have_no_phases(work, profiled, kernels, options):
    profiled(kernels, config=f"spot(output=run.cali,{options})")
    assert calls_by_path(work.report()) == {}


@pytest.mark.parametrize(
    "choice",
    [
        "env KOKKOS_PROFILE_LIBRARY={tool} {kernels}",
        "{kernels} --kokkos-tools-library={tool}",
        "{kernels} setenv={tool}",
        "{kernels} settings={tool}",
        "{kernels} before",
    ],
)
def test_another_tool_wins(work, profiled, kernels, tool, choice):
    command = choice.format(tool=tool, kernels=kernels).split()
    result, alone = profiled(*command), work.mpirun(1, *command, config=None)
    assert (result.stdout, result.stderr) == (alone.stdout, alone.stderr)
    assert " step\n" in result.stdout and calls_by_path(work.report()) == {}


def test_a_callback_that_is_set_later_replaces_ours(work, profiled, kernels):
    result = profiled(kernels, "after")
    assert (result.stdout.count("own step"), result.stderr) == (3, "")
    assert calls_by_path(work.report())["fill"] == 3


def test_a_kokkos_without_its_functions_is_offered_the_library(work, build, profiled):
    loader = build("test/phases/kokkos_loader.c", link=(), compiler="cc")
    assert profiled(loader).stdout == "no fences\n"
    assert calls_by_path(work.report()) == {"phase": 1}


def test_a_stripped_program_may_have_a_tool_so_the_option_must_be_given(work, build, profiled):
    loader = build("test/phases/kokkos_loader.c", link=("-s", "-DWITH_MPI"))
    assert profiled(loader).stdout == "no tool\n"
    reasons = {part["name"]: part["reason"] for part in work.report()["left_out"]}
    assert "add profile.kokkos" in reasons["profile.kokkos"]

    assert profiled(loader, config="spot(output=run.cali,profile.kokkos)").stdout == "no fences\n"
    assert calls_by_path(work.report()) == {"phase": 1}
