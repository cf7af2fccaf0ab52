import itertools
import json

import pytest
from harness import PREFIX
from scripted_traces import write_trace


@pytest.fixture(autouse=True)
def needs_otf2():
    if not (PREFIX / "lib/ranktap/ranktap-analyze").exists():
        pytest.skip("ranktap was built without OTF2")


@pytest.fixture
def scripted(work):
    """Writes a script's trace in a new folder."""
    numbers = itertools.count()
    return lambda script: write_trace(work / f"trace{next(numbers)}", script)


@pytest.fixture
def analyze(work, scripted):
    """The JSON analysis of a trace, or of a script."""

    def run(trace):
        trace = scripted(trace) if isinstance(trace, str) else trace
        return json.loads(work.ranktap("analyze", "--format=json", trace).stdout)

    return run
