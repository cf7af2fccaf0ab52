"""Each kind of profile that Caliper's configs write gives the numbers that are in it."""

import csv
import io
import json
import re

import pytest
from caliper_files import write_cali, write_list, write_split
from harness import regions

SELF = "sum#sum#time.duration"
TIME = "inclusive#sum#time.duration"
TWO_RANKS = {"mpi.world.size": "2"}
layouts = pytest.mark.parametrize("write", [write_cali, write_split, write_list])


def runs_of(work, *arguments):
    return json.loads(work.ranktap("report", "--format=json", *arguments).stdout)["runs"]


def last_cells(work, row, *arguments, count=1):
    text = work.ranktap("report", *arguments).stdout
    return re.search(rf"^ *{row}  .*", text, re.MULTILINE)[0].split()[-count:]


@layouts
def test_runtime_profile(work, write):
    aliases = {SELF: "time", "sum#rc.count": "Calls", "min#aggregate.slot": "Node order"}
    rows = [(("main",), 0, 1.0), (("main", "a/b"), 0, 2.0), (("main",), 1, 1.0)]
    rows += [(("main", "a/b"), 1, 4.0)]
    records = [
        {"region": path, "mpi.rank": rank, SELF: time, "sum#rc.count": 3, "min#aggregate.slot": 1}
        for path, rank, time in rows
    ]
    write(work / "p", records, aliases=aliases)
    tree = regions(work.report("p"))
    assert tree["main",]["time"] == {"min": 3, "avg": 4, "max": 5, "max_rank": 1}
    assert (tree["main", "a/b"]["time"]["avg"], tree["main", "a/b"]["calls"]) == (3, 6)
    assert "metrics" not in tree["main",]


@layouts
@pytest.mark.parametrize(
    ("host", "gpu", "kernel"),
    [
        ("scale#sum#cupti.host.duration", "scale#cupti.activity.duration", "cupti.kernel.name"),
        ("scale#sum#time.duration.ns", "scale#sum#rocm.activity.duration", "rocm.kernel.name"),
    ],
)
def test_gpu_activity(work, write, host, gpu, kernel):
    records = [
        {"region": ("main", "solve"), host: 2.0},
        {"region": ("main", "solve"), kernel: "axpy", gpu: 0.5},
        {"region": ("main", "solve"), kernel: "dot", gpu: 0.25},
        {"region": ("copy",), gpu: 0.125},
    ]
    write(work / "p", records, aliases={host: "time", gpu: "time (gpu)"})
    run = work.report("p")
    tree = regions(run)
    assert run["time"]["avg"] == tree["main",]["time"]["avg"] == 2
    assert tree["main",]["metrics"]["gpu.time"]["sum"] == 0.75e9
    assert not {"time", "self_time", "calls", "share"} & tree["copy",].keys()
    assert last_cells(work, "axpy", "p", count=2) == ["500", "ms"]
    assert last_cells(work, "solve", "--metric=time (gpu)", "p") == ["0.75"]


@layouts
def test_sample_profile(work, write):
    function, frames = "source.function#cali.sampler.pc", "source.function#callpath.address"
    rows = [(0, "dot", 100), (0, "axpy", 300), (1, "dot", 200)]
    records = [
        {"region": ("solve",), "mpi.rank": rank, function: name, frames: ("main", name)}
        | {"count": count, "scount": count / 200}
        for rank, name, count in rows
    ]
    write(work / "p", records, aliases={"scount": "time", function: "Function"})
    run = work.report("p")
    solve = regions(run)["solve",]
    assert solve["time"] == {"min": 1, "avg": 1.5, "max": 2, "max_rank": 0}
    assert solve["metrics"]["count"]["sum"] == 600 and "calls" not in solve
    sampling = run["sampling"]
    assert {row["function"]: row["share"] for row in sampling["functions"]} == {
        "dot": 0.5,
        "axpy": 0.5,
    }
    assert [(row["name"], row["time"]["avg"]) for row in sampling["top_down"]][:2] == [
        ("solve", 1.5),
        ("main", 1.5),
    ]


@pytest.mark.parametrize("has_events", [False, True])
def test_durations_are_sampled_time_only_if_all_records_are_samples(work, has_events):
    function, time = "source.function#cali.sampler.pc", "sum#time.duration"
    records = [{"region": ("solve",), function: name, time: 1.0} for name in ("dot", "axpy")]
    if has_events:
        records.append({"region": ("solve",), time: 2.0})
    write_cali(work / "p", records)

    run = work.report("p")
    shares = [row["share"] for row in run.get("sampling", {}).get("functions", [])]
    assert shares == ([] if has_events else [0.5, 0.5])
    assert regions(run)["solve",]["time"]["avg"] == (4 if has_events else 2)


def write_rank(path, rank, seconds, size=2, started=1000):
    events = [{"region": ("solve",), "mpi.rank": rank, "time.duration.ns": seconds * 500_000_000}]
    before_init = [{"region": ("setup",), "time.duration.ns": 0}]
    metadata = {"mpi.world.size": str(size), "starttime.sec": str(started)}
    write_cali(path, before_init + events * 2, metadata)


def test_files_for_each_rank_make_one_run(work):
    for name, rank, seconds, started in [("a", 1, 4, 10), ("b", 0, 6, 30), ("c", 1, 8, 31)]:
        write_rank(work / f"{name}.cali", rank, seconds, started=started)
    write_rank(work / "d.cali", 0, 2, started=10)
    runs = {run["file"]: run for run in runs_of(work, ".")}
    assert runs["./a.cali and 1 more"]["time"] == {"min": 2, "avg": 3, "max": 4, "max_rank": 1}
    assert runs["./b.cali and 1 more"]["time"]["avg"] == 7
    assert all(run["complete"] and not run["warnings"] for run in runs.values())
    (point,) = json.loads(work.ranktap("scaling", "--format=json", ".").stdout)["points"]
    assert (point["ranks"], point["runs"], point["time"]) == (2, 2, 6)


def test_missing_ranks_are_not_zeros(work):
    write_rank(work / "a.cali", 1, 2, size=3)
    write_rank(work / "later.cali", 0, 4, size=3, started=5000)
    run, _ = runs_of(work, ".")
    assert run["time"] == {"min": 2, "avg": 2, "max": 2, "max_rank": 1}
    assert (run["ranks"], run["complete"], run["missing_ranks"]) == (3, False, [0, 2])
    assert "only 1 of the 3 ranks" in work.ranktap("report", "a.cali").stdout
    assert "rank 0 is missing" in work.ranktap("report", "--rank=0", "a.cali", status=1).stderr
    assert "only 1 of its 3" in work.ranktap("diff", "a.cali", "later.cali", status=1).stderr


@pytest.mark.parametrize(("use_mpi", "ranks", "seconds"), [("true", 2, 3), ("false", 1, 6)])
def test_a_file_without_ranks_is_a_sum_or_one_process(work, use_mpi, ranks, seconds):
    metadata = {**TWO_RANKS, "cali.channel": "runtime-profile", "opts:use.mpi": use_mpi}
    write_cali(work / "p", [{"region": ("main",), SELF: 6.0}], metadata)
    run = work.report("p")
    assert (run["ranks"], run["time"]["avg"]) == (ranks, seconds)
    assert "names no ranks" in run["warnings"][0]
    main = regions(run)["main",]
    assert ("max" in main["time"], "ranks" in main) == (ranks == 1, ranks == 1)


def test_published_cuda_profile_is_a_sum_over_its_ranks(work, shared_data):
    run = work.report(shared_data / "public/sw4-cuda-activity-profile.cali")
    assert regions(run)["main",]["time"] == {"avg": pytest.approx(271.493903 / 4)}


@pytest.mark.parametrize(
    "columns",
    [{f"avg#{TIME}": 3.0}, {f"sum#{TIME}": 6.0}, {f"avg#{TIME}": 6.0, f"sum#{TIME}": 6.0}],
)
def test_statistics_without_their_hidden_count(work, columns):
    records = [{"region": ("main",), **columns}, {"region": ("untimed",), "max#max#mhwm": 1.5}]
    write_cali(work / "p", records, TWO_RANKS)
    tree = regions(work.report("p"))
    assert tree["main",]["time"] == {"avg": 3}
    assert "time" not in tree["untimed",]


def test_a_run_without_regions_counts_its_time_outside_mpi(work):
    records = [{f"avg#{TIME}": 3.0}, {"mpi.function": ("MPI_Bcast",), f"avg#{TIME}": 1.0}]
    write_cali(work / "p", records, TWO_RANKS)
    run = work.report("p")
    assert (run["time"]["avg"], run["mpi_share"]) == (4, 0.25)


def test_metric_takes_the_columns_of_spot(work):
    columns = {"max#max#mhwm": 1.5, "min#min#mms.min": 8, "avg#avg#mms.avg": 12}
    columns |= {"any#any#topdown.retiring": 0.25, f"avg#{TIME}": 3.0, f"max#{TIME}": 3.5}
    aliases = {name: f"Alias {number}" for number, name in enumerate(columns)}
    write_cali(work / "p", [{"region": ("main",), **columns}], TWO_RANKS, aliases)
    for name, value in columns.items():
        for spelling in (name, aliases[name]):
            assert float(*last_cells(work, "main", f"--metric={spelling}", "p")) == value
    assert regions(work.report("p"))["main",]["metrics"]["max#max#mhwm"] == {"max": 1.5}


def test_metric_combines_the_records_of_a_rank(work):
    rows = [(0, 1.0, 5.0), (0, 3.0, 7.0), (1, 5.0, 9.0)]
    records = [
        {"region": ("main",), "mpi.rank": rank, SELF: 1.0, "max#x": x, "sum#x": x, "avg#y": y}
        for rank, x, y in rows
    ]
    write_cali(work / "p", records)
    assert last_cells(work, "main", "--metric=max#x", "p", count=2) == ["4", "5"]
    assert last_cells(work, "main", "--metric=sum#x", "p", count=2) == ["4.5", "5"]
    assert last_cells(work, "main", f"--metric={SELF}", "p", count=2) == ["1.5", "2"]
    assert regions(work.report("p"))["main",]["metrics"]["avg#y"]["ranks"] == 1


def test_metric_without_regions(work):
    write_cali(work / "p", [{SELF: 1.0, "max#mhwm": 1.5}], aliases={"max#mhwm": "Peak"})
    assert last_cells(work, "Peak", "--metric=Peak", "p") == ["1.5"]
    assert last_cells(work, "Peak", "--metric=Peak", "p", "p") == ["1.5"]
    text = work.ranktap("report", "--metric=Peak", "--format=csv", "p").stdout
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["depth"], row["Peak_max"]) == ("0", "1.5")


def test_early_json_counts_microseconds(work):
    write_split(work / "p", [{"region": ("main",), "sum#time.duration": 2500000.0}])
    run = work.report("p")
    assert run["time"]["avg"] == 2.5 and "microseconds" in run["warnings"][0]


@layouts
def test_a_byte_order_mark_is_skipped(work, write):
    write(work / "p", [{"region": ("main",), SELF: 2.0}])
    (work / "p").write_bytes(b"\xef\xbb\xbf" + (work / "p").read_bytes())
    assert work.report("p")["time"]["avg"] == 2


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"data": [', "line 1: this is not valid JSON"),
        ('{"format": 1, "runs": []}', "no profile of Caliper's"),
        ("[]", "no records"),
        ('[{"path": "a", "bytes": 1}]', "p: it holds no times"),
        ('[{"time": -1}]', "'-1' is not a possible value"),
        ('{"data": [[1, 0]], "columns": ["time", "path"]}', "a node that the file lacks"),
        ('{"data": [[1]], "columns": ["time", "path"]}', "lacks a value"),
        ('{"data": [], "columns": [], "nodes": [{"label": "a", "parent": 0}]}', "come first"),
    ],
)
def test_bad_json_is_refused(work, content, words):
    (work / "p").write_text(content)
    assert words in work.ranktap("report", "p", status=1).stderr
