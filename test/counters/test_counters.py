"""papi.counters: page faults are counted exactly, by the kernel's accounts and through PAPI."""

import errno
import shutil

import pytest
from harness import LINK, PREFIX, regions

FAULTS = "perf::PAGE-FAULTS"
INNER = ("outer", "inner")
PRESETS = "PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_BR_INS,PAPI_BR_MSP"


def spot(events, *more):
    return f'spot(output=run.cali,papi.counters="{events}"{"".join("," + m for m in more)})'


def test_fresh_pages_are_counted_by_region_and_thread(work, faults):
    result = work.mpirun(2, faults, config=spot(f" {FAULTS} , perf::task-clock,"))
    run = work.report()
    found = regions(run)
    assert (result.messages, run["warnings"], run["counters_scaled"]) == ([], [], False)
    assert found[INNER]["counters"][FAULTS] == 3000
    assert found[("worker",)]["counters"][FAULTS] == 1000
    outer = found[("outer",)]
    assert outer["counters"][FAULTS] - outer["self_counters"][FAULTS] == 3000
    assert 600 <= outer["self_counters"][FAULTS] <= 620  # Recording "inner" takes a few.
    assert outer["counters"]["perf::task-clock"] > 0
    threads = {row["thread"]: row["counters"][FAULTS] for row in run["counters_by_thread"]}
    assert 1000 <= threads[1] <= 1040
    assert threads[0] + threads[1] == run["counters"][FAULTS]
    rows = [line.split() for line in work.ranktap("report", "run.cali").stdout.splitlines()]
    assert ["inner", "3,000", "3,000"] in [row[:3] for row in rows]


def test_a_program_without_annotations_gets_the_whole_run(work, faults):
    work.mpirun(1, faults, "bare", config=spot(FAULTS, "profile.mpi"))
    run = work.report()
    assert 20000 <= run["counters"][FAULTS] < 40000
    assert not any("counters" in region for region in run["regions"])


def test_mpi_calls_are_read_on_request(work, faults):
    work.mpirun(1, faults, "bare", config=spot(FAULTS, "papi.mpi"))
    run = work.report()
    assert regions(run)[("MPI_Init_thread",)]["counters"][FAULTS] > 50
    assert 20000 <= run["self_counters"][FAULTS] < 20100


def test_a_killed_run_keeps_its_counts(work, faults):
    work.run([faults, "crash"], spot(FAULTS), status=None)
    assert regions(work.report())[INNER]["counters"][FAULTS] == 1000


def test_calipers_readers_see_the_columns(work, faults):
    caliperreader = pytest.importorskip("caliperreader")
    work.mpirun(2, faults, config=spot(FAULTS))
    records, _ = caliperreader.read_caliper_contents(str(work / "run.cali"))
    (inner,) = [record for record in records if record.get("path") == list(INNER)]
    assert inner[f"sum#inclusive#sum#papi.{FAULTS}"] == inner[f"sum#sum#papi.{FAULTS}"] == "3000"


def test_presets_are_counted_through_papi(work, faults, pmu):
    result = work.mpirun(2, *pmu(), faults, config=spot(f"{PRESETS},NO_SUCH_EVENT"))
    found = regions(work.report())
    assert found[INNER]["counters"] == dict.fromkeys(PRESETS.split(","), 3000)
    assert found[("worker",)]["counters"]["PAPI_TOT_INS"] == 1000
    assert found[INNER]["counter_rates"] == {"instructions_per_cycle": 1, "branch_miss_ratio": 1}
    (message,) = result.messages
    assert "NO_SUCH_EVENT cannot be counted: PAPI knows no such event" in message


def test_too_many_events_take_turns_and_say_so(work, faults, pmu):
    result = work.mpirun(1, *pmu(COUNTERS=2), faults, config=spot(PRESETS))
    run = work.report()
    assert regions(run)[INNER]["counters"] == dict.fromkeys(PRESETS.split(","), 1000)
    assert run["counters_scaled"]
    (message,) = result.messages
    assert "scaled" in message
    assert "Counts (scaled)" in work.ranktap("report", "run.cali").stdout


def test_two_configs_count_different_events(work, faults, pmu):
    config = spot("PAPI_TOT_INS") + ',spot(output=two.cali,papi.counters="PAPI_TOT_CYC")'
    assert work.mpirun(1, *pmu(), faults, config=config).messages == []
    assert regions(work.report())[INNER]["counters"] == {"PAPI_TOT_INS": 1000}
    assert regions(work.report("two.cali"))[INNER]["counters"] == {"PAPI_TOT_CYC": 1000}


@pytest.mark.parametrize(
    ("number", "reason"), [(errno.ENOENT, "no PMU"), (errno.EACCES, "perf_event_paranoid")]
)
def test_what_the_machine_cannot_count_costs_only_itself(work, faults, pmu, number, reason):
    config = spot(f"PAPI_TOT_INS,{FAULTS},PAPI_TOT_CYC", "topdown.all")
    (message,) = work.mpirun(2, *pmu(ERRNO=number), faults, config=config).messages
    run = work.report()
    assert "topdown.all, PAPI_TOT_INS, PAPI_TOT_CYC cannot be counted" in message
    assert reason in message
    assert run["warnings"] == [message.removeprefix("ranktap: ")]
    assert regions(run)[INNER]["counters"] == {FAULTS: 3000}


def test_a_program_keeps_its_own_papi(work, build, pmu):
    program = build("test/counters/own_papi.c", link=(*LINK, "-lpapi"))
    result = work.mpirun(1, *pmu(), program, config=spot(f"PAPI_TOT_INS,{FAULTS}"))
    assert result.stdout == "PAPI_start: 0\n"
    (message,) = result.messages
    assert "the program uses PAPI itself" in message
    assert list(work.report()["counters"]) == [FAULTS]


def test_a_misspelt_software_defined_event_is_refused(work, feed):
    config = spot("sde:::feed::real,sde:::feed::misspelt")
    (message,) = work.mpirun(1, feed, "real=7", config=config).messages
    assert "sde:::feed::misspelt cannot be counted" in message
    assert regions(work.report())[("kernel",)]["counters"] == {"sde:::feed::real": 7}


def test_a_moved_tree_finds_its_recipes(work, faults, pmu):
    moved = work / "moved tree"
    for folder in ("lib", "share/ranktap/topdown"):
        shutil.copytree(PREFIX / folder, moved / folder)
    recipes = moved / "share/ranktap/topdown"
    added = (recipes / "zen4.recipe").read_text().replace("title Zen 4", "title Mine\ncpu *")
    (recipes / "0-mine.recipe").write_text(added)
    command = [*pmu(), f"LD_LIBRARY_PATH={moved}/lib", faults]
    work.mpirun(1, *command, config="spot(output=run.cali,topdown.toplevel)")
    assert work.report()["topdown_recipe"] == "Mine"


def test_instructions_agree_with_perf(work, faults):
    if not shutil.which("perf"):
        pytest.skip("perf is not installed")
    command = ["perf", "stat", "-x,", "-e", "instructions:u", faults, "bare"]
    counted = work.run(command, spot("PAPI_TOT_INS"), status=None).stderr.splitlines()[-1]
    if not counted.split(",")[0].isdigit():
        pytest.skip("perf counts no instructions here: there is no PMU")
    # perf also sees the loader, PAPI's start and the writing of the profile.
    assert 0.1 < work.report()["counters"]["PAPI_TOT_INS"] / int(counted.split(",")[0]) <= 1


def test_reading_the_counters_is_no_cancellation_point(work, build, pmu):
    program = build("test/mpi/manners.c", (*LINK, "-lm"))
    config = spot("PAPI_TOT_INS")
    assert work.mpirun(1, *pmu(), program, "cancellation", config=config).stdout == ""
    assert regions(work.report())["n1999",]["calls"] == 1
