"""Top-down, from counts to the report. The vectors are perf stat outputs that others published."""

import ctypes.util
import json
import platform
import re
import sys

import pytest
from harness import SOURCE, regions

RECIPES = SOURCE / "lib/modes/papi/recipes"
EVENT = re.compile(r"^event (\w+) +(\S+) +(0x\w+)$", re.MULTILINE)

# fmt: off
VECTORS = {
    "skylake": (
        "toplevel",
        dict(cycles=5364230382, retired=10194062626, issued=14613100390, recovery=608066701,
             undelivered=2928793077),
        # Published to two places, 0.48, 0.32, 0.14 and 0.07, which these round to.
        dict(retiring=47.51, bad_spec=31.93, fe_bound=13.65, be_bound=6.91),
        "bad speculation"),
    "sapphirerapids": (
        "all",
        dict(slots=136248990, used=32976450, wasted=4651918, frontend=26148695, backend=72515776,
             heavy=6008540, mispredicted=3934049, starved=16655439, memory=41635972),
        dict(retiring=24.2, bad_spec=3.4, fe_bound=19.2, be_bound=53.2, heavy_ops=4.4,
             light_ops=19.8, br_mispred=2.9, machine_clears=0.5, fetch_lat=12.2, fetch_bw=7.0,
             mem_bound=30.5, core_bound=22.7),
        "memory bound"),
    "zen4": (
        "all",
        dict(cycles=4895089444, retired=18657737631, dispatched=20284275971, frontend=5460578458,
             starved=563718873, backend=3602363546, sibling=79739703, mispredicts=21958894,
             resyncs=51318, load_waits=681847357, all_waits=1068036530, microcode=8854312),
        dict(retiring=63.5, bad_spec=5.5, fe_bound=18.6, be_bound=12.3, smt_contention=0.3,
             fetch_lat=11.5, fetch_bw=7.1, br_mispred=5.5, machine_clears=0.0, mem_bound=7.8,
             core_bound=4.4, light_ops=63.4, heavy_ops=0.0),
        "retiring"),
}
# Made-up counts, whose shares were worked out by hand from the vendors' formulas.
STALLS = dict(cycles=1000, load_stalls=700, l1_stalls=650, l2_stalls=550, l3_stalls=500)
LOADS = dict(l2_hits=100, buffer_hits=100, l1_misses=200, buffers_full=50, all_stalls=750)
ARM = dict(cycles=1000, flushing=50, retired=900, started=1000, all_waits=500, memory_waits=400)
WORKED = {
    "sapphirerapids": (
        dict(slots=6000, used=1200, backend=4800, memory=4200, **STALLS),
        dict(mem_bound=70, l2_bound=10, l3_bound=5, dram_bound=50), "memory bound (DRAM)"),
    "skylake": (
        dict(retired=800, issued=800, **STALLS, **LOADS),
        dict(be_bound=80, l2_bound=7.5, dram_bound=52.5), "memory bound (DRAM)"),
    "icelake": (
        dict(slots=5000, used=1000, backend=4000, **STALLS, **LOADS),
        dict(be_bound=80, l2_bound=7.5, dram_bound=52.5), "memory bound (DRAM)"),
    "neoverse-n3": (
        dict(frontend=1000, backend=3000, stalled=4000, **ARM),
        dict(retiring=18, bad_spec=7, fe_bound=15, be_bound=60, mem_bound=48), "memory bound"),
    "neoverse-v3": (
        dict(frontend=7000, backend=2000, stalled=9000, **ARM),
        dict(retiring=9, bad_spec=6, fe_bound=65, be_bound=20, core_bound=4), "frontend bound"),
    "zen3": (
        dict(cycles=1000, retired=1200, dispatched=1500, starved=100),
        dict(retiring=20, bad_spec=5, fe_bound=10, be_bound=65), "backend bound"),
}
# fmt: on


def run_fed(work, feed, recipe, counts, options, ranks=1, config="spot(output=run.cali", told=0):
    """Runs with a shipped recipe whose events are PAPI's software-defined ones instead."""
    text = (RECIPES / f"{recipe}.recipe").read_text().replace("assumes no-smt", "")
    (work / "fed.recipe").write_text(EVENT.sub(r"event \1 sde:::feed::\1", text))
    arguments = [f"{name}={counts.get(name, 0)}" for name, _, _ in EVENT.findall(text)]
    config = f"{config},overwrite,topdown.recipe=fed.recipe,{options})"
    result = work.mpirun(ranks, feed, *arguments, config=config)
    assert len(result.messages) == told
    (work / "fed.recipe").unlink()
    return result


def kernel_records(work):
    caliperreader = pytest.importorskip("caliperreader")
    records, _ = caliperreader.read_caliper_contents(str(work / "run.cali"))
    return [record for record in records if record.get("path") == ["kernel"]]


@pytest.mark.parametrize("recipe", VECTORS)
def test_published_counts_give_the_published_shares(work, feed, recipe):
    level, counts, expected, verdict = VECTORS[recipe]
    run_fed(work, feed, recipe, counts, f"topdown.{level}")
    shares = regions(work.report())[("kernel",)]["topdown"]
    (record,) = kernel_records(work)
    for part, percent in expected.items():
        assert 100 * shares[part] == pytest.approx(percent, abs=0.2), part
        assert float(record[f"avg#avg#topdown.{part}"]) == pytest.approx(percent, abs=0.2), part
    assert float(record["any#any#topdown.backend_bound"]) == pytest.approx(shares["be_bound"])
    assert ("mem_bound" in shares) == (level == "all")
    text = work.ranktap("report", "run.cali").stdout
    assert re.search(rf"kernel +{100 * shares['retiring']:.1f}%.* {verdict}\n", text)


@pytest.mark.parametrize("recipe", WORKED)
def test_worked_examples_reach_their_bottleneck(work, feed, recipe):
    counts, expected, verdict = WORKED[recipe]
    run_fed(work, feed, recipe, counts, "topdown.all")
    shares = regions(work.report())[("kernel",)]["topdown"]
    assert {part: 100 * shares[part] for part in expected} == pytest.approx(expected, abs=0.01)
    assert f" {verdict}\n" in work.ranktap("report", "--depth=9", "run.cali").stdout


@pytest.mark.parametrize(("recipe", "shares"), [("sapphirerapids", [0.532 / 2]), ("zen4", [])])
@pytest.mark.alone
def test_a_large_loss_is_a_finding(work, feed, monkeypatch, recipe, shares):
    monkeypatch.setenv("FEED_SLOWLY", "1")
    run_fed(work, feed, recipe, VECTORS[recipe][1], "topdown.toplevel")
    run = work.report()
    findings, seconds = run["findings"], regions(run)["kernel",]["time"]["avg"]
    assert [finding["seconds"] / seconds for finding in findings] == pytest.approx(shares, rel=0.01)
    assert all((f["kind"], f["path"]) == ("top_down", ["kernel"]) for f in findings)


def test_events_that_count_nothing_give_no_shares(work, feed):
    counts = dict(cycles=1000, retired=400, dispatched=400)
    result = run_fed(work, feed, "zen4", counts, "topdown.toplevel", told=1)
    assert "far from 100%" in result.messages[0]
    run = work.report()
    assert "topdown" not in regions(run)[("kernel",)]
    assert ["far from 100%" in warning for warning in run["warnings"]] == [True]
    (record,) = kernel_records(work)
    assert not any("topdown." in column for column in record)


# Rank 0 retires in 100% of its 400 slots and rank 1 in 0% of its 3600: 10% in all, not 50%.
UNEVEN = dict(cycles="100,900", retired="400,0", issued="400,0")


def test_the_reporter_derives_shares_from_summed_counts(work, feed):
    run_fed(work, feed, "skylake", UNEVEN, "topdown-counters.toplevel", ranks=2)
    (record,) = kernel_records(work)
    assert record["sum#inclusive#sum#papi.sde:::feed::cycles"] == "1000"
    assert not any("topdown." in column for column in record)
    shares = regions(work.report())[("kernel",)]["topdown"]
    assert (shares["retiring"], shares["bottleneck"]) == (pytest.approx(0.1), "be_bound")
    (alone,) = json.loads(work.ranktap("report", "--format=json", "--rank=0", "run.cali").stdout)[
        "runs"
    ]
    assert regions(alone)[("kernel",)]["topdown"]["retiring"] == 1


def test_text_reports_and_metric_columns_show_the_summed_share(work, feed):
    config = "spot(output=run.cali),runtime-report(output=stdout"
    result = run_fed(work, feed, "skylake", UNEVEN, "papi.topdown.toplevel", 2, config)
    assert re.search(r"kernel .* 10\.0+ +0\.0+ +0\.0+ +90\.0+", result.stdout)
    run_fed(work, feed, "skylake", UNEVEN, "perf.topdown.toplevel", ranks=2)
    text = work.ranktap("report", "--metric=BE bound", "run.cali").stdout
    assert re.search(r"kernel .* 90(\.0*)?\n", text)


def test_a_profile_of_single_ranks_has_each_ranks_share(work, feed):
    run_fed(work, feed, "skylake", UNEVEN, "topdown.toplevel", 2, "runtime-profile(output=run.cali")
    shares = {r["mpi.rank"]: float(r["any#topdown.retiring"]) for r in kernel_records(work)}
    assert shares == {"0": 1, "1": 0}


def test_slot_events_are_one_group_led_by_the_slots(work, faults, pmu):
    config = "spot(output=run.cali,topdown.all,topdown.recipe=sapphirerapids)"
    (message,) = work.mpirun(1, *pmu(LOG="log"), faults, config=config).messages
    assert "far from 100%" in message  # The stand-in gives every event the same count.
    opened = {tuple(line.split()) for line in (work / "log").read_text().splitlines()}
    events = EVENT.findall((RECIPES / "sapphirerapids.recipe").read_text())
    assert opened == {(code, "0x400") for _, _, code in events}
    counts = regions(work.report())[("outer", "inner")]["counters"]
    assert counts == {name: 1000 for _, name, _ in events}


def test_groups_that_take_turns_are_scaled(work, faults, pmu):
    config = "spot(output=run.cali,topdown.all,topdown.recipe=zen5)"
    messages = work.mpirun(1, *pmu(COUNTERS=6, HALF=1), faults, config=config).messages
    assert sum("scaled" in message for message in messages) == 1
    assert list(regions(work.report())[("outer", "inner")]["counters"].values()) == [2000] * 12


def test_a_broken_recipe_is_named_and_costs_only_top_down(work, faults):
    (work / "my.recipe").write_text("# Mine\nevent cycles perf::TASK-CLOCK\nslots = 4 * cylces\n")
    config = "spot(output=run.cali,topdown.toplevel,topdown.recipe=my.recipe)"
    (message,) = work.mpirun(2, faults, config=config).messages
    assert "my.recipe: line 3: 'cylces' is not defined" in message
    assert ("outer", "inner") in regions(work.report())


ENCODER = """
import ctypes, struct, sys
pfm = ctypes.CDLL("libpfm.so.4")
pfm.pfm_initialize()
for name in sys.argv[1:]:
    event = (ctypes.c_uint64 * 32)()
    request = ctypes.create_string_buffer(struct.pack("PPN16x", ctypes.addressof(event), 0, 40))
    failed = pfm.pfm_get_os_event_encoding(name.encode(), 8, 1, request)
    print("unknown" if failed else hex(event[1]))
"""
# Their codes come from the vendors' lists, because libpfm 4.13 lacks them.
NOT_IN_LIBPFM = re.compile(r"PERF_METRICS:|TOPDOWN:SLOTS|UOPS_RETIRED:MACRO_FUSED|BP_REDIRECTS")
PMUS = [
    ("haswell", "hsw_ep"),
    ("broadwell", "bdw_ep"),
    ("skylake", "skx"),
    ("skylake", "clx"),
    ("icelake", "icx"),
    ("sapphirerapids", "spr"),
    ("zen2", "amd64_fam17h_zen2"),
    ("zen3", "amd64_fam19h_zen3"),
    ("zen4", "amd64_fam19h_zen4"),
    ("zen5", "amd64_fam19h_zen4"),  # libpfm 4.13 has no Zen 5, which keeps Zen 4's codes.
]


@pytest.mark.parametrize(("recipe", "cpu"), PMUS)
def test_libpfm_encodes_each_event_as_the_recipe_does(work, recipe, cpu):
    if platform.machine() != "x86_64" or not ctypes.util.find_library("pfm"):
        pytest.skip("libpfm for x86 is not installed")
    events = EVENT.findall((RECIPES / f"{recipe}.recipe").read_text())
    codes = {name: code for _, name, code in events if not NOT_IN_LIBPFM.match(name)}
    result = work.run([sys.executable, "-c", ENCODER, *codes], env={"LIBPFM_FORCE_PMU": cpu})
    assert len(codes) >= 4
    assert dict(zip(codes, result.stdout.split(), strict=True)) == codes
