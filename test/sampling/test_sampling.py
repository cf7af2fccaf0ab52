"""What sampling measures, and what the reports make of it."""

import ctypes
import json
import re
import shutil

import hatchet
import pytest
from harness import ARCHIVE, INCLUDE, MPICC, MPIEXEC, PREFIX, SANITIZE, SOURCE, timing_may_disturb
from marks import line_of

SAMPLING = "spot(output=run.cali,sampling)"


def totals(run):
    """Seconds with each function on the stack."""
    return {row["function"]: row["time"]["avg"] for row in run["sampling"]["functions"]}


def paths(rows):
    path, seconds = [], {}
    for row in rows:
        path[row["depth"] - 1 :] = [row["name"]]
        seconds[tuple(path)] = row["time"]["avg"]
    return seconds


def about(seconds):
    return pytest.approx(seconds, abs=0.03, rel=0.1)


@pytest.mark.alone
def test_60_30_10_is_measured_within_3_points(work, program):
    assert work.mpirun(1, program("shares.c"), "plain", 1.5, config=SAMPLING).messages == []
    run = work.report()
    sampled = run["sampling"]
    assert sampled["time"]["avg"] == about(1.5)
    for name, share in [("sixty", 0.6), ("thirty", 0.3), ("ten", 0.1)]:
        for seconds in (totals(run)[name], paths(sampled["top_down"])[("main", "step", name)]):
            assert seconds / sampled["time"]["avg"] == pytest.approx(share, abs=0.03)
    hottest = sampled["functions"][0]
    assert (hottest["function"], hottest["module"]) == ("sixty", "shares")
    assert paths(sampled["bottom_up"])[("sixty", "step", "main")] == hottest["self_time"]["avg"]
    assert sampled["lines"][0]["location"].endswith(line_of("shares.c", "sixty"))

    short = work.ranktap("report", "run.cali").stdout
    assert re.search(r"^Hot user function .*\nsixty\b.* [56]\d\.\d%", short, re.MULTILINE)
    text = work.ranktap("report", "--all", "run.cali").stdout
    for heading in ("Hot function", "Hot line", "Stacks, top-down", "Stacks, bottom-up"):
        assert heading in text
    assert re.search(r"^sixty +[56]\d\.\d%", text, re.MULTILINE)
    folded = work.ranktap("report", "--format=folded", "run.cali").stdout
    microseconds = dict(line.rsplit(" ", 1) for line in folded.splitlines())
    assert int(microseconds["main;step;sixty"]) / 1e6 == about(0.9)
    assert sum(map(int, microseconds.values())) / 1e6 == pytest.approx(sampled["time"]["avg"])


@pytest.mark.parametrize("linking", ["shared", "static"])
@pytest.mark.alone
def test_every_thread_is_sampled_under_the_open_region(work, build, program, linking):
    static = ("-O2", "-fopenmp", ARCHIVE, "-lm")
    path = program("shares.c") if linking == "shared" else build("test/sampling/shares.c", static)
    plugins = {"RANKTAP_PLUGIN_PATH": PREFIX / "lib/ranktap"}
    work.mpirun(1, path, "threads", 0.4, config=SAMPLING, env=plugins)
    run = work.report()
    late = 0 if linking == "shared" else 0.25  # Without the wrappers, threads are found by a scan.
    assert 0.37 - late < totals(run)["in_thread"] < 0.44
    assert 1.1 - 2 * late < totals(run)["run_threads [OpenMP]"] < 1.3
    assert paths(run["sampling"]["top_down"])[("parallel",)] > 0.95 * run["sampling"]["time"]["avg"]


@pytest.mark.parametrize("kind", ["posix", "c11"])
@pytest.mark.alone
def test_a_thread_may_outlive_main_and_end_the_process(work, program, kind):
    if kind == "c11" and SANITIZE:
        pytest.skip("the sanitizers do not know C11 threads")
    work.run([program("outliving.c"), kind], SAMPLING, timeout=60)
    run = work.report()
    assert run["complete"] is True
    assert 0.27 < totals(run)["outlive"] < 0.34


@pytest.mark.alone
def test_stacks_stop_at_mpi_and_findings_name_the_code(work, program):
    config = "spot(output=run.cali,sampling,mpi.callsites,sample.clock=wall,placement=false)"
    work.mpirun(2, program("shares.c"), "uneven", 0.5, config=config)
    run = work.report()
    stacks = paths(run["sampling"]["top_down"])
    assert [path for path in stacks if "MPI_Barrier" in path] == [("main", "MPI_Barrier")]
    waited = run["mpi"]["MPI_Barrier"]["time"]["avg"]
    assert stacks[("main", "MPI_Barrier")] == about(waited)
    assert run["sampling"]["time"]["avg"] == about(run["time"]["avg"])  # No thread of MPI's.
    (uneven,) = [row for row in run["sampling"]["functions"] if row["function"] == "uneven"]
    assert uneven["self_time"]["max_rank"] == 1
    code = run["findings"][0]["code"]
    assert code["function"] == "uneven" and code["location"].endswith(line_of("shares.c", "uneven"))


def test_the_librarys_own_code_is_one_frame(work, program):
    work.run([program("marking.c")], SAMPLING)
    run = work.report()
    functions = run["sampling"]["functions"]
    assert functions[0]["function"] == "(ranktap)"
    assert [row for row in run["sampling"]["top_down"] if "ranktap_" in row["name"]] == []
    assert run["ranktap_cost"]["max"] <= run["time"]["max"]
    assert [row for row in functions if "libranktap" in row.get("module", "")] == []


def test_start_up_is_not_sampled(work, program):
    config = "spot(output=run.cali,sampling,sample.clock=wall,sample.frequency=5000)"
    slow_to_load = {"HWLOC_SYNTHETIC": "package:8 core:64 pu:2", "HWLOC_COMPONENTS": None}
    work.mpirun(1, program("shares.c"), "plain", 0.05, config=config, env=slow_to_load)
    names = {row["name"] for row in work.report()["sampling"]["top_down"]}
    assert "sixty" in names and "hwloc_topology_load" not in names


@pytest.mark.alone
@timing_may_disturb
def test_wall_clock_sees_sleep_and_spares_one_already_begun(work, program):
    config = "spot(output=run.cali,sampling,sample.clock=WALL,sample.frequency=1000)"
    work.mpirun(1, program("shares.c"), "sleep", 0.4, config=config)
    assert 0.39 < paths(work.report()["sampling"]["top_down"])[("main", "usleep")] < 1
    work.mpirun(1, program("shares.c"), "sleep", 0.2, config=SAMPLING)
    assert totals(work.report()).get("usleep", 0) < 0.02


@pytest.mark.skipif(bool(SANITIZE), reason="the sanitizers intercept these calls too")
@pytest.mark.parametrize("clock", ["cpu", "wall", "mixed"])
@pytest.mark.alone
@timing_may_disturb
def test_waits_are_not_cut_short(work, program, clock):
    config = f"spot(output=run.cali,sampling,sample.clock={clock},sample.frequency=5000)"
    assert work.mpirun(1, program("waits.c"), config=config).stdout == "done\n"
    assert clock == "cpu" or totals(work.report())["nanosleep"] > 0.025


@pytest.mark.skipif(bool(SANITIZE), reason="the sanitizers do not survive fork in threads")
@pytest.mark.alone
def test_no_deadlock_at_5_khz(work, program):
    config = "spot(output=run.cali,sampling,sample.clock=wall,sample.frequency=5000)"
    assert work.mpirun(1, program("hazards.cpp"), 0.5, config=config).stdout == "survived\n"
    seconds = totals(work.report())
    for name in ("list_objects", "open_library", "allocate", "throw_and_catch", "make_child"):
        assert seconds[f"hazard::{name}()"] > 0.2


@pytest.mark.alone
def test_a_deep_stack_at_the_highest_rate_still_runs(work, program):
    config = "spot(output=run.cali,sampling,sample.clock=wall,sample.frequency=10000)"
    work.mpirun(1, program("shares.c"), "deep", 0.2, config=config)
    run = work.report()
    stacks = paths(run["sampling"]["top_down"])
    assert stacks[("(deeper)", "recurse")] > 0 and max(map(len, stacks)) < 140
    assert totals(run)["recurse"] <= run["sampling"]["time"]["avg"] == about(run["time"]["avg"])


def make_library(work, name, file):
    source = SOURCE / "test/sampling/library.c"
    work.run([MPICC, "-O2", "-g", "-shared", "-fPIC", f"-DNAME={name}", source, "-o", file])


@pytest.mark.alone
def test_libraries_that_come_and_go_keep_their_names(work, program):
    make_library(work, "first", "a.so")
    make_library(work, "other", "b.so")
    config = "spot(output=run.cali,sampling,mpi.callsites)"
    work.mpirun(
        1, program("shares.c"), "libraries", 0.2, "./a.so", "./b.so", "./a.so", config=config
    )
    run = work.report()
    assert (totals(run)["first"], totals(run)["other"]) == (about(0.4), about(0.2))
    barriers = [site for site in run["callsites"] if site["call"] == "MPI_Barrier"]
    assert {site["frames"][0]["function"]: site["calls"] for site in barriers} == {
        "first": 2,
        "other": 1,
    }


@pytest.mark.skipif(bool(SANITIZE), reason="the sanitizer must be loaded first")
def test_a_library_that_is_opened_later_is_not_looked_up_at_each_call(work, build, program):
    if not hasattr(ctypes.CDLL(None), "_dl_find_object"):
        pytest.skip("this glibc has no _dl_find_object")

    counter = build("test/sampling/count_lookups.c", ("-shared", "-fPIC", "-ldl"), "cc")
    library = build("test/sampling/opened_later.f90", ("-shared", "-fPIC"))
    command = ["env", f"LD_PRELOAD={counter}", program("shares.c"), "libraries", 0, library]
    result = work.mpirun(1, *command, config="spot(output=run.cali,mpi.callsites)")
    assert 0 < int(result.stdout.split()[-2]) < 500

    (site,) = [site for site in work.report()["callsites"] if site["call"] == "MPI_Barrier"]
    assert (site["frames"][0]["function"], site["calls"]) == ("enter", 5000)


@pytest.mark.parametrize("ranks", [1, 2])
def test_names_are_found_while_another_thread_loads_a_library(work, program, ranks):
    library = program("loading.c", "-DLIBRARY", "-shared", "-fPIC")
    config = "spot(output=run.cali,mpi.callsites)"
    work.mpirun(ranks, program("loading.c", "-rdynamic"), library, config=config, timeout=60)
    assert {site["frames"][0]["function"] for site in work.report()["callsites"]} == {"main"}


@pytest.fixture
def while_loading(work, program):
    """Runs a case of loading.c, and gives the number of the constructor's recorded regions."""
    library = program("loading.c", "-DLIBRARY", "-shared", "-fPIC")

    def run_case(case):
        work.mpirun(2, program("loading.c", "-rdynamic"), library, case, timeout=60)
        return sum(row["calls"] for row in work.report()["regions"] if "set_up" in row["path"])

    return run_case


def test_mpi_starts_while_another_thread_loads_a_library(work, while_loading):
    assert while_loading("init") == 2
    assert work.report()["warnings"] == []


def test_a_manager_starts_while_another_thread_loads_a_library(work, while_loading):
    assert while_loading("manager") == 2
    assert work.report()["warnings"] == []


@pytest.mark.alone
def test_a_killed_run_is_named_unless_the_program_has_changed(work, program):
    shutil.copy(program("shares.c"), work / "app")
    work.mpirun(1, "./app", "killed", 0.3, config=SAMPLING, status=None)
    run = work.report()
    assert not run["complete"] and totals(run)["sixty"] == about(0.18)
    shutil.copy(program("sites.c"), work / "app")
    run = work.report()
    assert run["sampling"]["functions"][0]["function"].startswith("app+0x")
    assert any("app is gone or was rebuilt" in warning for warning in run["warnings"])


@pytest.mark.alone
def test_names_are_stored_and_diff_compares_functions(work, program):
    shutil.copy(program("shares.c"), work / "app")
    work.mpirun(1, "./app", "plain", 0.2, config="spot(output=old.cali,sampling)")
    work.mpirun(1, "./app", "plain", 0.6, config="spot(output=new.cali,sampling)")
    (work / "app").unlink()
    diff = json.loads(work.ranktap("diff", "--format=json", "old.cali", "new.cali").stdout)
    first = diff["functions"][0]
    assert first["function"] == "sixty"
    assert (first["self_time"]["old"], first["self_time"]["new"]) == (about(0.12), about(0.36))
    assert re.search(r"^sixty .*\+", work.ranktap("diff", "old.cali", "new.cali").stdout, re.M)

    scaling = work.ranktap("scaling", "--all", "--by=command", "old.cali", "new.cali", status=None)
    assert re.search(r"^Hot user functions.*\n(.*\n)*sixty ", scaling.stdout, re.M), scaling.stderr


@pytest.mark.alone
def test_calipers_configs(work, program):
    config = (
        "sample-report(output=stdout,source.module,source.location),"
        "sample-report(output=tree,callpath),hatchet-sample-profile,"
        "sample-profile(output=split,output.format=json-split,callpath)"
    )
    result = work.mpirun(2, program("shares.c"), "threads", 0.15, config=config)
    assert result.messages == []
    assert re.match(
        r"Path +Min time/rank Max time/rank Avg time/rank Total time Time %"
        r" +Function +Module +Source",
        result.stdout,
    )
    assert re.search(r"^parallel *\n \|- .* run_threads \[OpenMP\] +shares ", result.stdout, re.M)
    assert re.search(r"^parallel *\n(.*\n)* +in_thread +0.1", (work / "tree").read_text(), re.M)
    for frame in (
        hatchet.GraphFrame.from_caliperreader(str(work / "sample_profile.cali")),
        hatchet.GraphFrame.from_caliper(str(work / "split.json")),
    ):
        rows = frame.dataframe[frame.dataframe["name"] == "in_thread"]
        assert list(rows["time"]) == [about(0.15), about(0.15)]
        assert list(rows["count"]) == pytest.approx(list(rows["time"] * 200))
    run = work.report("sample_profile.cali")
    assert ("parallel", "main", "run_threads") in paths(run["sampling"]["top_down"])
    assert {region["kind"] for region in run["regions"]} == {"region", "mpi.function"}


@pytest.mark.alone
def test_a_plug_in_gets_the_samples(work, program):
    source = SOURCE / "test/sampling/listener.c"
    work.run(["cc", "-shared", "-fPIC", *INCLUDE, source, "-o", "listener.so"])
    config = "spot(output=run.cali,sampling,listener)"
    plugins = {"RANKTAP_PLUGIN_PATH": work.folder}
    work.mpirun(1, program("shares.c"), "plain", 0.3, config=config, env=plugins)
    run = work.report()
    assert float(run["metadata"]["heard"]) == pytest.approx(
        run["sampling"]["time"]["avg"], abs=0.02
    )
    assert run["metadata"]["outermost"].startswith("_start\t")


def test_a_rank_that_takes_the_leaders_config_takes_its_rate(work, program):
    ranks = [
        ["-n", 1, "env", f"CALI_CONFIG={SAMPLING},sample.frequency={rate}", program("shares.c")]
        for rate in (100, 1000)
    ]
    job = work.run([MPIEXEC, *ranks[0], "plain", 0.05, ":", *ranks[1], "plain", 0.05], timeout=30)
    (message,) = job.messages
    assert "the config differed" in message
