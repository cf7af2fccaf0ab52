"""With samples, the analysis names the code that the waits go back to."""

import json

import pytest
from harness import LINK

SHARES = "test/sampling/shares.c"


def findings_of(work, build, config):
    program = build(SHARES, link=(*LINK, "-fopenmp"))
    work.mpirun(2, program, "uneven", 0.4, config=config, timeout=60)
    return json.loads(work.ranktap("analyze", "--format=json", "t").stdout)["findings"]


@pytest.mark.alone
def test_the_cause_comes_before_its_waits(work, build):
    first, *others = findings_of(work, build, "trace(output=t,diagnose)")
    assert (first["kind"], first["ranks"]) == ("load_imbalance", [1])
    assert first["code"]["function"] == "uneven" and "shares.c:" in first["code"]["location"]
    assert "of the waiting at MPI_Barrier goes back to rank 1." in first["text"]
    assert "late_arrival" not in [finding["kind"] for finding in others]


@pytest.mark.alone
def test_without_samples_it_says_how_to_get_them(work, build):
    assert findings_of(work, build, "trace(output=t)")[0]["kind"] == "late_arrival"
    assert "trace(diagnose)" in work.ranktap("analyze", "t").stdout
