"""What the tests of frameworks compare."""

from harness import regions


def calls_by_path(run):
    """The calls of each region but MPI's functions, by a path such as "solve/step"."""
    return {
        "/".join(path): region["calls"]
        for path, region in regions(run).items()
        if not path[-1].startswith("MPI_")
    }
