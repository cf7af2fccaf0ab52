"""Logical bytes of every collective in every form, rank by rank. Sizes are in units of 8 bytes."""

import pytest
from forms import in_all_forms
from harness import INTEL_MPI, MPI_VERSION
from tally import calls, check_region, collective

PROGRAM, RANKS = "collectives.c", 3
N, VECTOR = 3, 6


def rooted(rank, root, leaves):
    """Units sent and received. `leaves` has the root too, unless on an intercommunicator."""
    is_root, is_leaf = rank == root, rank in leaves
    gather = (N * is_leaf, N * len(leaves) * is_root)
    gatherv = ((rank + 1) * is_leaf, sum(leaf + 1 for leaf in leaves) * is_root)
    return {
        "Bcast": (N * is_root, N * (is_leaf and not is_root)),
        "Reduce": (N * is_leaf, N * is_root),
        "Gather": gather,
        "Gatherv": gatherv,
        "Scatter": gather[::-1],
        "Scatterv": gatherv[::-1],
    }


def exchanges(rank, peers, weight=2):
    """Rank i sends 1 + i + weight * j units to j in Alltoallv and Alltoallw."""
    varied = (
        sum(1 + rank + weight * peer for peer in peers),
        sum(1 + peer + weight * rank for peer in peers),
    )
    return {
        "Allgather": (N, N * len(peers)),
        "Allgatherv": (rank + 1, sum(peer + 1 for peer in peers)),
        "Alltoall": (N * len(peers), N * len(peers)),
        "Alltoallv": varied,
        "Alltoallw": varied,
    }


def reductions(share, group_size):
    return {
        "Barrier": (0, 0),
        "Allreduce": (N, N),
        "Reduce_scatter": (VECTOR, share),
        "Reduce_scatter_block": (VECTOR, VECTOR // group_size),
    }


def settings(rank):
    everyone = (0, 1, 2)
    remote, local_size = ((1, 2), 1) if rank == 0 else ((0,), 2)
    # The intracommunicator is reversed: its rank 0 is world rank 2.
    scans = {"Scan": (N, N), "Exscan": (N, N * (rank != 2))}
    intra = rooted(rank, 0, everyone) | reductions(3 - rank, 3) | scans
    inter = rooted(rank, 0, (1, 2)) | reductions((6, 2, 4)[rank], local_size)
    return {
        "plain": intra | exchanges(rank, everyone),
        "in_place": intra | exchanges(rank, everyone, weight=1),
        "in_place_decoys": rooted(rank, 0, everyone) | exchanges(rank, everyone, weight=1),
        "inter": inter | exchanges(rank, remote),
        "inter_bystander": rooted(rank, 2, (0,)),
        "inter_bystander_decoys": rooted(rank, 2, (0,)),
    }


@pytest.mark.parametrize(
    ("setting", "name"), [(key, name) for key, names in settings(0).items() for name in names]
)
def test_collective(run, setting, name):
    if INTEL_MPI and name == "Scatter":
        pytest.skip("the program leaves it out")
    for rank in range(RANKS):
        units = settings(rank)[setting][name]
        check_region(run, (f"{setting} on {rank}", name), in_all_forms(name, *units))


def test_sizes_past_2_gib(run):
    size = RANKS * (2**31 + 8)
    case = {name: calls(RANKS) for name in ("Type_contiguous", "Type_commit", "Type_free")}
    case["Bcast"] = calls(RANKS, collective(RANKS, size))
    case["Gather"] = calls(RANKS, collective(RANKS, size, size))
    if MPI_VERSION >= 4:
        case["Bcast_c"] = case["Bcast"]
    check_region(run, ("huge",), case)


def test_collectives_are_not_messages(run):
    assert run["p2p"]["messages_sent"] == run["p2p"]["messages_received"] == 0
    assert not run.get("matrix")
