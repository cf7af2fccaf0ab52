"""mem.highwatermark and io.bytes."""

import pytest
from harness import SANITIZE
from readers import read_columns, read_globals

WORKLOADS = "test/mpi/workloads.c"
PEAK = "Mem HWM MB"


@pytest.mark.skipif(bool(SANITIZE), reason="shadow memory is resident too")
def test_memory_peaks(work, build):
    config = "spot(output=run.cali),runtime-profile(output=each),mem.highwatermark"
    assert work.mpirun(2, build(WORKLOADS), "memory", config=config).messages == []
    spikes = []
    for rank, spike in enumerate((50, 80)):
        peak = {path: row[PEAK] for path, row in read_columns(work / "each.cali", rank).items()}
        above = {path: size - peak["before",] for path, size in peak.items()}
        assert above["spike",] == pytest.approx(spike, abs=3)
        assert above["after",] == pytest.approx(0, abs=3)
        assert above["parent", "child"] == pytest.approx(20, abs=3)
        assert peak["parent", "child"] <= peak["parent",] < peak["spike",] <= peak[()]
        spikes.append(peak["spike",])
    assert read_columns(work / "run.cali")["spike",][PEAK] == pytest.approx(max(spikes), abs=1)


def test_io_is_exact_beside_other_readers_of_proc(work, build):
    config = (
        "spot(output=run.cali,io.bytes,mem.highwatermark),runtime-profile(output=each,io.bytes),"
        "spot(output=out.cali,io.bytes.written,exclude_regions=child),"
        "spot(output=in.cali,io.bytes.read)"
    )
    assert work.mpirun(2, build(WORKLOADS), "io", config=config).messages == []
    names = ("Avg read", "Total read", "Avg written", "Total written")
    run = read_columns(work / "run.cali")
    assert {path: [row[name] for name in names] for path, row in run.items() if path} == {
        ("parent",): [100, 200, 200, 400],
        ("parent", "child"): [15000, 30000, 300, 600],
        ("quiet",): [0, 0, 0, 0],
        ("worker",): [0, 0, 900, 1800],
    }
    child = read_columns(work / "each.cali", rank=1)["parent", "child"]
    assert (child["Bytes read"], child["Bytes written"]) == (20000, 300)
    for name, wanted in (("out", {"Total written": 1000}), ("in", {"Total read": 200})):
        parent = read_columns(work / f"{name}.cali")["parent",]
        assert {key: parent[key] for key in names[1::2] if key in parent} == wanted


def test_a_program_without_regions_gets_the_whole_run(work, build):
    config = (
        "spot(output=plain.cali),spot(output=mpi.cali,profile.mpi),runtime-report(profile.mpi),"
        "io.bytes,mem.highwatermark"
    )
    result = work.mpirun(2, build(WORKLOADS), "unannotated", config=config)
    run = read_columns(work / "plain.cali")["(run)",]
    assert run[PEAK] > 50
    assert 16e6 <= run["Total read"] < 24e6  # MPI_Init reads and writes too.
    assert 10e6 <= run["Total written"] < 20e6
    facts = read_globals(work / "mpi.cali")
    assert int(facts["mem.highwatermark.bytes"]) == pytest.approx(run[PEAK] * 1e6, rel=0.1)
    assert int(facts["io.read.bytes"]) == run["Total read"]
    assert int(facts["io.written.bytes"]) == run["Total written"]
    rows = result.stderr.splitlines()
    assert rows[1].split()[::4] == ["(run)", "100.000000", f"{run['Avg written']:.0f}"]
    assert any(row.startswith("  MPI_Barrier ") for row in rows)


@pytest.mark.parametrize("config", ["runtime-profile", "sample-profile"])
def test_every_profile_of_single_ranks_has_the_columns(work, build, config):
    options = "output=each,io.bytes,mem.highwatermark,region.count"
    work.mpirun(1, build("test/mpi/ring.c"), config=f"{config}({options})")
    columns = read_columns(work / "each.cali", 0)["main",]
    assert {"Bytes read", "Bytes written", "Mem HWM MB", "Calls"} <= set(columns)
