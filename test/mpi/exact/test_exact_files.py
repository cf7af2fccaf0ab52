"""File bytes come from the status, at the call that completes the transfer."""

import pytest
from harness import MPI_VERSION
from tally import calls, check_region, check_totals, read, received, swapped, written

PROGRAM, RANKS = "files.c", 2
WRITTEN, READ = written(2 * 40), read(2 * 24)


def transfers(direction, moved, suffix=""):
    case = {"Wait": calls(10, *5 * [moved])}
    for form in ("_at", "_at_all", "", "_all", "_shared", "_ordered"):
        case[f"File_{direction}{form}{suffix}"] = calls(2, moved)
    for form in ("_at", "_at_all", "", "_all", "_shared"):
        case[f"File_i{direction}{form}{suffix}"] = calls(2)
    for form in ("_at_all", "_all", "_ordered"):
        case[f"File_{direction}{form}_begin{suffix}"] = calls(2)
        case[f"File_{direction}{form}_end"] = calls(2, moved)
    return case


KINDS = dict(
    writes=transfers("write", WRITTEN),
    reads=transfers("read", READ),
    short_read=dict(File_read_at=calls(4, read(2 * 12))),
    mixed_requests=dict(
        File_iwrite_at=calls(2),
        File_iread_at=calls(2),
        Irecv=calls(2),
        Send=calls(2, swapped(4)),
        Waitall=calls(2, WRITTEN, READ, received(4, 4)),
    ),
    external32=dict(
        File_set_view=calls(2), File_write_at_all=calls(2, WRITTEN), File_read_at=calls(2, READ)
    ),
    failed=dict(File_write_at=calls(2), File_read_at=calls(2)),
)
if MPI_VERSION >= 4:
    KINDS |= dict(writes_c=transfers("write", WRITTEN, "_c"), reads_c=transfers("read", READ, "_c"))
CASES = {f"{name} {status}": KINDS[name] for name in KINDS for status in ("kept", "ignored")}


@pytest.mark.parametrize("case", CASES)
def test_case(run, case):
    check_region(run, (case,), CASES[case])


def test_totals(run):
    check_totals(run, CASES.values(), ("file_io", "one_sided", "p2p", "matrix"))


def test_opening_and_closing_show_no_inner_calls(run):
    in_cases = {f"MPI_{name}" for case in CASES.values() for name in case}
    others = "Init_thread Barrier File_open File_set_errhandler Get_count File_close Finalize"
    assert run["mpi"].keys() - in_cases == {f"MPI_{name}" for name in others.split()}
