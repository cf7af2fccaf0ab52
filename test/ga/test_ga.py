"""Real Global Arrays programs, relinked as the manual says."""

import os
import subprocess

import hatchet
import pytest
import thicket
from harness import OPEN_MPI, PREFIX, SOURCE, regions
from plugins import build_plugin
from printed_traces import Trace, needs_tracing

PACKAGE = PREFIX / "lib/pkgconfig/ranktap-ga.pc"
GA = tuple(os.environ.get("GA_LIBS", "").split())
CONFIG = "spot(output=run.cali,profile.ga,profile.mpi)"
# MPICH 4.0 returns wrong data from small windows that it allocates itself.
ENV = {"ARMCI_USE_WIN_ALLOCATE": 0}
# Local and remote bytes.
TRANSFERS = {
    **dict.fromkeys(["Put", "Get", "Acc", "NbPut", "NbGet", "NbAcc"], (24, 40)),
    **dict.fromkeys(["Strided_put", "Strided_get", "Strided_acc"], (8, 16)),
    **dict.fromkeys(["Scatter", "Gather", "Scatter_acc"], (8, 16)),
}

pytestmark = [
    pytest.mark.skipif(
        not GA, reason="Global Arrays was not found, or make did not start the tests"
    ),
    pytest.mark.skipif(OPEN_MPI and "-lga-mpich" in GA, reason="GA_LIBS names the MPICH build"),
]


@pytest.fixture(scope="module")
def wrappers():
    env = {**os.environ, "PKG_CONFIG_PATH": str(PACKAGE.parent)}
    return subprocess.check_output(
        ["pkg-config", "--libs", "ranktap-ga"], env=env, text=True
    ).split()


@pytest.fixture
def launch(work, build, wrappers):
    def launch_case(case, config=CONFIG, ranks=2, env=ENV, **options):
        program = build("test/ga/traffic.c", link=(*wrappers, *GA))
        return work.mpirun(ranks, program, case, config=config, env=env, **options)

    return launch_case


def arrays(run):
    return {array["name"]: array for array in run["arrays"]}


def owners(array):
    return {owner["rank"]: owner["bytes"] for owner in array["owners"]}


def by_name(frame):
    return frame.dataframe.fillna(0).groupby("name").sum(numeric_only=True)


def check_line(run):
    line = arrays(run)["line"]
    assert (line["operations"], line["bytes"], line["waits"]) == (12, 528, 3)
    assert (line["local_bytes"], line["remote_bytes"]) == (192, 336)
    assert owners(line) == {0: 192, 1: 336}


def test_every_call_is_counted_by_region_and_array(work, launch):
    assert launch("calls").messages == []
    run = work.report()
    check_line(run)
    counter = arrays(run)["counter"]
    assert (counter["operations"], counter["local_bytes"], counter["remote_bytes"]) == (2, 8, 8)
    assert counter["latency"] > 0
    calls = {path[1]: row["calls"] for path, row in regions(run).items() if path[:-1] == ("work",)}
    collectives = {"Brdcst": 48, "Gop": 80, "Pgroup_brdcst": 32, "Pgroup_gop": 112}
    assert calls == {
        **{f"GA_{name}": 1 for name in TRANSFERS},
        **{f"GA_{name}": 2 for name in [*collectives, "Sync", "Pgroup_sync", "Read_inc"]},
        "GA_NbWait": 3,
    }
    assert any(
        path[:2] == ("work", "GA_Get") and path[-1].startswith("MPI_") for path in regions(run)
    )
    path = str(work / "run.cali")
    for frame in (
        hatchet.GraphFrame.from_caliperreader(path),
        thicket.Thicket.from_caliperreader(path, disable_tqdm=True),
    ):
        rows = by_name(frame)
        for name, moved in TRANSFERS.items():
            row = rows.loc[f"GA_{name}"]
            assert (row["GA local bytes (total)"], row["GA remote bytes (total)"]) == moved
        for name, moved in collectives.items():
            assert rows.loc[f"GA_{name}"]["GA collective bytes (total)"] == moved
    table = work.ranktap("report", "run.cali").stdout.split("Global array")[1].splitlines()
    assert ["line", "12", "528", "B"] in [line.split()[:4] for line in table]


def test_a_killed_run_keeps_its_arrays(work, launch):
    launch("killed", status=None)
    run = work.report()
    assert not run["complete"]
    check_line(run)


def test_names_outlive_handles(work, launch):
    assert "reused 1" in launch("names").stdout
    found = arrays(work.report())
    assert {name: (a["operations"], a["bytes"], a["waits"]) for name, a in found.items()} == {
        "first": (2, 16, 0),
        'second, "odd"': (2, 24, 0),
        "renamed": (52, 40 + 400, 50),
        "other": (150, 2400, 150),
        "alone": (2, 64, 0),
    }
    assert (owners(found["alone"]), found["alone"]["remote_bytes"]) == ({0: 32, 1: 32}, 0)


@pytest.mark.parametrize("ranks", [2, 4])
def test_owners_are_those_whose_data_arrived(work, launch, ranks):
    wanted = {}
    for line in launch("layouts", ranks=ranks).stdout.splitlines():
        layout, rank, moved = line.split()
        if int(moved):
            wanted.setdefault(layout, {})[int(rank)] = int(moved)
    assert len(wanted) == 7
    found = arrays(work.report())
    assert {name: owners(array) for name, array in found.items()} == wanted
    assert all(found[name]["local_bytes"] == moved.get(0, 0) for name, moved in wanted.items())


def test_sampling_keeps_counts_and_follows_no_rhythm(work, launch):
    launch("rhythm", "spot(output=run.cali,profile.ga,ga.period=4)", ranks=1)
    run = work.report()
    assert regions(run)[("GA_Get",)]["calls"] == 8000
    assert len(run["arrays"]) == 4 and "estimates" in run["warnings"][0]
    for array in run["arrays"]:
        assert (array["operations"], array["bytes"]) == (2000, 16000)
        assert 400 < array["timed_operations"] < 600


def test_abandoned_operations_do_not_crowd_out_waits(work, launch):
    launch("abandoned", ranks=1)
    found = {name: (a["operations"], a["waits"]) for name, a in arrays(work.report()).items()}
    assert found == {"lost": (5000, 0), "kept": (1000, 1000)}


@pytest.mark.alone
def test_estimated_mpi_time_is_not_cut_to_the_operations_that_were_timed(work, launch):
    launch("many", CONFIG + ",ga.period=1000,time.period=2", ranks=1)
    run = work.report()
    found = regions(run)
    inside = sum(row["time"]["avg"] for path, row in found.items() if path[:-1] == ("GA_Get",))
    assert found["GA_Get",]["calls"] == 100000
    assert 100000 * 100e-9 < inside <= found["GA_Get",]["time"]["avg"] + 1e-6


def test_elements_of_every_type_and_fields(work, launch):
    result = launch("types", ranks=1)
    assert (result.stdout, result.stderr) == ("", "")
    found = arrays(work.report())
    assert [found[str(i)]["bytes"] // 3 for i in range(8)] == [4, 8, 8, 4, 8, 8, 16, 24]
    assert [found["fields"][key] for key in ("operations", "bytes", "waits")] == [5, 48, 2]


@pytest.mark.parametrize(
    ("kind", "words"), [("hot_owner", "held by rank 0"), ("hot_array", "are remote")]
)
@pytest.mark.alone
def test_costly_traffic_is_found(work, launch, kind, words):
    launch(kind, "spot(output=run.cali,profile.ga)")
    (finding,) = (f for f in work.report()["findings"] if "'tasks'" in f["evidence"])
    assert finding["kind"] == kind and words in finding["evidence"]


def test_fortran_with_the_wrappers_linked_last(work, build, wrappers):
    flags = (
        "-cpp",
        "-ffixed-form",
        "-ffixed-line-length-none",
        "-fdefault-integer-8",
        "-I/usr/include",
    )
    work.mpirun(
        2, build("test/ga/traffic.f90", link=(*flags, *GA, *wrappers)), config=CONFIG, env=ENV
    )
    run = work.report()
    fock = arrays(run)["fock"]
    assert (fock["operations"], fock["waits"]) == (4, 1)
    assert owners(fock) == {0: 32 + 8 + 8, 1: 64 + 16 + 8 + 16}
    assert regions(run)[("GA_Brdcst",)]["calls"] == 2


def test_each_channel_shows_what_it_asked_for(work, launch):
    launch("calls", f"{CONFIG},spot(output=second.cali,profile.ga),spot(output=plain.cali)")
    check_line(work.report())
    check_line(work.report("second.cali"))
    plain = work.report("plain.cali")
    assert "arrays" not in plain and set(regions(plain)) == {("work",)}


def test_with_no_config_nothing_shows(work, launch):
    assert launch("calls", config=None).messages == []
    assert not list(work.folder.iterdir())


def test_a_program_that_was_not_relinked_is_told(work, build):
    (message,) = work.mpirun(2, build("test/mpi/ring.c"), config=CONFIG).messages
    assert "pkg-config --libs ranktap-ga" in message


@needs_tracing
def test_a_trace_has_every_call(work, launch):
    launch("calls", f"{CONFIG},trace(output=trace,profile.ga,ga.period=3)")
    run, calls = work.report(), Trace(work / "trace").calls()
    check_line(run)
    wanted = {path: row["calls"] for path, row in regions(run).items() if "GA_" in path[-1]}
    assert {path: count for path, count in calls.items() if "GA_" in path[-1]} == wanted


def test_the_page_lists_the_arrays(launch, browse):
    launch("calls")
    cells = browse(["report", "run.cali"], 'return texts("#arrays td")')
    assert cells[cells.index("line") :][:4] == ["line", "12", "528 B", "63.6%"]


def test_calls_inside_another_modes_frame_are_counted(work, launch):
    build_plugin(work, SOURCE / "test/mpi/library_mode.c", "library.so")
    launch("other_mode", CONFIG + ",library", env={**ENV, "RANKTAP_PLUGIN_PATH": work.folder})
    found = regions(work.report())
    assert found["typed", "GA_Get"]["calls"] == found["named", "GA_Get"]["calls"] == 2 * 8000
