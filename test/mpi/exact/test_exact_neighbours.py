"""Neighbour collectives count real neighbours only. Sizes are in units of 8 bytes."""

import pytest
from forms import in_all_forms
from harness import OPEN_MPI
from tally import check_region

PROGRAM, RANKS = "neighbours.c", 3
N = 3

# The ranks that each rank sends to.
TARGETS = {
    "line": [[1], [0, 2], [1]],
    "torus": [[2, 1, 0, 0], [0, 2, 1, 1], [1, 0, 2, 2]],
    "isolated": [[], [], []],
    "star": [[1, 2], [0], [0]],
    "directed": [[1, 2], [2], []],
}


def units(topology, rank):
    targets = TARGETS[topology][rank]
    sources = [i for i, ranks in enumerate(TARGETS[topology]) for j in ranks if j == rank]
    varied = (sum(1 + rank + 2 * j for j in targets), sum(1 + i + 2 * rank for i in sources))
    return {
        "Neighbor_allgather": (N * bool(targets), N * len(sources)),
        "Neighbor_allgatherv": ((rank + 1) * bool(targets), sum(i + 1 for i in sources)),
        "Neighbor_alltoall": (N * len(targets), N * len(sources)),
        "Neighbor_alltoallv": varied,
        "Neighbor_alltoallw": varied,
    }


@pytest.mark.parametrize("name", units("line", 0))
@pytest.mark.parametrize("topology", TARGETS)
def test_neighbour_collective(run, topology, name):
    if (topology, name) == ("directed", "Neighbor_alltoallw") and not OPEN_MPI:
        pytest.skip("MPICH 4.0.2 misreads the counts where in-degree and out-degree differ")
    for rank in range(RANKS):
        case = in_all_forms(name, *units(topology, rank)[name])
        check_region(run, (f"{topology} on {rank}", name), case)
