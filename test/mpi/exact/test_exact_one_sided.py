"""One-sided bytes count at the origin, when the operation is issued."""

import pytest
from harness import MPI_VERSION
from tally import calls, check_region, check_totals, one_sided

PROGRAM, RANKS = "one_sided.c", 2


def on_both(bytes_sent, bytes_received, times=1):
    count = 2 * times
    return calls(count, one_sided(count, count * bytes_sent, count * bytes_received))


def idle(*names):
    return {name: calls(2) for name in names}


SIZED = dict(
    Put=on_both(4, 0), Get=on_both(0, 8), Accumulate=on_both(12, 0), Get_accumulate=on_both(16, 16)
)
TRANSFERS = SIZED | dict(Fetch_and_op=on_both(4, 4), Compare_and_swap=on_both(16, 8))
REQUESTS = dict(
    Rput=on_both(20, 0),
    Rget=on_both(0, 24),
    Raccumulate=on_both(28, 0),
    Rget_accumulate=on_both(32, 32),
)

CASES = dict(
    fence=TRANSFERS | dict(Win_fence=calls(4)),
    post_and_start=TRANSFERS
    | idle("Win_get_group", "Win_post", "Win_start", "Win_complete", "Win_wait", "Group_free"),
    locked=TRANSFERS,
    with_requests=REQUESTS | idle("Waitall"),
    no_op=dict(
        Get_accumulate=on_both(0, 12, times=2),
        Fetch_and_op=on_both(0, 4),
        Rget_accumulate=on_both(0, 20),
        Wait=calls(2),
    ),
    derived_types=dict(Put=on_both(80, 0), Get=on_both(0, 80))
    | idle("Type_vector", "Type_commit", "Type_free"),
    proc_null=idle(*TRANSFERS),
    proc_null_with_requests=idle(*REQUESTS, "Waitall"),
    failed=idle("Put", "Get"),
)
if MPI_VERSION >= 4:
    large = {f"{name}_c": tally for name, tally in (SIZED | REQUESTS).items()}
    CASES["large_counts"] = large | idle("Waitall")


@pytest.mark.parametrize("case", CASES)
def test_case(run, case):
    check_region(run, (case,), CASES[case])


def test_totals(run):
    check_totals(run, CASES.values(), ("one_sided", "p2p", "matrix"))
