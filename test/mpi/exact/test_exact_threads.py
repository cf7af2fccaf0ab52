"""Calls on other threads hang under the main thread's region, whoever posted the request."""

import pytest
from tally import calls, check_region, check_totals, collective, received, swapped

PROGRAM, RANKS = "threads.c", 2
SIZES = (4, 8, 12)


def exchanges(rounds):
    sizes = SIZES * 50 * rounds
    return dict(
        Irecv=calls(2 * len(sizes)),
        Isend=calls(2 * len(sizes), swapped(*sizes)),
        Waitall=calls(6 * rounds, received(*sizes, *sizes)),
    )


CASES = dict(
    posters_have_ended=exchanges(1),
    posted_by_main=exchanges(1),
    passed_around=exchanges(4),
    persistent_made_by_main=dict(
        Recv_init=calls(6),
        Send_init=calls(6),
        Startall=calls(6, swapped(*SIZES)),
        Allreduce=calls(6, collective(6, 24, 24)),
        Waitall=calls(6, received(*SIZES, *SIZES)),
        Request_free=calls(12),
    ),
)


@pytest.mark.parametrize("case", CASES)
def test_case(run, case):
    check_region(run, (case,), CASES[case])


def test_totals_and_matrix(run):
    check_totals(run, CASES.values(), ("p2p", "matrix"))
