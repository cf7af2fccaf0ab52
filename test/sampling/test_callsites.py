"""mpi.callsites: calls and bytes are exact for each line."""

import re
import shutil
from pathlib import Path

import pytest
from harness import mpi_calls, regions
from marks import line_of


def sites_of(run):
    return {
        (site["call"], *(Path(frame["location"]).name for frame in site["frames"])): site
        for site in run["callsites"]
    }


def at(*marks, source="sites.c"):
    return tuple(line_of(source, mark) for mark in marks)


def assert_adds_up(run):
    for call, calls in mpi_calls(run).items():
        own = [site for site in run["callsites"] if site["call"] == call]
        assert sum(site["calls"] for site in own) == calls
        seconds = sum(site["time"]["avg"] for site in own)
        if call != "MPI_Barrier":  # Two threads call it, and a site sums over threads.
            assert seconds == pytest.approx(run["mpi"][call]["time"]["avg"], abs=1e-6)


# The last has a mode watch every call, which keeps them off the lean wrappers.
@pytest.mark.parametrize("options", ["", ",comm.stats", ",comm.stats,region.stats"])
def test_each_line_has_its_own_calls_and_bytes(work, program, options):
    config = f"spot(output=run.cali,mpi.callsites{options})"
    assert work.mpirun(2, program("sites.c"), config=config).messages == []
    run = work.report()
    sites = sites_of(run)
    wanted = {
        ("MPI_Allreduce", *at("reduce")): (20, "reduce", "bytes_sent", 10 * 44),
        ("MPI_Isend", *at("small")): (10, "exchange", "bytes_sent", 10 * 4),
        ("MPI_Isend", *at("large")): (10, "exchange", "bytes_sent", 10 * 100),
        ("MPI_Recv", *at("recv")): (20, "exchange", "bytes_received", 10 * 104),
        ("MPI_Barrier", *at("meet")): (10, "meet", "bytes_sent", 0),
        ("MPI_Barrier", *at("thread")): (6, "in_thread", "bytes_sent", 0),
    }
    for key, (calls, function, direction, moved) in wanted.items():
        assert (sites[key]["calls"], sites[key]["frames"][0]["function"]) == (calls, function)
        assert sites[key].get(direction) == (moved if options else None)
    assert_adds_up(run)
    assert regions(run)[("inner", "MPI_Isend")]["calls"] == 20
    whole = work.ranktap("report", "--all", "run.cali").stdout
    assert re.search(rf"MPI_Isend in exchange \(\S*{at('large')[0]}\)", whole)


def test_more_frames_tell_callers_apart_for_the_config_that_asks(work, program):
    config = "spot(output=run.cali,comm.stats,mpi.callsites=2),spot(output=one.cali,mpi.callsites)"
    work.mpirun(2, program("sites.c"), config=config)
    sites = sites_of(work.report())
    assert sites[("MPI_Allreduce", *at("reduce", "first"))]["bytes_sent"] == 40
    assert sites[("MPI_Allreduce", *at("reduce", "second"))]["bytes_sent"] == 400
    assert sites[("MPI_Barrier", *at("meet", "inlined"))]["calls"] == 10
    assert sites_of(work.report("one.cali"))[("MPI_Allreduce", *at("reduce"))]["calls"] == 20


def test_fortran_sites_are_the_users_lines(work, program):
    work.mpirun(2, program("sites.f90"), config="spot(output=run.cali,mpi.callsites,comm.stats)")
    run = work.report()
    calls = {key: site["calls"] for key, site in sites_of(run).items()}
    for mark in ("first", "second", "modern"):
        assert calls[("MPI_Barrier", *at(mark, source="sites.f90"))] == 8
    assert calls[("MPI_Allreduce", *at("newer", source="sites.f90"))] == 8
    assert all(key[1].startswith("sites.f90:") for key in calls)


def test_a_stripped_program_has_offsets_that_merge_across_ranks(work, program):
    shutil.copy(program("sites.c"), work / "bare")
    work.run(["strip", "bare"])
    work.mpirun(2, "./bare", config="spot(output=run.cali,mpi.callsites)")
    run = work.report()
    sends = [site for site in run["callsites"] if site["call"] == "MPI_Isend"]
    assert [site["calls"] for site in sends] == [10, 10]
    (function,) = {site["frames"][0]["function"] for site in sends}
    symbols = work.run(["nm", program("sites.c")]).stdout
    assert function == "bare+0x" + re.search(r"0*(\w+) t exchange", symbols)[1]
    offsets = [site["frames"][0]["location"].removeprefix("bare+") for site in sends]
    lines = work.run(["addr2line", "-s", "-e", program("sites.c"), *offsets]).stdout
    assert set(re.findall(r"sites.c:\d+", lines)) == set(at("small", "large"))


def test_lines_are_found_without_the_index_that_clang_omits(work, program):
    work.run(["objcopy", "--remove-section=.debug_aranges", program("sites.c"), "app"])
    work.mpirun(2, "./app", config="spot(output=run.cali,mpi.callsites=2)")
    assert ("MPI_Barrier", *at("meet", "inlined")) in sites_of(work.report())


@pytest.mark.parametrize(
    "option", ["mpi.callsites=17", "mpi.callsites=many", "sample.frequency=0", "sample.clock=sun"]
)
def test_bad_values_are_named(work, option):
    result = work.ranktap("check", f"spot({option})", status=2)
    assert f"'{option.split('=')[1]}' is n" in result.stdout + result.stderr


@pytest.mark.parametrize("value", ["false", "0"])
def test_it_can_be_switched_off(work, program, value):
    work.mpirun(2, program("sites.c"), config=f"spot(output=run.cali,mpi.callsites={value})")
    assert not {"callsites", "mpi"} & set(work.report())
