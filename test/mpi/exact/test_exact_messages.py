"""Send modes, combined and matched receives, and the lifetimes of handles."""

import pytest
from harness import INTEL_MPI, MPI_VERSION
from tally import barriers, calls, check_region, check_totals, received, sent, swapped

PROGRAM, RANKS = "messages.c", 2
CLASS_LIMITS = (0, 1, 2, 3, 4, 7, 8, 1023, 1024, 65535, 65536)


def send_modes(suffix):
    modes = {"Send": 4, "Bsend": 8, "Ssend": 12, "Rsend": 16}
    sizes = modes.values()
    receiver = dict(Irecv=calls(4), Barrier=barriers(2), Waitall=calls(1, received(*sizes)))
    sends = {mode: calls(1, sent(0, 1, size)) for mode, size in modes.items()}
    blocking = {mode + suffix: send for mode, send in sends.items()}
    immediate = {f"I{mode.lower()}{suffix}": send for mode, send in sends.items()}
    persistent = {f"{mode}_init{suffix}": calls(1) for mode in modes}
    starts = dict(Start=calls(4, sent(0, 1, *sizes)), Wait=calls(4), Request_free=calls(4))
    return {
        f"blocking_modes{suffix}": receiver | blocking,
        f"immediate_modes{suffix}": receiver | immediate | dict(Wait=calls(4)),
        f"persistent_modes{suffix}": receiver | persistent | starts,
    }


CASES = send_modes("") | dict(
    sendrecv=dict(Sendrecv=calls(2, sent(0, 1, 40), sent(1, 0, 80), received(40, 80))),
    sendrecv_replace=dict(Sendrecv_replace=calls(2, sent(0, 1, 20), received(20))),
    to_self=dict(Sendrecv=calls(2, sent(0, 0, 28), sent(1, 1, 28), received(28, 28))),
    size_classes=dict(
        Send=calls(11, sent(0, 1, *CLASS_LIMITS)), Recv=calls(11, received(*CLASS_LIMITS))
    ),
    probes=dict(
        Send=calls(2, sent(0, 1, 40, 80)),
        Probe=calls(1),
        Iprobe=calls(1),
        Improbe=calls(2),
        Imrecv=calls(1),
        Wait=calls(1, received(80)),
        Mprobe=calls(1),
        Mrecv=calls(1, received(40)),
    ),
    message_no_proc=dict(Mprobe=calls(2), Mrecv=calls(2), Imrecv=calls(2), Wait=calls(2)),
    proc_null_requests=dict(
        Irecv=calls(2),
        Recv_init=calls(2),
        Send_init=calls(2),
        Start=calls(4),
        Wait=calls(6),
        Request_free=calls(4),
    ),
    persistent_sizes_vary=dict(
        Send=calls(3, sent(0, 1, 12, 0, 36)),
        Recv_init=calls(1),
        Start=calls(3),
        Wait=calls(3, received(12, 0, 36)),
        Request_free=calls(1),
    ),
    comm_freed_before_completion=dict(
        Comm_split=calls(2),
        Irecv=calls(2),
        Issend=calls(2, sent(0, 1, 20), sent(1, 0, 24)),
        Comm_free=calls(2),
        Waitall=calls(2, received(20, 24)),
    ),
    handles_freed_before_start=dict(
        Comm_split=calls(2),
        Type_contiguous=calls(2),
        Type_commit=calls(2),
        Send_init=calls(1),
        Recv_init=calls(1),
        Type_free=calls(2),
        Comm_free=calls(2),
        Start=calls(2, sent(0, 1, 24)),
        Wait=calls(2, received(24)),
        Request_free=calls(2),
    ),
    handles_reused=dict(
        Comm_split=calls(8),
        Type_contiguous=calls(8),
        Type_commit=calls(8),
        Send=calls(4, sent(0, 1, 4, 8, 12, 16)),
        Recv=calls(4, received(4, 8, 12, 16)),
        Type_free=calls(8),
        Comm_free=calls(8),
    ),
    intercomm_both_ways=dict(
        Comm_split=calls(2),
        Intercomm_create=calls(2),
        Sendrecv=calls(2, sent(0, 1, 4), sent(1, 0, 8), received(4, 8)),
        Comm_free=calls(4),
    ),
    derived_types=dict(
        Type_vector=calls(2),
        Type_contiguous=calls(2),
        Type_commit=calls(4),
        Irecv=calls(8),
        Send=calls(8, swapped(80, 52, 36, 0)),
        Wait=calls(8, received(*2 * (80, 52, 36, 0))),
        Type_free=calls(4),
    ),
)

if INTEL_MPI:
    del CASES["comm_freed_before_completion"], CASES["handles_freed_before_start"]

if MPI_VERSION >= 4:
    CASES |= send_modes("_c") | dict(
        receives_c=dict(
            Sendrecv_c=calls(2, swapped(24), received(24, 24)),
            Sendrecv_replace_c=calls(2, swapped(28), received(28, 28)),
            Send=calls(3, sent(0, 1, 4, 8, 12)),
            Mprobe=calls(2),
            Mrecv_c=calls(1, received(4)),
            Imrecv_c=calls(1),
            Recv_init_c=calls(1),
            Start=calls(1),
            Wait=calls(2, received(8, 12)),
            Request_free=calls(1),
        ),
        isendrecv=dict(
            Isendrecv=calls(2, sent(0, 1, 4), sent(1, 0, 8)),
            Isendrecv_c=calls(2, swapped(12)),
            Isendrecv_replace=calls(2, swapped(16)),
            Isendrecv_replace_c=calls(2, swapped(20)),
            Wait=calls(8, received(4, 8, 12, 12, 16, 16, 20, 20)),
        ),
        isendrecv_one_way=dict(Isendrecv=calls(2, sent(0, 1, 24)), Wait=calls(2, received(24))),
        partitioned=dict(
            Psend_init=calls(1),
            Precv_init=calls(1),
            Start=calls(6, sent(0, 1, 160, 160, 160)),
            Pready_range=calls(3),
            Pready_list=calls(3),
            Parrived=calls(3),
            Wait=calls(8, received(160, 160, 160)),
            Request_free=calls(2),
        ),
    )


@pytest.mark.parametrize("case", CASES)
def test_case(run, case):
    check_region(run, (case,), CASES[case])


def test_totals_and_matrix(run):
    check_totals(run, CASES.values(), ("p2p", "matrix"))
