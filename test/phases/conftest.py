"""Programs that know nothing of ranktap, run as `ranktap run` runs them."""

import pytest
from harness import RANKTAP, SANITIZE


@pytest.fixture
def profiled(work):
    """Runs a command on some ranks, by default with `diagnose`."""
    if SANITIZE:
        pytest.skip("a sanitized library cannot be preloaded")

    def run(*command, ranks=1, config=None, **options):
        return work.mpirun(
            ranks, RANKTAP, "run", "--", *command, config=config, timeout=60, **options
        )

    return run
