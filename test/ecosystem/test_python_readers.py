"""Each config's output in caliper-reader, Hatchet, Thicket, spotdb and cali-query."""

import json
import shutil

import hatchet
import pytest
import thicket
from harness import regions
from readers import read_columns

RING = "test/mpi/ring.c"
HALO = ("main", "steps", "halo")
EVERYTHING = (
    "profile.mpi,comm.stats,mpi.message.count,mpi.message.size,region.count,region.stats,"
    "mem.highwatermark,io.bytes"
)
SPOT = f"spot(output=run.cali,time.variance,timeseries,{EVERYTHING})"
ODD_NAMES = {"a,b", "a=b", "a\\b", "tail\\", "a\nb", "größe-熱", "a/b", 'a"b', "a\tb", ""}


def rows(frame, rank=None):
    """The same shape as read_columns gives. Hatchet's JSON reader links only to children."""
    paths = {id(root): (root.frame["name"],) for root in frame.graph.roots}
    for node in frame.graph.traverse():
        paths |= {id(child): (*paths[id(node)], child.frame["name"]) for child in node.children}
    return {
        paths[id(row["node"])]: row
        for row in frame.dataframe.reset_index().to_dict("records")
        if rank is None or row["rank"] == rank
    }


def load_hatchet(path):
    return hatchet.GraphFrame.from_caliperreader(str(path))


def load_thicket(path):
    return thicket.Thicket.from_caliperreader(str(path), disable_tqdm=True)


def load_split(path):
    return hatchet.GraphFrame.from_caliper(str(path))


def assert_shows(shown, wanted):
    paths = set(wanted) - {()}
    assert paths and set(shown) == paths
    for path in paths:
        values = {name: value for name, value in wanted[path].items() if name != "Node order"}
        assert {name: shown[path][name] for name in values} == pytest.approx(values, rel=1e-12)


@pytest.mark.parametrize("load", [load_hatchet, load_thicket])
def test_spot_shows_the_same_values_everywhere(work, build, load):
    work.mpirun(4, build(RING), config=SPOT)
    shown = rows(load(work / "run.cali"))
    assert_shows(shown, read_columns(work / "run.cali"))
    assert (shown[HALO]["Sends (total)"], shown[HALO]["Bytes sent (total)"]) == (80, 81600)
    ours = regions(work.report())
    assert load is load_thicket or list(shown) == list(ours)  # Thicket sorts by name.
    for path, region in ours.items():
        assert shown[path]["Calls (total)"] == region["calls"]
        assert shown[path]["Max time/rank"] == pytest.approx(region["time"]["max"], abs=1e-9)


def test_each_rank_in_every_format(work, build):
    config = (
        "runtime-profile(output=a),hatchet-region-profile(output=b,output.format=hatchet),"
        "runtime-profile(output=c.json,output.format=hatchet),"
        "runtime-profile(output=d,output.format=JSON-split),"
        "runtime-profile(output=e,output.format=json),"
        "time.inclusive,comm.stats,region.count,metadata(nodes=4)"
    )
    assert work.mpirun(2, build(RING), config=config).messages == []
    loaded = [
        load_hatchet(work / "a.cali"),
        load_thicket(work / "a.cali"),
        load_hatchet(work / "b.cali"),
        load_split(work / "c.json"),
        load_split(work / "d.json"),
    ]
    records = json.loads((work / "e.json").read_text())
    for rank in (0, 1):
        wanted = read_columns(work / "a.cali", rank)
        assert wanted[HALO]["Bytes sent (total)"] == 10 * (800 * (rank + 1) + 40)
        assert (("main", "root_only") in wanted) == (rank == 0)
        listed = {
            tuple(record["path"].split("/")): record
            for record in records
            if record["mpi.rank"] == rank and "path" in record
        }
        assert set(listed) == set(wanted) - {()}
        # Each config calibrates the clock anew, so times differ in their last digits.
        for shown in (listed, *(rows(frame, rank) for frame in loaded)):
            for path in listed:
                values = {key: value for key, value in wanted[path].items() if key != "Node order"}
                assert {key: shown[path][key] for key in values} == pytest.approx(
                    values, rel=1e-4, abs=2e-9
                )
    metadata = loaded[-1].metadata
    assert (metadata["problem"], metadata["nodes.global"]) == ("ring", "4")


def load_all(work, build, source, *arguments, options=""):
    """The rows of one job's outputs, from each reader; of rank 1 where there are ranks."""
    config = (
        f"spot(output=run.cali,{options}),runtime-profile(output=each,{options}),"
        f"runtime-profile(output=split,output.format=json-split,{options})"
    )
    assert work.mpirun(2, build(source), *arguments, config=config).messages == []
    return [
        rows(load_hatchet(work / "run.cali")),
        rows(load_thicket(work / "run.cali")),
        rows(load_hatchet(work / "each.cali"), 1),
        rows(load_thicket(work / "each.cali"), 1),
        rows(load_split(work / "split.json"), 1),
    ]


def test_odd_names(work, build):
    for shown in load_all(work, build, "test/mpi/region_cases.c", "odd_names"):
        # Hatchet's JSON reader makes up a name for an empty one.
        names = {"" if name.startswith("UNKNOWN") else name for (name,) in shown}
        assert names == ODD_NAMES | {"startup"}


def test_ranks_with_different_trees(work, build):
    for shown in load_all(work, build, "test/mpi/region_cases.c", "different_trees"):
        assert shown["b", "a"].get("time", shown["b", "a"].get("Max time/rank")) >= 0.2


@pytest.mark.parametrize(("options", "name"), [("", "(run)"), ("comm.stats", "MPI_Barrier")])
def test_a_program_without_regions(work, build, options, name):
    for shown in load_all(work, build, "test/mpi/workloads.c", "unannotated", options=options):
        assert shown[name,].get("time", shown[name,].get("Max time/rank")) > 0


def test_spotdb(work, build):
    pytest.importorskip("spotdb", reason="spotdb is not on PyPI; put it in PYTHONPATH")
    work.mpirun(2, build(RING), config=SPOT)
    (frame,) = hatchet.GraphFrame.from_spotdb(str(work.folder))
    shown = {
        path: {key.removesuffix(" (inc)"): value for key, value in row.items()}
        for path, row in rows(frame).items()
    }
    assert_shows(shown, read_columns(work / "run.cali"))


@pytest.mark.skipif(not shutil.which("cali-query"), reason="Caliper's cali-query is not in PATH")
def test_cali_query(work, build):
    work.mpirun(2, build(RING), config=f"{SPOT},runtime-profile(output=each,{EVERYTHING})")
    for name, query, wanted in (
        ("run", "sum(sum#sum#sum#mpi.send.size) where comm.region=halo", 24800),
        ("run", "sum(max#sum#loop.iterations) where spot.channel=timeseries", 10),
        ("each", "sum(sum#rc.count) where mpi.function=MPI_Isend,mpi.rank=1", 20),
    ):
        result = work.run(["cali-query", "-q", f"select {query} format json", f"{name}.cali"])
        assert result.stderr == ""
        assert [list(row.values()) for row in json.loads(result.stdout)] == [[wanted]]
