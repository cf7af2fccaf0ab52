"""Time, calls and bytes by communicator."""

from pathlib import Path

import pytest
from harness import PREFIX

GROUPS = "spot(output=run.cali,comm.groups)"
ALL = [0, 1, 2, 3]
NAP = 0.15

needs_symbols = pytest.mark.skipif(
    not (PREFIX / "lib/ranktap/symbols.so").exists(), reason="needs the symbols plug-in"
)


def place(marker):
    lines = Path(__file__).with_name("uses.c").read_text().splitlines()
    (number,) = (i for i, line in enumerate(lines, 1) if f"made: {marker}" in line)
    return f"(uses.c:{number})"


@pytest.fixture
def communicators(work, build):
    def run_case(case, config=GROUPS, ranks=4):
        result = work.mpirun(ranks, build("test/groups/uses.c"), case, config=config, timeout=60)
        assert result.messages == []
        run = work.report()
        listed = run["communicators"]

        assert [c["time"] for c in listed] == sorted((c["time"] for c in listed), reverse=True)
        for name in {name for c in listed for name in c["functions"]}:
            uses = [c["functions"][name] for c in listed if name in c["functions"]]
            assert sum(use["calls"] for use in uses) == run["mpi"][name]["calls"], name
        return listed

    return run_case


def by_name(listed):
    named = {communicator["name"]: communicator for communicator in listed}
    assert len(named) == len(listed)
    return named


def counts(communicator, function):
    use = communicator["functions"][function]
    return use["calls"], use["bytes_sent"], use["bytes_received"]


@needs_symbols
def test_the_parts_of_splits_are_listed_with_their_members(communicators):
    listed = communicators("grid")
    parts = {tuple(c["members"]): c for c in listed if c["name"] != "MPI_COMM_WORLD"}
    assert sorted(parts) == [(0,), (0, 1), (0, 2), (1, 3), (2, 3)]
    assert {c["name"] for c in parts.values()} == {f"MPI_Comm_split in split {place('split')}"}

    assert counts(parts[2, 3], "MPI_Allreduce") == (20, 160, 160)
    assert counts(parts[1, 3], "MPI_Allreduce") == (20, 320, 320)
    assert parts[(0,)]["functions"] == {}


def test_one_communicator_is_one_entry_wherever_its_members_made_it(communicators, work):
    named = by_name(communicators("names"))
    odd = named.pop("<b>a;b %\\t\\x1b[31m")
    assert (odd["members"], odd["made"], counts(odd, "MPI_Barrier")) == (ALL, 1, (8, 0, 0))
    assert sorted(named) == ["MPI_COMM_WORLD", "first", "second"]
    assert counts(named["second"], "MPI_Bcast") == (4, 7, 21)

    assert "\x1b" not in work.ranktap("report", "--all", "run.cali").stdout
    assert "<b>a" not in work.ranktap("report", "--format=html", "run.cali").stdout
    csv = work.ranktap("report", "--format=csv", "--table=communicator_calls", "run.cali")
    assert '"second","0-3","MPI_Bcast",4,7,21,' in csv.stdout


def test_a_wait_belongs_to_the_communicator_of_its_request(communicators):
    named = by_name(communicators("waits"))
    assert counts(named["slow"], "MPI_Wait") == (8, 0, 64)
    assert counts(named["quick"], "MPI_Wait") == (8, 0, 4)
    assert named["slow"]["functions"]["MPI_Wait"]["time"] > NAP / 2


@pytest.mark.parametrize("option", ["mpi.callsites=3", "time.period=4"])
def test_requests_of_several_communicators_keep_their_own_bytes(communicators, option):
    named = by_name(communicators("several", f"spot(output=run.cali,comm.groups,{option})"))
    small, large = named["small"], named["large"]
    assert (small["bytes_sent"], small["bytes_received"]) == (4 * 51, 4 * 51)
    assert (large["bytes_sent"], large["bytes_received"]) == (4 * 5300, 4 * 5300)
    assert large["functions"]["MPI_Waitall"]["time"] > 0

    assert counts(large, "MPI_Waitany") == (4, 0, 0)
    assert large["functions"]["MPI_Waitany"]["time"] > NAP / 2
    assert small["functions"]["MPI_Waitany"]["time"] < 1e-6


@needs_symbols
def test_those_that_a_loop_makes_are_grouped(communicators):
    named = by_name(communicators("loops"))
    del named["MPI_COMM_WORLD"]
    assert [(c["made"], c["members"]) for c in named.values()] == [(60, ALL)] * 4

    assert counts(named.pop("solver"), "MPI_Barrier") == (240, 0, 0)
    assert "size" not in named[f"MPI_Comm_split in split {place('split')}"]
    assert any(name.endswith(place("chained")) for name in named)


def test_a_long_loop_does_not_fill_the_journal(communicators):
    listed = communicators("endless", "spot(output=run.cali,comm.groups,journal.limit=1)", ranks=1)
    assert {c["name"]: c["made"] for c in listed} == {"again": 20000, "MPI_COMM_WORLD": 1}


def test_windows_files_and_messages_belong_to_their_communicator(communicators):
    listed = communicators("kinds")
    named = {c.get("created_by") if "(" in c["name"][1:] else c["name"]: c for c in listed}
    assert counts(named["window"], "MPI_Put") == (4, 44, 0)
    assert counts(named["window"], "MPI_Win_free") == (4, 0, 0)
    assert counts(named["file"], "MPI_File_write_at_all") == (4, 52, 0)
    assert counts(named["matched"], "MPI_Mrecv") == (4, 0, 36)
    assert list(named["(unknown)"]["functions"]) == ["MPI_Barrier"]

    made = {c.get("created_by"): c for c in listed}
    assert sorted(made["MPI_Comm_idup"]["functions"]) == ["MPI_Ibarrier", "MPI_Wait"]
    bridge = made["MPI_Intercomm_create"]
    assert (bridge["members"], bridge["size"], bridge["calls"]) == (ALL, 4, 4)


def test_fortran_names_and_requests_are_followed(work, build):
    work.mpirun(2, build("test/groups/uses.f90"), config=GROUPS, timeout=60)
    assert counts(by_name(work.report()["communicators"])["ring"], "MPI_Waitall") == (10, 0, 120)


def test_the_journal_of_a_killed_job_has_its_communicators(work, build):
    work.mpirun(2, build("test/groups/uses.c"), "killed", config=GROUPS, status=None, timeout=60)
    doomed = by_name(work.report()["communicators"])["doomed"]
    assert (doomed["members"], counts(doomed, "MPI_Barrier")) == ([0, 1], (2, 0, 0))


def test_a_config_without_the_option_has_no_such_table(work, build):
    config = f"{GROUPS},spot(output=plain.cali,mpi.callsites)"
    work.mpirun(4, build("test/groups/uses.c"), "grid", config=config, timeout=60)
    plain = work.report("plain.cali")
    assert "communicators" not in plain and "communicators" in work.report()
    assert [site["calls"] for site in plain["callsites"]].count(80) == 1


@pytest.mark.parametrize("option", ["mpi.callsites", "comm.stats"])
def test_diagnose_does_not_bring_back_what_the_user_turned_off(work, build, option):
    config = f"spot(output=run.cali,diagnose,{option}=false)"
    work.mpirun(1, build("test/groups/uses.c"), "grid", config=config, timeout=60)
    assert "communicators" not in work.report()
