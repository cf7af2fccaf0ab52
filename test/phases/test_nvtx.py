"""NVTX's ranges as regions. These also test what all frameworks' phases have in common."""

import importlib.util
import random
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import LIBRARY, LINK, PREFIX, SOURCE, regions, timing_may_disturb
from phase_calls import calls_by_path

TOOL = SOURCE / "test/cuda/nvtx_tool.c"


@pytest.fixture(scope="session")
def headers():
    nvidia = importlib.util.find_spec("nvidia")
    for folder in nvidia.submodule_search_locations if nvidia else []:
        for found in Path(folder).glob("*/include/nvtx3"):
            return (f"-I{found.parent}",)
    pytest.skip("the Python package nvidia-nvtx, which has NVTX's headers, is not installed")


@pytest.fixture
def helper(build, headers):
    return build("test/phases/helper.c", link=headers, compiler="cc")


@pytest.fixture
def mark(build, headers, profiled):
    program = build("test/phases/ranges.c", link=(*headers, *LINK))

    def run(script, **options):
        script = script if "init" in script else f"init {script} finalize"
        return profiled(program, *script.split(), **options)

    return run


def test_every_kind_of_range_is_a_region(work, mark):
    inside = "push=a barrier wide pop pop push=a pop in=lib:b start=c stop=c out=lib"
    assert mark(f"push=all init {inside} finalize pop", ranks=2).stderr == ""
    run = work.report()
    assert calls_by_path(run) == {
        "all": 2,
        "all/a": 4,
        "all/a/été ∑ 𝜋": 2,
        "all/b": 2,
        "all/b/c": 2,
    }
    assert regions(run)["all", "a", "MPI_Barrier"]["calls"] == 2


@pytest.mark.parametrize(
    ("script", "calls"),
    [
        ("start=a start=b stop=a stop=b", {"a": 1, "a/b": 1, "b": 0}),
        ("in=x:a in=y:b out=x push=c pop out=y", {"a": 1, "a/b": 1, "b": 0, "b/c": 1}),
        ("begin=own push=a end=own pop", {"own": 1, "own/a": 1, "a": 0}),
        ("push=a begin=own pop end=own", {"a": 1, "a/own": 1, "own": 0}),
        ("begin=s push=s end=s begin=t end=t pop", {"s": 1, "s/s": 1, "s/t": 1}),
        ("pop stop=a begin=own pop end=own push=never_ends", {"own": 1, "never_ends": 1}),
        ("push=a pop_in_callback push=b pop", {"a": 1, "b": 1}),
    ],
)
def test_ranges_need_not_nest(work, mark, script, calls):
    assert mark(script).stderr == ""
    assert calls_by_path(work.report()) == calls


@timing_may_disturb
def test_a_range_that_outlasts_another_keeps_its_time(work, mark):
    mark("start=a start=b sleep=20 stop=a sleep=200 stop=b")
    times = {path: region["time"]["max"] for path, region in regions(work.report()).items()}
    assert 0.02 <= times["a", "b"] <= times["a",] < times["b",] and times["b",] >= 0.2


def test_any_overlap_keeps_the_calls_exact(work, mark):
    chance = random.Random(21)
    script, open_spans, own, expected = [], set(), [], Counter()
    for _ in range(800):
        span, name = chance.choice("abc"), chance.choice("pq")
        words = [f"stop={span}" if span in open_spans else f"start={span}", "pop", "pop"]
        words += [f"push={name}", f"end={own[-1]}" if own else f"begin={name.upper()}"]
        script.append(chance.choice(words))

        verb, _, name = script[-1].partition("=")
        open_spans ^= {name} if verb in ("start", "stop") else set()
        own = {"begin": [name], "end": []}.get(verb, own)
        expected[name] += verb in ("start", "push", "begin")

    assert mark(" ".join(script + [f"end={name}" for name in own])).stderr == ""
    found = Counter()
    for path, calls in calls_by_path(work.report()).items():
        found[path[-1]] += calls
    assert found == expected


def test_a_range_that_another_thread_ends_does_not_enclose_the_rest(work, mark):
    result = mark("start=a stop_elsewhere=a push=b pop start=a stop_elsewhere=a push=b pop")
    assert calls_by_path(work.report()) == {"a": 1, "b": 2}
    assert ["'a' was ended by another thread" in line for line in result.messages] == [True]


def test_names_and_depth_are_bounded(work, mark):
    deep = "push=deep " * 200 + "pop " * 200
    assert mark(f"numbered=5000 words=5000 {deep} push=deep pop").stderr == ""
    calls = calls_by_path(work.report())
    assert (calls["step 31"], calls["step #"]) == (1, 5000 - 32) and len(calls) < 2200
    assert sum(count for path, count in calls.items() if "/" not in path) == 10002


def test_the_cost_of_very_brief_ranges_is_reported_with_its_remedy(work, mark):
    mark("empty=100000 sleep=50")

    # As if the clock took 100 us to read, so that the finding does not depend on this machine.
    text = (work / "run.cali").read_text()
    attribute = re.search(r"id=(\d+),attr=8,data=ranktap\.clock_pair_ns", text)[1]
    (work / "run.cali").write_text(re.sub(rf"(attr={attribute},data=)\d+", r"\g<1>100000", text))

    run = work.report()
    (finding,) = (finding for finding in run["findings"] if finding["kind"] == "overhead")
    assert finding["path"] == ["empty"] and "profile.nvtx=false" in finding["advice"]
    assert calls_by_path(run) == {"empty": 100_000}


@pytest.mark.alone
def test_a_finding_names_the_range(work, mark):
    mark("push=solve push=sweep last_sleeps=400 pop barrier pop", ranks=2)
    paths = [finding["path"] for finding in work.report()["findings"]]
    assert ["solve", "sweep"] in paths


def test_hatchet_reads_the_ranges(work, mark):
    hatchet = pytest.importorskip("hatchet")
    mark("push=a push=b barrier pop pop")
    names = hatchet.GraphFrame.from_caliperreader(str(work / "run.cali")).dataframe["name"]
    assert {"a", "b", "MPI_Barrier"} <= set(names)


@pytest.mark.parametrize("options", ["profile.mpi", "diagnose,profile.nvtx=false"])
def test_other_configs_have_no_ranges(work, mark, options):
    mark("push=a begin=own end=own pop", config=f"spot(output=run.cali,{options})")
    assert calls_by_path(work.report()) == {"own": 1}


def test_a_program_without_mpi_is_profiled_but_not_its_helper(work, profiled, helper):
    assert profiled("sh", "-c", f"{helper}; true").stdout == work.run([helper]).stdout
    assert list(work.folder.iterdir()) == []

    assert profiled(helper).stdout == work.run([helper]).stdout
    assert calls_by_path(work.report()) == {"helping": 1}


def test_children_inherit_no_choice_of_tool(mark):
    variables = mark("push=a system=env pop").stdout
    assert "RANKTAP_CONFIG=" in variables
    assert not [line for line in variables.splitlines() if line.startswith(("NVTX", "KOKKOS"))]


def test_ranktap_may_be_named_as_the_tool(work, helper):
    work.run([helper], "spot(output=run.cali)", env={"NVTX_INJECTION64_PATH": LIBRARY})
    assert calls_by_path(work.report()) == {"helping": 1}


def test_another_tool_wins(work, build, headers, mark, profiled):
    tool = build(TOOL, link=(*headers, "-shared", "-fPIC"), compiler="cc")
    assert mark("push=a pop", env={"NVTX_INJECTION64_PATH": tool}).stdout == "push a\npop\n"
    assert calls_by_path(work.report()) == {}

    for its_code in (TOOL, tool):
        link = (*headers, SOURCE / "test/phases/linked_tool.c", its_code)
        program = build("test/phases/helper.c", link=link, compiler="cc")
        assert profiled(program).stdout.startswith("push helping\n")


@pytest.mark.parametrize("named", [None, LIBRARY])
def test_the_nvtx_config_does_not_feed_back(work, mark, named):
    if not (PREFIX / "lib/ranktap/nvtx.so").exists():
        pytest.skip("the nvtx plug-in was not built")

    config, env = "nvtx,spot(output=run.cali,diagnose)", {"NVTX_INJECTION64_PATH": named}
    assert mark("begin=own push=a pop end=own", config=config, env=env).stderr == ""
    assert calls_by_path(work.report()) == {"own": 1, "own/a": 1}
