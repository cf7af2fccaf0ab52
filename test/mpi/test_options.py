"""The options of spot and the text reports. A job runs several configs, to keep the jobs few."""

import re

import pytest
from readers import read_columns, read_globals

RING = "test/mpi/ring.c"
WORKLOADS = "test/mpi/workloads.c"
KERNEL = ("main", "steps", "compute", "kernel")
HALO = ("main", "steps", "halo")
TIMES = {"Min time/rank", "Max time/rank", "Avg time/rank", "Total time"}
EXCLUSIVE = {name + " (exc)" for name in TIMES}
CALLS = {"Calls/rank (min)", "Calls/rank (avg)", "Calls/rank (max)", "Calls (total)"}
DEFAULT = TIMES | EXCLUSIVE | CALLS | {"Node order"}


def spots(work, command, *options):
    """One job with a spot config for each of `options`; the columns that each wrote."""
    config = ",".join(f"spot(output={i}.cali,{option})" for i, option in enumerate(options))
    assert work.mpirun(2, *command, config=config).messages == []
    return [read_columns(work / f"{i}.cali") for i in range(len(options))]


def leaves(columns):
    return {path[-1] for path in columns if path}


def files(work):
    return {str(p.relative_to(work.folder)) for p in work.folder.rglob("*") if p.is_file()}


def test_each_option_brings_its_own_columns(work, build):
    wanted = {
        "": DEFAULT,
        "time.exclusive=false": DEFAULT - EXCLUSIVE,
        "region.count=false": DEFAULT - CALLS,
        "node.order=false": DEFAULT - {"Node order"},
        "time.variance": DEFAULT | {"Variance time/rank"},
        "profile.mpi": DEFAULT,
        "region.stats": DEFAULT | {"Visits"} | {f"Nsec/visit ({s})" for s in ("min", "avg", "max")},
        "mpi.message.size": DEFAULT | {f"Msg size ({s})" for s in ("min", "avg", "max")},
        "mpi.message.count": DEFAULT
        | {"Collectives (max)"}
        | {f"Msgs {way} ({s})" for way in ("sent", "recvd") for s in ("avg", "max")},
    }
    found = [set().union(*run.values()) for run in spots(work, [build(RING)], *wanted)]
    assert dict(zip(wanted, found, strict=True)) == wanted


def test_time_statistics(work, build):
    (run,) = spots(work, [build(RING)], "time.variance,region.stats")
    kernel, compute = run[KERNEL], run[KERNEL[:-1]]
    low, high = kernel["Min time/rank"], kernel["Max time/rank"]
    assert low >= 0.02 and high >= 0.04
    assert kernel["Variance time/rank"] == pytest.approx(((high - low) / 2) ** 2, rel=1e-4)
    assert compute["Total time (exc)"] == pytest.approx(
        compute["Total time"] - kernel["Total time"], abs=1e-8
    )
    assert kernel["Visits"] == 20
    assert 2e6 <= kernel["Nsec/visit (min)"] < kernel["Nsec/visit (max)"] <= high * 1e9
    assert kernel["Nsec/visit (avg)"] * 20 == pytest.approx(kernel["Total time"] * 1e9, rel=1e-6)
    order = sorted(run, key=lambda path: run[path]["Node order"])
    assert [path[-1] for path in order[1:]] == (
        "main setup steps compute kernel halo reduce shift root_only".split()
    )


def test_mpi_include_and_exclude(work, build):
    none, some, most = spots(
        work,
        [build(RING)],
        "",
        'profile.mpi,mpi.include="MPI_Isend,MPI_Waitall"',
        'profile.mpi,mpi.exclude="MPI_Isend,MPI_Waitall"',
    )
    assert not any(name.startswith("MPI_") for name in leaves(none))
    assert leaves(some) - leaves(none) == {"MPI_Isend", "MPI_Waitall"}
    assert {path[-1] for path in most if path[:-1] == HALO} == {"MPI_Irecv"}
    assert most[HALO]["Total time (exc)"] > some[(*HALO, "MPI_Waitall")]["Total time"]


def test_region_filters(work, build):
    wanted = {
        "include_regions=kernel": "main steps compute kernel",
        "include_regions(startswith(s),halo)": "main setup steps halo shift",
        'include_regions="regex(r.*e)"': "main steps reduce",
        'exclude_regions="kernel,halo,match(setup)"': "main steps compute reduce shift root_only",
        "include_branches=compute": "main steps compute kernel",
        "include_branches=steps,exclude_regions=kernel": "main steps compute halo reduce",
    }
    runs = spots(work, [build(RING)], *wanted)
    assert [leaves(run) for run in runs] == [set(names.split()) for names in wanted.values()]
    compute = runs[3][KERNEL[:-1]]
    assert compute["Total time (exc)"] == compute["Total time"] >= 0.06


def test_level_and_main_thread_only(work, build):
    runs = spots(
        work, [build(WORKLOADS), "levels"], "", "level=1", "level=phase", "main_thread_only"
    )
    assert [leaves(run) for run in runs] == [
        {"solve", "exchange", "pack", "worker"},
        {"solve", "exchange"},
        {"solve"},
        {"solve", "exchange", "pack"},
    ]


def test_file_names(work, build):
    config = (
        "spot(output=bare),spot(outdir=a/b,output=c.cali),spot(outdir=made),runtime-profile,"
        "spot(output=%problem%/%mpi.world.size%-%tag%-%numhosts%.cali,metadata(tag=x)),"
        'spot(output="two words, 100%%.cali"),hatchet-region-profile(output=h.cali)'
    )
    assert work.mpirun(2, build(RING), config=config).messages == []
    (made,) = (name for name in files(work) if name.startswith("made/"))
    assert re.fullmatch(r"made/\d{6}-\d{6}_\d+_[0-9A-Za-z]{12}a*\.cali", made)
    assert files(work) - {made} == {
        "bare",
        "a/b/c.cali",
        "region_profile.cali",
        "ring/2-x-1.cali",
        "two words, 100%.cali",
        "h.cali",
    }


def test_a_profile_on_stdout(work, build):
    result = work.mpirun(2, build(WORKLOADS), "levels", config="spot(output=stdout)")
    assert files(work) == set()
    (work / "run.cali").write_text(result.stdout)
    assert read_columns(work / "run.cali")["solve",]["Calls (total)"] == 2


def test_ranks_that_do_not_merge_write_a_file_each(work, build):
    config = "spot(output=r%mpi.rank%.cali,aggregate_across_ranks=false),runtime-profile(use.mpi=f)"
    work.mpirun(2, build(RING), config=config)
    assert len(files(work)) == 4
    assert ("main", "root_only") in read_columns(work / "r0.cali")
    assert ("main", "root_only") not in read_columns(work / "r1.cali")
    assert work.report("region_profile.cali")["ranks"] == 2


def test_metadata(work, build):
    config = 'spot(output=run.cali,metadata(a=1,problem=typed)),metadata(b="x, y=z")'
    work.mpirun(2, build(RING), "one", config=config)
    facts = read_globals(work / "run.cali")
    wanted = {
        "a": "1",
        "b": "x, y=z",
        "problem": "typed",
        "steps": "10",
        "jobsize": "2",
        "mpi.world.size": "2",
        "numhosts": "1",
        "executable": "ring",
        "command": f"{build(RING)} one",
        "cali.channel": "spot",
        "opts:output": "run.cali",
        "ranktap.config": config,
    }
    assert {key: facts[key] for key in wanted} == wanted
    assert int(facts["launchday"]) == int(facts["launchdate"]) // 86400 * 86400


def table(text):
    """A text report's rows by their first word, in order."""
    return {line.split()[0]: line.split()[1:] for line in text.splitlines()[1:]}


def test_text_reports(work, build):
    for name in ("added", "replaced"):
        (work / name).write_text("earlier\n")
    result = work.mpirun(
        2,
        build(RING),
        config="runtime-report,spot(output=run.cali),mpi-report(output=added),"
        "runtime-report(output=replaced,output.append=false,time.exclusive,region.count),"
        "runtime-report(output=sorted,order_by_time),runtime-report(output=stdout,print.metadata),"
        "runtime-report(output=narrow,max_column_width=8,calc.inclusive,order_as_visited),"
        "runtime-report(output=rank%mpi.rank%,aggregate_across_ranks=false)",
    )
    run, tree = read_columns(work / "run.cali"), table(result.stderr)
    assert list(tree) == [path[-1] for path in run if path]
    assert [float(cell) for cell in tree["kernel"][:3]] == pytest.approx(
        [run[KERNEL][f"{s} time/rank"] for s in ("Min", "Avg", "Max")], abs=1e-6
    )
    added, replaced = (work / "added").read_text(), (work / "replaced").read_text()
    assert added.startswith("earlier\nFunction ") and table(added)["MPI_Isend"][:2] == ["20", "20"]
    assert replaced.startswith("Path ") and "Time % (E)" in replaced
    assert table(replaced)["kernel"][-4:] == ["10", "10", "10", "20"]
    by_time = table((work / "sorted").read_text())
    shares = [float(by_time[n][3]) for n in by_time if ("main", n) in run]
    assert shares == sorted(shares, reverse=True) and len(shares) == 4
    assert re.search(r"^problem +: ring", result.stdout, re.MULTILINE)
    assert (work / "narrow").read_text().index("Min time/rank") == 9
    assert "root_only" in (work / "rank0").read_text()
    assert "root_only" not in (work / "rank1").read_text()


def test_an_empty_tree_says_why(work, build):
    program = [build("test/findings/faults.c"), "none"]
    (message,) = work.mpirun(2, *program, config="runtime-report").messages
    assert "no region was marked" in message and "profile.mpi" in message
    assert work.mpirun(2, *program, config="runtime-report(profile.mpi)").messages == []


def test_the_report_names_one_form_of_each_metric(work, build):
    config = "spot(output=run.cali,comm.stats,io.bytes,region.stats,mem.highwatermark)"
    work.mpirun(2, build(RING), config=config)
    uncut = work.ranktap("report", "--depth=9", "run.cali").stdout
    (names,) = re.findall("For --metric=NAME: (.*)", uncut)
    assert sorted(names.split(", ")) == ["io.read", "io.written", "memory.max", "visit.max"]
    every = work.ranktap("report", "--all", "run.cali").stdout
    assert "visit.min" in every and "wait.calls" not in every


def test_a_caliper_option_that_is_not_served_costs_only_itself(work, build):
    config = "spot(output=run.cali,alloc.stats,time.variance),rocm-activity-report"
    messages = work.mpirun(2, build(RING), config=config).messages
    assert len(messages) == 2 and all("not served" in message for message in messages)
    assert "Variance time/rank" in read_columns(work / "run.cali")[KERNEL]
