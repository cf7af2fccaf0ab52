"""Options and configs that a program defines, and Caliper's services and profiles."""

import json

import pytest
from harness import RANKTAP, regions
from readers import read_columns

# As real programs write it: a list of parts, with commas that JSON forbids.
KERNEL_INFO = """{"name": "info", "type": "boolean", "query": [
    {"level": "local", "select": [{"expr": "any(max#Bytes/Rep)", "as": "Bytes/Rep"},]},
    {"level": "cross", "select": {"expr": "any(any#max#Bytes/Rep)", "as": "Bytes/Rep"},},]}"""

STATISTICS = {
    "name": "cells",
    "query": {
        "local": "select min(min#n) as least, sum(sum#n) as total, avg(avg#n) as mean",
        "cross": "select min(min#min#n) as least, sum(sum#sum#n) as total, max(avg#avg#n) as mean",
    },
}


@pytest.fixture
def script(build):
    return build("test/api/script.c")


def column(work, alias, name="run.cali", rank=None):
    rows = read_columns(work / name, rank).items()
    return {"/".join(path): row[alias] for path, row in rows if alias in row}


def test_an_attribute_becomes_a_column(work, script):
    setup = [f"option={KERNEL_INFO}", "add=info", "add=spot(output=run.cali,profile.mpi)", "start"]
    steps = (
        "none Bytes/Rep:=4096 +all a Bytes/Rep:=0.5 barrier Bytes/Rep:=nan c -all flush finalize"
    )
    assert work.mpirun(2, script, "init", *setup, *steps.split(), config=None).messages == []
    assert column(work, "Bytes/Rep") == {"all": 4096, "all/a": 4096, "all/MPI_Barrier": 0.5}

    hatchet = pytest.importorskip("hatchet")
    table = hatchet.GraphFrame.from_caliperreader(str(work / "run.cali")).dataframe
    assert table.set_index("name")["Bytes/Rep"]["a"] == 4096


def test_statistics_from_a_file_of_options(work, script):
    (work / "mine.json").write_text(json.dumps({"options": [STATISTICS]}))
    config = "spot(output=run.cali,cells),runtime-profile(cells),load(mine.json)"
    steps = "init n:=-1.5 a n:=10 a n:=0.5 a finalize".split()
    assert work.mpirun(2, script, *steps, config=config).messages == []

    wanted = {"least": -1.5, "total": 18, "mean": 3}
    assert {alias: column(work, alias)["a"] for alias in wanted} == wanted
    assert column(work, "total", "region_profile.cali", rank=1) == {"a": 9}


def test_sums_outlast_the_folding_of_a_large_profile(work, script):
    (work / "mine.json").write_text(json.dumps({"options": [STATISTICS]}))
    names = [f"r{i}" for i in range(20000)]
    work.run(
        [script, "n:=0.25", *names], "spot(output=run.cali,cells,flush.limit=1),load(mine.json)"
    )

    totals = column(work, "total")
    assert "(others)" in totals and sum(totals.values()) == 0.25 * len(names)


def test_what_cannot_be_served_is_declined(work, script):
    option = {"name": "odd", "query": {"local": "select ratio(a,b),max(max#typo),max(max#n) as n"}}
    steps = ["load=absent.json", "error", f"option={json.dumps(option)}"]
    result = work.run([script, *steps, *"add=spot(output=run.cali,odd) start n:=2 a flush".split()])

    assert result.stdout.startswith("1 ") and "cannot load absent.json" in result.stdout
    reasons = ["absent.json", "leaves out 'select ratio(a,b)'", "selects 'typo'"]
    assert all(reason in line for reason, line in zip(reasons, result.messages, strict=True))
    assert column(work, "n") == {"a": 2}


def test_channels_streams_help_and_region_profiles(work, build):
    result = work.mpirun(2, build("test/api/channels.cpp"), config=None)
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["Path", "late"]
    assert result.stderr == ""
    assert set(regions(work.report("first.cali"))) == {("both",)}
    assert set(regions(work.report("second.cali"))) == {("both",), ("late",)}


PROFILES = """CALI_CONFIG_PROFILE=quick
# [quick]
CALI_SERVICES_ENABLE=event,report
# [calls]
# A comment = no setting
CALI_SERVICES_ENABLE="aggregate:mpi:mpireport"
CALI_MPI_WHITELIST=MPI_Send:MPI_Recv
CALI_MPIREPORT_FILENAME=from-the-file
"""


@pytest.mark.parametrize(
    ("settings", "configs"),
    [
        ("CONFIG_PROFILE=runtime-report", ["runtime-report: output=stderr"]),
        ("CONFIG_PROFILE=mpi-runtime-report", ["runtime-report: output=stderr profile.mpi=true"]),
        ("CONFIG_PROFILE=serial-trace", ["trace: output=ranktap-trace"]),
        ("CONFIG_FILE=profiles", ["runtime-report: output=stdout"]),
        (
            "CONFIG_FILE=profiles CONFIG_PROFILE=calls MPIREPORT_FILENAME=mine",
            ["runtime-report: output=mine profile.mpi=true mpi.include=MPI_Send,MPI_Recv"],
        ),
        (
            "SERVICES_ENABLE=report,sampler,symbollookup,trace SAMPLER_FREQUENCY=50",
            ["sample-report: output=stdout sample.frequency=50"],
        ),
        (
            'SERVICES_ENABLE=aggregate,event,recorder RECORDER_DIRECTORY=a,"b CONFIG=spot',
            ["spot: its defaults", 'runtime-profile: output=a,"b/region_profile'],
        ),
    ],
)
def test_services_map_onto_configs(work, settings, configs):
    (work / "profiles").write_text(PROFILES)
    env = dict(f"CALI_{setting}".split("=") for setting in settings.split())
    result = work.ranktap("check", env=env)
    assert (result.stdout.splitlines(), result.stderr) == (configs, "")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_of_profiles_as_editors_save_it(work, line_end):
    lines = ["\ufeffCALI_SERVICES_ENABLE=report", "  CALI_REPORT_FILENAME = out.txt ", ""]
    (work / "my profiles").write_bytes(line_end.join(lines).encode())
    result = work.ranktap("check", env={"CALI_CONFIG_FILE": "my profiles"})
    assert (result.stdout, result.stderr) == ("runtime-report: output=out.txt\n", "")


def test_services_in_a_job(work, script):
    env = {"CALI_SERVICES_ENABLE": "aggregate,event,libpfm,mpi,mpireport,timestamp"}
    steps = "init +a barrier -a finalize".split()
    result = work.mpirun(2, script, *steps, config=None, env=env)
    assert {"a", "MPI_Barrier"} <= {line.split()[0] for line in result.stdout.splitlines()}
    assert ["leaves out the service 'libpfm'" in line for line in result.messages] == [True]


def test_run_keeps_its_default_if_the_services_write_nothing(work, script):
    result = work.run([RANKTAP, "run", script, "a"], env={"CALI_SERVICES_ENABLE": "debug"})
    assert len(result.messages) == 1 and ("a",) in regions(work.report())
