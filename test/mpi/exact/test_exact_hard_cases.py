"""The programs of expected.tsv that end normally: calls, point-to-point bytes and the matrix."""

import csv
from collections import Counter
from pathlib import Path

import pytest
from harness import MPI_VERSION, mpi_calls
from tally import collective, one_sided, only, read, traffic, written

with open(Path(__file__).with_name("expected.tsv"), newline="") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t"))
CASES = [case for case in dict.fromkeys(row["case"] for row in ROWS) if not case.startswith("end_")]
NEED_MPI_4 = {"large_count", "persistent_coll", "partitioned", "session"}
UNLISTED = ("MPI_Init", "MPI_Init_thread", "MPI_Finalize", "MPI_Request_get_status")


def both_ways(messages, size):
    return {(0, 1): (messages, size), (1, 0): (messages, size)}


# Messages and bytes by sender and receiver. In the other cases all goes from rank 0 to rank 1.
MATRICES = {
    "status_ignore": {(0, 1): (3, 240), (1, 0): (2, 200)},
    "statuses_ignore": both_ways(4, 400),
    "any_source": {(1, 0): (3, 180), (2, 0): (3, 180)},
    "proc_null": {(0, 1): (1, 40)},
    "cancel": both_ways(1, 40),
    "persistent": both_ways(5, 1000),
    "request_free": both_ways(3, 120),
    "intercomm": {(0, 1): (1, 40), (0, 2): (1, 80)},
    "subcomm": {(0, 2): (2, 120)},
    "threads": both_ways(8000, 32000),
    "error_rank": {},
    "partitioned": {(0, 1): (1, 160)},
    "fortran": {(0, 1): (11, 4100), (1, 0): (1, 100)},
}
OTHER_TRAFFIC = {
    **dict.fromkeys(("testall", "request_free", "shared_handle", "type_freed"), collective(2)),
    "in_place_allgather": collective(2, 8, 16),
    "in_place_rooted": collective(4, 80, 80),
    "gatherv_null": collective(2, 40, 40),
    "neighbor": collective(6, 120 + 160, 160 + 160),
    "nonblocking_coll": collective(6, 40 + 80, 40 + 80),
    "rma": one_sided(6, 160, 80),
    "file_io": written(800) + read(800),
    "large_count": collective(2, 80, 80),
    "persistent_coll": collective(6, 240, 240),
    "fortran": collective(4, 8, 8),
}


def column_total(rows, column):
    return sum(int(row[column] or 0) for row in rows)


def expected_matrix(kind, rows):
    sends = [row for row in rows if row["p2p_bytes_sent"]]
    one_way = {(0, 1): (column_total(sends, "calls"), column_total(sends, "p2p_bytes_sent"))}
    return MATRICES.get(kind, one_way if sends else {})


@pytest.mark.parametrize("case", CASES)
def test_case(work, build, case):
    if case in NEED_MPI_4 and MPI_VERSION < 4:
        pytest.skip("needs MPI 4")
    rows = [row for row in ROWS if row["case"] == case]
    program, _, argument = case.rpartition(":")
    kind, source = ("fortran", f"{program}.f90") if program else (case, "hard_cases.c")
    assert work.mpirun(rows[0]["ranks"], build(f"test/mpi/exact/{source}"), argument).messages == []
    run = work.report()

    listed = {name: count for name, count in mpi_calls(run).items() if name not in UNLISTED}
    assert listed == {row["function"]: int(row["calls"]) for row in rows}

    matrix = expected_matrix(kind, rows)
    cells = run.get("matrix", [])
    assert {(c["from"], c["to"]): (c["messages"], c["bytes"]) for c in cells} == matrix

    messages = sum(count for count, _ in matrix.values())
    p2p = {
        "p2p.messages_sent": messages,
        "p2p.messages_received": 0 if case == "error_truncate" else messages,
        "p2p.bytes_sent": column_total(rows, "p2p_bytes_sent"),
        "p2p.bytes_received": column_total(rows, "p2p_bytes_received"),
    }
    reported = traffic(run)
    assert only(reported, "p2p.messages", "p2p.bytes") == +Counter(p2p)
    assert only(reported, "collective", "one_sided", "file_io") == OTHER_TRAFFIC.get(kind, {})
