"""Every completion call, cancellation, freed requests, and errors that are returned."""

import pytest
from tally import barriers, calls, check_region, check_totals, received, sent, swapped

PROGRAM, RANKS = "completion.c", 2
ONE_AT_A_TIME = ("Wait", "Test", "Waitany", "Testany")


def both_received(*sizes):
    return received(*sizes, *sizes)


def cases_of(call):
    def completing(requests, *sizes):
        return {call: calls(2 * (requests if call in ONE_AT_A_TIME else 1), both_received(*sizes))}

    sizes = range(0, 280, 4)
    cases = dict(
        many=dict(Isend=calls(140, swapped(*sizes)), Irecv=calls(140), **completing(210, *sizes)),
        inactive=dict(
            Recv_init=calls(2),
            Send_init=calls(2),
            Startall=calls(4, swapped(20, 20)),
            Request_free=calls(4),
            **{call: calls(20 if call in ONE_AT_A_TIME else 10, both_received(20, 20))},
        ),
        cancelled=dict(
            Irecv=calls(4), Send=calls(2, swapped(24)), Cancel=calls(2), **completing(2, 24)
        ),
        truncated=dict(Irecv=calls(4), Send=calls(4, swapped(28, 32)), **completing(2, 28)),
    )
    if call != "Waitall":
        early, late = ((), (4, 8)) if call == "Testall" else ((4,), (8,))
        cases["partly_done"] = dict(
            Irecv=calls(4),
            Send=calls(4, swapped(4, 8)),
            Barrier=barriers(2),
            Waitall=calls(2, both_received(*late)),
            **completing(1, *early),
        )
    return cases


CASES = {
    f"{name} {call} {statuses}": case
    for call in (*ONE_AT_A_TIME, "Waitsome", "Testsome", "Waitall", "Testall")
    for name, case in cases_of(call).items()
    for statuses in ("kept", "ignored")
} | dict(
    cancel_persistent_then_restart=dict(
        Recv_init=calls(2),
        Start=calls(4),
        Cancel=calls(2),
        Barrier=barriers(2),
        Send=calls(2, swapped(12)),
        Wait=calls(4, both_received(12)),
        Request_free=calls(2),
    ),
    cancel_too_late=dict(
        Issend=calls(2, swapped(16)),
        Irecv=calls(2),
        Barrier=barriers(2),
        Cancel=calls(4),
        Wait=calls(4, both_received(16)),
    ),
    cancel_unmatched_send=dict(
        Issend=calls(2, swapped(20)),
        Cancel=calls(2),
        Barrier=barriers(2),
        Recv=calls(2, both_received(20)),
        Wait=calls(2),
    ),
    free_completed_receive=dict(
        Irecv=calls(2), Send=calls(2, swapped(24)), Request_free=calls(2, both_received(24))
    ),
    free_cancelled_receive=dict(
        Irecv=calls(2), Cancel=calls(2), Request_free=calls(2), Ibarrier=barriers(2), Wait=calls(2)
    ),
    bad_arguments=dict(
        Send=calls(8),
        Isend=calls(2),
        Send_init=calls(2),
        Recv=calls(2),
        Irecv=calls(2),
        Sendrecv=calls(2),
        Bcast=calls(2),
        Allreduce=calls(2),
        Wait=calls(2),
        Waitall=calls(4),
        Start=calls(2),
        Request_free=calls(2),
    ),
    truncated_blocking=dict(Send=calls(1, sent(0, 1, 32)), Recv=calls(1)),
)


@pytest.mark.parametrize("case", CASES)
def test_case(run, case):
    check_region(run, (case,), CASES[case])


def test_totals_and_matrix(run):
    check_totals(run, CASES.values(), ("p2p", "matrix"))
