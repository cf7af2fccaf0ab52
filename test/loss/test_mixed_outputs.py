"""Outputs of different kinds, or of different configs, that meet at one name."""

import json
import os
import signal

import pytest
from harness import regions

KILL = int(signal.SIGKILL)


@pytest.fixture
def app(build):
    return build("test/loss/named.c")


def marked(run):
    return [row["path"][0] for row in run["regions"] if row["kind"] == "region"]


def listed(work, path):
    runs = json.loads(work.ranktap("report", "--format=json", path).stdout)["runs"]
    return [name for run in runs for name in marked(run)]


def test_a_managers_later_flush_spares_another_managers_file(work, build):
    work.mpirun(1, build("test/mpi/two_managers.c"), "one_name", config=None)
    found = [marked(work.report(path)) for path in sorted(work.folder.iterdir())]
    assert found == [["first"], ["second"]]


@pytest.mark.parametrize("appends", ["true", "false"])
def test_a_text_report_spares_a_profile(work, app, appends):
    work.mpirun(1, app, "profiled", "ok")
    config = f"runtime-report(output=run.cali,output.append={appends})"
    (message,) = work.mpirun(1, app, "printed", "ok", config=config).messages
    assert "kept as" in message and (work / "run.cali").read_text().startswith("Path")
    assert marked(work.report("run.cali.1")) == ["profiled"]


def test_export_spares_a_kept_profile(work):
    result = work.ranktap("export", "--to=perfetto", "-o", "run.cali.1", "trace", status=2)
    assert "profile's own file" in result.stderr


def test_an_old_journal_whose_output_is_a_folder_stays(work, app):
    (work / "results").mkdir()
    work.mpirun(1, app, "unwritten", "ok", config="spot(output=results)")
    (journal,) = work.journals.iterdir()
    os.utime(journal, (0, 0))

    work.mpirun(1, app, "other", "ok")
    assert listed(work, "results") == ["unwritten"]


def test_a_folder_lists_a_killed_run_that_left_nothing_in_it(work, app):
    work.mpirun(1, app, "finished", "ok")
    work.run([app, "dead", KILL], "runtime-report(output=tree.txt)", status=-KILL)
    assert listed(work, ".") == ["finished", "dead"]


def test_a_dead_run_does_not_hide_later_json(work, app):
    config = "runtime-profile(output=run.json,output.format=json)"
    work.run([app, "dead", KILL], config, status=-KILL)
    work.mpirun(1, app, "finished", "ok", config=config)
    assert listed(work, "run.json") == ["finished", "dead"]


def test_an_earlier_trace_does_not_pass_for_a_dead_runs(work, app):
    for _ in range(2):
        work.mpirun(1, app, "finished", "ok", config="trace(output=run)")
    assert work.ranktap("analyze", "run").messages == []

    work.run([app, "dead", KILL], "trace(output=run)", status=-KILL)
    (message,) = work.ranktap("analyze", "run").messages
    assert "earlier run's trace" in message and "run.2" in message


def test_parts_that_a_smaller_run_has_displaced_are_still_one_run(work, app):
    config = "spot(output=run.cali,aggregate_across_ranks=false)"
    work.mpirun(3, app, "large", "ok", config=config)
    work.mpirun(2, app, "small", "ok", config=config)
    work.ranktap("recover", "run.cali")

    large, small = work.report("run.cali.1"), work.report()
    assert (marked(large), large["complete"], marked(small)) == (["large"], True, ["small"])


def test_a_link_to_a_file_that_is_not_there_yet(work, app):
    (work / "store").mkdir()
    (work / "run.cali").symlink_to("store/first.cali")
    assert work.mpirun(1, app, "work", "ok").messages == []
    assert ("work",) in regions(work.report("store/first.cali"))
