"""A stored profile and journal of test/sampling/shares.c, whose program is gone, stay readable."""

import csv
import re
import shutil

import pytest
from harness import SOURCE

SAMPLES = SOURCE / "test/samples/format-1"


def test_a_stored_profile_has_its_names(work):
    run = work.report(SAMPLES / "sampled.cali")
    hot = {row["function"]: row for row in run["sampling"]["functions"]}
    assert hot["uneven"]["time"]["max"] == pytest.approx(0.4, abs=0.02)
    site = run["callsites"][0]
    assert (site["call"], site["calls"], site["frames"][0]["function"]) == (
        "MPI_Barrier",
        2,
        "main",
    )
    alone = work.ranktap("report", "--rank=0", SAMPLES / "sampled.cali").stdout
    assert re.search(r"^Hot function.*\nMPI_Barrier", alone, re.MULTILINE)


def test_a_stored_journal_has_offsets(work):
    (work / "run.cali.journals").mkdir()
    shutil.copy(SAMPLES / "sampled.journal", work / "run.cali.journals/rank-0.journal")
    run = work.report()
    assert run["sampling"]["time"]["avg"] == pytest.approx(0.3, abs=0.02)
    assert run["sampling"]["functions"][0]["function"].startswith("shares+0x")
    assert [site["call"] for site in run["callsites"]] == ["MPI_Init"]


def test_sites_and_samples_as_csv_agree_with_json(work):
    def rows(table):
        result = work.ranktap("report", "--format=csv", f"--table={table}", profile)
        return list(csv.DictReader(result.stdout.splitlines()))

    profile = SAMPLES / "sampled.cali"
    run = work.report(profile)
    assert [
        (row["call"], int(row["calls"]), float(row["time_max"])) for row in rows("callsites")
    ] == [(site["call"], site["calls"], site["time"]["max"]) for site in run["callsites"]]
    innermost = run["callsites"][0]["frames"][0]
    assert rows("callsites")[0]["frames"].startswith("{function} ({location})".format(**innermost))

    for table, key, name in [
        ("samples", "functions", "function"),
        ("sample_lines", "lines", "location"),
        ("stacks", "top_down", "name"),
        ("callers", "bottom_up", "name"),
    ]:
        expected = [(row[name], row["share"]) for row in run["sampling"][key]]
        assert expected and [(row[name], float(row["share"])) for row in rows(table)] == expected


def test_the_page_draws_stacks_and_sites(browse):
    script = """click("#stacks button", "uneven");
        return [texts("#stacks button.chosen"), texts("#callers button"),
                texts("#sample_lines td"), texts("#callsites td"), texts("#samples td")];"""
    chosen, callers, lines, sites, functions = browse(["report", SAMPLES / "sampled.cali"], script)
    assert chosen == ["uneven"] and {"uneven", "MPI_Barrier", "main"} <= set(callers)
    assert lines[0].startswith("shares.c:") and sites[0] == "MPI_Barrier" and "shares" in functions
    script = 'return texts("#functions td");'
    assert "uneven" in browse(["diff", SAMPLES / "sampled.cali", SAMPLES / "sampled.cali"], script)


def test_a_stored_diagnosis_names_the_same_code(work):
    (finding,) = work.report(SAMPLES / "diagnosed.cali")["findings"]
    assert (finding["kind"], finding["code"]["function"]) == ("load_imbalance", "uneven")
    assert "wait at MPI_Barrier in main" in finding["text"]


def test_a_stored_journal_of_a_diagnosis_has_its_samples_and_memory(work):
    text = work.ranktap("report", SAMPLES / "diagnosed.journal").stdout
    assert re.search(r"^Peak memory +\d", text, re.MULTILINE)
    run = work.report(SAMPLES / "diagnosed.journal")
    assert run["sampling"]["time"]["avg"] > 1  # It computed, and then slept for a second.
