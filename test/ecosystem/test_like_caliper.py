"""ring.c's profiles against those that Caliper wrote for it."""

import pytest
from harness import Workspace
from readers import read_columns, read_globals, read_records, read_timeseries

FILES = (
    "spot spot-minimal spot-mpi spot-commstats spot-msgcount spot-msgsize spot-regionstats "
    "spot-variance spot-mem spot-metadata spot-timeseries"
).split()
# Caliper shows its own MPI calls; we show MPI_Init.
START_AND_END = {"MPI_Initialized", "MPI_Finalized", "MPI_Comm_dup", "MPI_Init", "MPI_Finalize"}
VARYING = ("time", "Nsec", "gap", "Mem HWM", "Node order")


def config_of(theirs):
    """The options that a file's globals say it was written with."""
    options = [
        f'{key.removeprefix("opts:")}="{value}"'
        for key, value in read_globals(theirs).items()
        if key.startswith("opts:") and key not in ("opts:output", "opts:metadata")
    ]
    config = read_globals(theirs)["cali.channel"]
    return f"{config}(output={theirs.name},{','.join(options)})"


@pytest.fixture(scope="module")
def ring(tmp_path_factory, build, shared_data):
    """A function from a file's name to the paths of ours and Caliper's."""
    work = Workspace(tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("journals"))
    folder = shared_data / "caliper-ring"
    try:
        for ranks, names in ((4, [*FILES, "region-profile"]), (2, ["spot-mpi-2ranks"])):
            config = ",".join(config_of(folder / f"{name}.cali") for name in names)
            assert work.mpirun(ranks, build("test/mpi/ring.c"), config=config).messages == []
    finally:
        work.stop_all()
    return lambda name: (work / f"{name}.cali", folder / f"{name}.cali")


def comparable(columns):
    """Counts and bytes by path; of a value that varies, only that it is there."""
    return {
        path: {
            name: None if any(word in name for word in VARYING) else value
            for name, value in row.items()
        }
        for path, row in columns.items()
        if path and path[0] not in START_AND_END
    }


def mend_faults(theirs):
    steps = theirs["main", "steps"]
    for name in steps:  # Caliper counts the loop itself and each of its 10 iterations.
        if name.startswith("Calls") or name == "Visits":
            steps[name] /= 11
    return theirs


@pytest.mark.parametrize("name", [*FILES, "spot-mpi-2ranks"])
def test_counts_and_bytes_agree(ring, name):
    ours, theirs = (comparable(read_columns(path)) for path in ring(name))
    for row in ours.values():
        row.pop("Msg size (max)", None)  # Caliper loses it to a typo.
    assert ours == mend_faults(theirs)


@pytest.mark.parametrize("rank", range(4))
def test_each_ranks_records_agree(ring, rank):
    ours, theirs = (comparable(read_columns(path, rank)) for path in ring("region-profile"))
    assert ours == mend_faults(theirs)


@pytest.mark.parametrize("name", [*FILES, "region-profile"])
def test_attributes_have_calipers_names_types_and_units(ring, name):
    def describe(path):
        reader, records = read_records(path)
        attributes = [reader.attribute(key) for key in set().union(*records) - {"path"}]
        return {
            a.name(): (a.attribute_type(), a.get("attribute.alias"), a.get("attribute.unit"))
            for a in attributes
        }

    ours, theirs = map(describe, ring(name))
    assert {key: ours.get(key) for key in theirs} == theirs


def test_timeseries_agrees(ring):
    ours, theirs = (read_timeseries(path)["steps"] for path in ring("spot-timeseries"))
    assert [row[:2] for row in ours] == [row[:2] for row in theirs]
