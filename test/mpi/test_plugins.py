"""Modes built outside the tree, against the installed header."""

import csv
import json
import mmap
import re

import hatchet
import pytest
from harness import MPIEXEC, PREFIX, SOURCE
from plugins import build_plugin
from readers import read_columns, read_globals

RING = "test/mpi/ring.c"
EXAMPLE = PREFIX / "share/ranktap/examples/faults.c"
TRIAL = SOURCE / "test/mpi/trial_mode.c"
KERNEL = ("main", "steps", "compute", "kernel")


def test_the_example_shows_in_hatchet_and_the_report(work, build):
    assert len(EXAMPLE.read_text().splitlines()) < 100
    env = build_plugin(work, EXAMPLE, "faults.so")
    config = "spot(output=run.cali),runtime-profile(output=each),runtime-report,faults"
    result = work.mpirun(2, build("test/mpi/workloads.c"), "memory", config=config, env=env)
    assert result.messages == []
    assert result.stderr.splitlines()[0].split("Time %")[1].split() == (
        "Faults/rank (avg) Faults (total)".split()
    )
    frame = hatchet.GraphFrame.from_caliperreader(str(work / "run.cali")).dataframe
    assert "Faults" not in frame
    faults = frame.set_index("name")["Faults (total)"]
    assert faults["spike"] >= 130e6 // mmap.PAGESIZE > faults["parent"] >= faults["child"] > 0
    each = [read_columns(work / "each.cali", rank)["spike",] for rank in (0, 1)]
    assert set(each[0]) == {"time", "Node order", "Faults"}
    assert each[0]["Faults"] + each[1]["Faults"] == pytest.approx(faults["spike"], rel=0.01)
    # The profile describes its metrics, so the command needs no plug-in.
    assert "faults" in work.ranktap("report", "run.cali").stdout
    report = work.ranktap("report", "--metric=faults", "--format=json", "run.cali").stdout
    (spike,) = (r for r in json.loads(report)["runs"][0]["regions"] if r["path"] == ["spike"])
    assert spike["metrics"]["faults"]["avg"] * 2 == faults["spike"]
    assert "faults.mpi" in work.ranktap("options", env=env).stdout


def test_the_manuals_mode_gives_its_table_and_its_finding(work, build):
    example = PREFIX / "share/ranktap/examples/tags.c"
    steps = re.findall(r"```c\n(.*?)```", (SOURCE / "share/doc/modes.md").read_text(), re.S)
    assert example.read_text().endswith("\n".join(steps)) and len(steps) == 5

    env = build_plugin(work, example, "tags.so")
    config = "spot(output=run.cali,tags),spot(output=other.cali,tags)"
    job = work.mpirun(2, build("test/mpi/tagged.c"), config=config, env=env, timeout=60)
    assert job.messages == []

    run = work.report()
    expected = [("tag 7", 10001, 80008, 10001), ("tag 9", 3, 3000, 0)]
    keys = ("name", "messages", "bytes", "small")
    assert [tuple(row[key] for key in keys) for row in run["tables"]["tags"]["rows"]] == expected
    (finding,) = (f for f in run["findings"] if f["kind"] == "small_under_one_tag")
    assert "tag 7" in finding["text"]

    lines = work.ranktap("report", "--format=csv", "--table=tags", "run.cali").stdout.splitlines()
    assert [int(row["bytes"]) for row in csv.DictReader(lines)] == [80008, 3000]
    for form in ("text", "html"):
        page = work.ranktap("report", f"--format={form}", "run.cali").stdout
        assert "Under 256 B" in page and "Many small messages under one tag" in page


def test_ticks_come_at_both_ends_of_the_run_and_from_a_helper_between(work, build):
    env = build_plugin(work, TRIAL, "trial.so")
    config = "spot(output=run.cali,trial)"
    work.mpirun(1, build("test/timeline/phases.c"), "steady", config=config, env=env, timeout=60)

    own, helper = map(int, read_globals(work / "run.cali")["trial.ticks"].split())
    assert own == 2 and helper >= 5


def test_every_hook_runs_whatever_the_file_is_called(work, build):
    env = build_plugin(work, TRIAL, "unrelated.so")
    config = "spot(output=run.cali,trial,trial.step=7)"
    result = work.mpirun(2, build(RING), config=config, env=env)
    assert result.stderr == "entries 10, stops 1, starts 12, switches 21, items 8\n" * 2
    run = read_columns(work / "run.cali")
    assert run[KERNEL]["Depths"] == 20 * 4
    assert (run[KERNEL[:-1]]["Rise"], run[KERNEL[:-1]]["Own rise"]) == (20 * 3 * 7, 20 * 2 * 7)
    assert run["main", "shift", "MPI_Sendrecv"]["Sent"] == 2 * 20
    assert read_globals(work / "run.cali")["trial"] == "spot 1 45"


@pytest.mark.parametrize("fault", ["abi", "garbage"])
def test_a_plugin_that_does_not_fit_costs_only_its_option(work, build, fault):
    env = build_plugin(work, TRIAL, "trial.so", "-DTRIAL_ABI=999")
    if fault == "garbage":
        (work / "trial.so").write_text("no shared object")
    result = work.mpirun(2, build(RING), config="spot(output=run.cali,trial)", env=env)
    refusal, ignored = result.messages
    assert (
        "trial.so" in refusal
        and ("ABI 1 to 4" if fault == "abi" else "cannot be loaded") in refusal
    )
    assert "'trial' is ignored" in ignored
    assert read_columns(work / "run.cali")[KERNEL]["Calls (total)"] == 20
    assert len(work.report()["warnings"]) == 2


@pytest.mark.parametrize("failing", [0, 1])
@pytest.mark.parametrize(
    ("setting", "words"),
    [("TRIAL_FAILS=1", "trial cannot work here"), ("RANKTAP_PLUGIN_PATH=", "'trial' is ignored")],
)
def test_a_mode_that_fails_on_one_rank(work, build, failing, setting, words):
    env = build_plugin(work, TRIAL, "trial.so")
    ranks = [["-n", 1, "env", *([setting] if r == failing else []), build(RING)] for r in (0, 1)]
    result = work.run([MPIEXEC, *ranks[0], ":", *ranks[1]], "spot(output=run.cali,trial)", env)
    (message,) = result.messages
    assert words in message
    kernel = read_columns(work / "run.cali")[KERNEL]
    assert (kernel["Calls (total)"], kernel["Depths"]) == (20, 10 * 4)
    (warning,) = work.report()["warnings"]
    assert words in warning


def test_a_message_names_its_communicator_and_tag(work, build):
    env = build_plugin(work, SOURCE / "test/mpi/envelope_mode.c", "envelopes.so")
    config = "spot(output=run.cali,envelopes)"
    work.mpirun(2, build("test/mpi/envelopes.c"), config=config, env=env, timeout=30)
    lines = [line for path in work.folder.glob("envelopes.[0-9]*") for line in path.open()]
    assert len(lines) == 2 * 3 * 3 * 9

    numbers = {1: set(), 2: set(), 3: set()}
    for kind, size, communicator, tag in (map(int, line.split()) for line in lines):
        assert tag == (-1 if kind == 2 else size)
        numbers[size // 10].add(communicator)
    (world,), (first,), (second,) = numbers.values()
    assert world == 1 and len({0, world, first, second}) == 4


def test_a_plugin_of_the_first_release_runs_without_a_rebuild(work, build):
    env = build_plugin(work, SOURCE / "test/mpi/first_abi_mode.c", "first.so")
    result = work.mpirun(1, build(RING), config="spot(output=run.cali,first)", env=env)
    assert result.stderr == "mpi_start 0\nmpi_start 1\n"
