"""A call made from a callback counts, as a child of the MPI call that ran the callback."""

import pytest
from harness import mpi_calls
from tally import barriers, calls, check_region, check_totals, received, swapped

PROGRAM, RANKS = "callbacks.c", 2


def swaps(size, times=1):
    return calls(2 * times, swapped(*times * [size]), received(*2 * times * [size]))


def each_rank(**counts):
    return {name: calls(2 * count) for name, count in counts.items()}


CASES = dict(
    attributes={
        **each_rank(Comm_create_keyval=1, Comm_dup=2, Comm_set_attr=2, Comm_delete_attr=1),
        **each_rank(Comm_free=2, Comm_free_keyval=1),
        "Comm_dup/Sendrecv": swaps(4),
        "Comm_set_attr/Sendrecv": swaps(8),
        "Comm_delete_attr/Sendrecv": swaps(8),
        "Comm_free/Sendrecv": swaps(8),
    },
    tail_call={
        **each_rank(Comm_create_keyval=1, Comm_dup=3, Comm_set_attr=2, Comm_free=1),
        "Comm_free/Comm_free": calls(2),
        "Comm_free/Comm_free/Comm_free": calls(2),
    },
    type_attribute={
        **each_rank(Type_create_keyval=1, Type_contiguous=2, Type_set_attr=1, Type_free=1),
        "Type_free/Type_free": calls(2),
    },
    window_attribute={
        **each_rank(Win_create_keyval=1, Win_create=1, Win_set_attr=1, Win_free=1),
        "Win_free/Barrier": barriers(2),
    },
    error_handler={
        **each_rank(Comm_dup=1, Comm_create_errhandler=1, Comm_set_errhandler=1, Send=3),
        **each_rank(Comm_call_errhandler=1, Errhandler_free=1, Comm_free=1),
        "Send/Sendrecv": swaps(12, times=3),
        "Comm_call_errhandler/Sendrecv": swaps(12),
    },
    generalized_request={
        **each_rank(Irecv=1, Grequest_start=1, Cancel=1, Grequest_complete=1, Wait=1),
        "Send": calls(2, swapped(24)),
        "Cancel/Sendrecv": swaps(16),
        "Wait/Status_set_cancelled": calls(2),
        "Wait/Status_set_elements": calls(2),
        "Wait/Wait": calls(2, received(24, 24)),
    },
    user_operation={
        **each_rank(Op_create=1, Reduce_local=1, Op_free=1),
        "Reduce_local/Reduce_local": calls(2),
    },
)


@pytest.mark.parametrize("case", CASES)
def test_case(run, case):
    check_region(run, (case,), CASES[case])


def test_totals_count_nested_traffic_once(run):
    check_totals(run, CASES.values(), ("p2p", "matrix"))


def test_a_function_nested_in_itself_counts_every_call(run):
    assert mpi_calls(run)["MPI_Comm_free"] == 2 * (2 + 3 + 1)
