"""An outside plug-in's tables, facts and findings in each format, read without the plug-in."""

import csv
import json
import re

import pytest
from endings import ENDINGS, wait_for_death
from harness import INCLUDE, SOURCE

CONFIG = "spot(output=run.cali,ledger)"
AWKWARD = '=<img src=x onerror=window.ran=1>"\\x1b[2J'
WAYS = {
    "title": f"Ways {AWKWARD}",
    "units": {"bytes": "bytes", "messages": "count", "cost": "s"},
    "rows": [
        {"name": AWKWARD, "path": [AWKWARD], "bytes": 4000, "messages": 10, "cost": 1000},
        {"name": "in", "path": ["in"], "bytes": 2000, "messages": 10},
    ],
}
MOTTO = {"name": "ledger.motto", "value": AWKWARD, "on_ranks": [0, 1]}


@pytest.fixture
def launch(work, build):
    """Rank 0 sends rank 1 ten messages of 400 bytes, and then the job ends as `case` says."""
    source = SOURCE / "test/mpi/table_mode.c"
    work.run(["cc", "-shared", "-fPIC", "-Wall", "-Werror", *INCLUDE, source, "-o", "ledger.so"])

    def run_job(case="finishes", config=CONFIG, status=0):
        env = {"RANKTAP_PLUGIN_PATH": work.folder}
        result = work.mpirun(2, build(ENDINGS), case, config=config, env=env, status=status)
        (work / "ledger.so").unlink()
        return result

    return run_job


def csv_rows(work, table):
    result = work.ranktap("report", "--format=csv", f"--table={table}", "run.cali")
    return [row[3:] for row in csv.reader(result.stdout.splitlines())]


def test_diff_and_scaling_compare_a_plugins_tables(work, launch):
    launch()
    files = ["run.cali", "run.cali"]
    tables = json.loads(work.ranktap("diff", "--format=json", *files).stdout)["tables"]
    (way,) = tables["ledger.ways"]["rows"]
    assert (tables["ledger.ways"]["column"], way["name"]) == ("cost", AWKWARD)
    assert way["value"] == {"old": 1000, "new": 1000, "change": 0}

    tables = json.loads(work.ranktap("scaling", "--format=json", *files).stdout)["tables"]
    assert tables["ledger.credits"]["rows"] == [{"name": "received", "values": [30]}]
    for command in ("diff", "scaling"):
        text = work.ranktap(command, "--all", *files).stdout
        assert "outer > inner" in text and "\x1b" not in text


def check_json(run):
    assert set(run["tables"]) == {"ledger.ways", "ledger.credits", "ledger.final"}
    assert run["tables"]["ledger.ways"] == WAYS

    (credited,) = run["tables"]["ledger.credits"]["rows"]
    assert (credited["name"], credited["ledger.tokens_sum"]) == ("received", 30)

    _, inner = run["tables"]["ledger.final"]["rows"]
    assert inner["path"] == ["outer", "inner"]
    assert [inner[f"ledger.level_{s}"] for s in ("min", "avg", "max", "sum")] == [
        0.5,
        5.5,
        10.5,
        11,
    ]

    assert run["facts"] == [
        MOTTO,
        {"name": "ledger.role", "value": "receiver", "on_ranks": [1]},
        {"name": "ledger.role", "value": "sender", "on_ranks": [0]},
    ]
    findings = {finding["kind"]: finding for finding in run["findings"]}
    assert findings["costly_way"]["advice"] == f"Avoid {AWKWARD}."
    assert findings["costly_way"]["share"] == 1
    assert "seconds" not in findings["much"] and "more" not in findings


def check_text(text):
    assert "\x1b" not in text
    lines = [re.split("  +", line.strip()) for line in text.splitlines()]
    for line in (
        ["Way", "Volume", AWKWARD, "Cost"],
        [AWKWARD, "4.00 kB", "10", "1000 s"],
        ["ledger.credits", "ledger.tokens sum", "ledger.tokens max"],
        ["received", "30 token", "30 token"],
        ["inner", "11", "10.5"],
        ["ledger.motto", AWKWARD, "0-1"],
        [f"Try: Avoid {AWKWARD}."],
    ):
        assert line in lines, text


def test_every_format_has_the_tables_facts_and_findings(work, launch):
    assert launch().messages == []
    check_json(work.report())
    check_text(work.ranktap("report", "--all", "run.cali").stdout)

    narrow = work.ranktap("report", "--min-share=0.01", "run.cali", env={"COLUMNS": 60}).stdout
    assert re.search("^Way +Volume +Cost$", narrow, re.MULTILINE)

    assert csv_rows(work, "ledger.ways") == [
        ["name", "path", "bytes", "messages", "cost"],
        [f"'{AWKWARD}", "'" + AWKWARD.replace("\\", "\\\\"), "4000", "10", "1000"],
        ["in", "in", "2000", "10", ""],
    ]
    assert csv_rows(work, "ledger.final")[2] == ["inner", "outer/inner", "11", "5.5", "0.5", "10.5"]
    assert csv_rows(work, "facts")[1] == ["ledger.motto", f"'{AWKWARD}", "0-1"]

    absent = work.ranktap("report", "--format=csv", "--table=callsites", "run.cali", status=2)
    assert absent.stdout == "" and "matrix, ledger.ways, " in absent.stderr


def test_the_page_keeps_their_text_as_text(launch, browse):
    launch()
    script = """const ways = "[id='table-ledger.ways']";
        return [window.ran, all("img").length, /NaN|undefined|null/.test(all("main")[0].innerHTML),
                texts(`${ways} :is(h2, th, td)`), texts("#facts td"), texts("#findings li")];"""
    ran, images, has_junk, ways, facts, findings = browse(["report", "run.cali"], script)

    assert (ran, images, has_junk) == (None, 0, False)
    assert ways[:5] == [WAYS["title"], "Way", "Volume", AWKWARD, "Cost"]
    assert ways[5:] == [AWKWARD, "4 kB", "10", "1000 s", "in", "2 kB", "10", ""]
    assert facts[:3] == ["ledger.motto", AWKWARD, "0-1"]
    assert f"Costly {AWKWARD}" in findings[0] and findings[-1].startswith("Not estimatedMuch")


def test_a_killed_job_keeps_the_description_and_the_rows(work, launch):
    assert launch("one_killed", status=None).status != 0
    wait_for_death(work)
    before = work.report()
    work.ranktap("recover", "run.cali")

    for run in (before, work.report()):
        assert not run["complete"]
        assert run["tables"]["ledger.ways"] == WAYS and run["facts"] == [MOTTO]


def test_a_faulty_description_costs_only_itself(work, launch):
    (message,) = launch(config="spot(output=run.cali,ledger,ledger.faulty)").messages
    assert "table 'ledger.faulty' is ignored: it has no columns" in message
    check_json(work.report())
