"""`ranktap scaling` and `diff`."""

import json
import re

import pytest
from harness import RANKTAP, regions
from spot_files import write_spot


def compare(work, *arguments, status=0):
    return json.loads(work.ranktap(*arguments, "--format=json", status=status).stdout)


def values(document, key):
    return [point[key] for point in document["points"]]


def write_repeats(work, folder, *runs):
    (work / folder).mkdir()
    for number, seconds in enumerate(runs):
        write_spot(work / folder / f"{number}.cali", seconds)


def test_strong_scaling_names_what_stops_first(work):
    for ranks, mesh in [(16, 5), (2, 8), (8, 2), (4, 4)]:
        write_spot(work / f"{ranks}.cali", {"solve": 160 / ranks, "mesh": mesh, "io": 2}, ranks)
    study = compare(work, "scaling", ".")
    assert values(study, "ranks") == [2, 4, 8, 16]
    assert values(study, "time") == [90, 46, 24, 17]
    assert values(study, "speedup") == pytest.approx([1, 90 / 46, 90 / 24, 90 / 17])
    assert values(study, "efficiency") == pytest.approx([1, 45 / 46, 22.5 / 24, 11.25 / 17])
    stopped = [(r["path"], r["stops_at"], r["seconds"]) for r in study["regions"]]
    assert stopped == [(["io"], 1, 1.75), (["mesh"], 3, 4)]
    assert study["notes"] == []


def test_repeats_are_combined(work):
    write_repeats(work, "runs", {"a": 9}, {"a": 10, "b": 1}, {"a": 10})
    study = compare(work, "scaling", "runs")
    (point,) = study["points"]
    keys = ("runs", "time", "time_min", "time_max", "time_deviation")
    assert [point[key] for key in keys] == pytest.approx([3, 10, 9, 11, 1])
    assert "one point" in study["notes"][0]


def test_scaling_by_metadata(work):
    for threads, seconds in [(10, 2), (2, 5), (1, 10)]:
        facts = {"threads": threads, "solver": f"v{threads}"}
        write_spot(work / f"{seconds}.cali", {"a": seconds}, metadata=facts)
    study = compare(work, "scaling", "--by=Threads", ".")
    assert values(study, "value") == ["1", "2", "10"]
    assert values(study, "efficiency") == pytest.approx([1, 1, 0.5])
    named = compare(work, "scaling", "--by=solver", ".")
    assert values(named, "value") == ["v1", "v2", "v10"]
    assert values(named, "speedup") == pytest.approx([1, 2, 5])
    assert "'threads'" in work.ranktap("scaling", "--by=thraeds", ".", status=1).stderr


def test_a_real_weak_scaling_study(work, shared_data):
    folder = shared_data / "public/scaling"
    study = compare(work, "scaling", "--weak", folder)
    times = [47.238, 55.113, 56.238, 42.838, 52.588]
    assert values(study, "ranks") == [27, 64, 125, 216, 343]
    assert values(study, "time") == pytest.approx(times, rel=0.002)
    assert values(study, "efficiency") == pytest.approx([times[0] / t for t in times], rel=0.002)
    # CalcForceForNodes waits 2 s more in MPI_Waitall, but 6 s less in MPI_Wait.
    assert [r["path"][-2:] for r in study["regions"]] == [["TimeIncrement", "MPI_Allreduce"]]
    assert "--weak" in work.ranktap("scaling", folder).stdout


def test_every_finding_is_explained_in_the_terminal(work, shared_data):
    path = shared_data / "public/scaling/343_cores.cali"
    findings = work.report(path)["findings"]
    for width in range(50, 100, 3):
        text = work.ranktap("report", path, env={"COLUMNS": width}).stdout
        assert len(findings) == text.count("Try: ") == 4
        assert all(finding["evidence"] in " ".join(text.split()) for finding in findings)
        assert not re.search(r"\d\n +s\b", text)


def test_diff_matches_regions_and_metadata(work):
    write_spot(work / "a.cali", {"same": 5, "slow": 3, "gone": 2}, metadata={"cc": "gcc", "x": 1})
    write_spot(work / "b.cali", {"added": 1, "slow": 6, "same": 5}, metadata={"cc": "icx", "y": 1})
    diff = compare(work, "diff", "a.cali", "b.cali")
    assert diff["time"] == {"old": 10, "new": 12, "change": 0.2}
    changed = [(r["path"], r["status"]) for r in diff["regions"][:3]]
    assert changed == [(["slow"], "both"), (["gone"], "vanished"), (["added"], "new")]
    assert diff["metadata"] == [
        {"key": "cc", "old": "gcc", "new": "icx"},
        {"key": "x", "old": "1"},
        {"key": "y", "new": "1"},
    ]
    text = work.ranktap("diff", "a.cali", "b.cali").stdout
    assert text.startswith("Slower by 20.0%") and "same" not in text
    assert re.search(r"^gone .* -2\.000 +vanished$", text, re.MULTILINE)


@pytest.mark.parametrize(
    ("old", "new", "limit", "status"),
    [
        ([100], [111], "10", 1),
        ([100], [110], "10%", 0),
        ([100], [50], "0", 0),
        ([100], [100], "0", 0),
        ([100], [400], "250", 1),
        ([99, 100, 101], [111, 112, 113], "10", 1),
        ([80, 100, 120], [92, 112, 132], "10", 0),
        ([80, 100, 120], [112], "10", 0),
    ],
)
def test_the_gate_needs_a_slowdown_beyond_the_limit_and_the_noise(work, old, new, limit, status):
    write_repeats(work, "old", *({"a": seconds} for seconds in old))
    write_repeats(work, "new", *({"a": seconds} for seconds in new))
    diff = compare(work, "diff", f"--fail-above={limit}", "old", "new", status=status)
    assert diff["gate"]["failed"] == bool(status)


def test_runs_of_different_sizes_are_not_passed_off_as_repeats(work):
    write_repeats(work, "old", {"a": 7}, {"a": 13})
    (work / "new").mkdir()
    for ranks in (2, 4):
        write_spot(work / "new" / f"{ranks}.cali", {"a": 40 / ranks}, ranks)
    verdict = compare(work, "diff", "old", "new")["text"]
    assert "The new runs differ in their number of ranks" in verdict and "old" not in verdict


def test_noise_is_two_standard_errors(work):
    write_repeats(work, "old", {"a": 7}, {"a": 13})
    write_repeats(work, "new", {"a": 16}, {"a": 24})
    assert compare(work, "diff", "old", "new")["time"]["noise"] == pytest.approx(10)


@pytest.mark.parametrize("names", [("a.cali", "absent.cali"), ("absent.cali", "a.cali")])
def test_a_missing_side_does_not_pass(work, names):
    write_spot(work / "a.cali", {"a": 1})
    result = work.ranktap("diff", "--fail-above=5", *names, status=1)
    assert "absent.cali" in result.stderr and not result.stdout


def test_an_unfinished_run_does_not_pass(work, build):
    config = "spot(output=run.cali,aggregate_across_ranks=false)"
    work.mpirun(2, build("test/findings/faults.c"), "none", config=config)
    min(work.folder.glob("run*.cali")).unlink()
    for command in (["diff", "run.cali", "run.cali"], ["scaling", "run.cali"]):
        assert "unfinished" in work.ranktap(*command, status=1).stderr


def test_runs_with_and_without_mpi_times_get_a_note(work, build):
    config = "spot(output=with.cali,profile.mpi),spot(output=without.cali)"
    work.mpirun(2, build("test/mpi/ring.c"), config=config)
    for command in ("diff", "scaling"):
        assert "Only some" in work.ranktap(command, "with.cali", "without.cali").words
        assert "Only some" not in work.ranktap(command, "with.cali", "with.cali").words


def test_the_tutorial(work, build):
    solver = build("share/examples/solver.c", ("-lm",))
    for name, flags in [("slow", [20]), ("fixed", ["--balance", 40])]:
        config = f"output={name}.cali,metadata(bands={name})"
        work.mpirun(2, RANKTAP, "run", "-c", config, "--", solver, *flags)
    diff = compare(work, "diff", "slow.cali", "fixed.cali")
    sends = regions(diff)["MPI_Isend",]
    assert (sends["calls"]["old"], sends["calls"]["new"]) == (80, 160)
    assert (sends["bytes"]["old"], sends["bytes"]["new"]) == (40 * 4096, 80 * 4096)
    assert {"key": "bands", "old": "slow", "new": "fixed"} in diff["metadata"]
    assert "date" not in [fact["key"] for fact in diff["metadata"]]


@pytest.mark.parametrize("width", [60, 80, 100])
def test_text_fits_the_terminal(work, shared_data, width):
    folder = shared_data / "public/scaling"
    for command in (
        ["scaling", folder],
        ["diff", folder / "27_cores.cali", folder / "64_cores.cali"],
        ["report", folder / "27_cores.cali"],
        ["report", folder],
    ):
        text = work.ranktap(*command, env={"COLUMNS": width}).stdout
        assert max(map(len, text.splitlines())) <= width, text


def test_names_stay_text(work):
    for ranks in (2, 4):
        facts = {"k\x1b": f"\x1b[{ranks}J"}
        write_spot(work / f"\x1b{ranks}.cali", {"\x1b[2J": ranks}, ranks, facts)
    for command in (["scaling", "--by=k\\x1b"], ["diff"]):
        text = work.ranktap(*command, "\x1b2.cali", "\x1b4.cali").stdout
        assert "\x1b" not in text and "\\x1b[2J" in text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["scaling"], "name the profiles"),
        (["scaling", "--format=csv", "a"], "--format"),
        (["diff", "a"], "two profiles"),
        (["diff", "--fail-above=-1", "a", "b"], "percentage"),
        (["diff", "--fail-above=inf", "a", "b"], "percentage"),
    ],
)
def test_wrong_usage(work, arguments, words):
    assert words in work.ranktap(*arguments, status=2).stderr
