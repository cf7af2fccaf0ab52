"""Time without a CPU is not taken for time spent moving data."""

import os
from pathlib import Path

import pytest
from harness import OPEN_MPI


@pytest.mark.skipif(OPEN_MPI, reason="Open MPI may yield the core while it waits")
@pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="the kernel does not say")
@pytest.mark.alone
def test_ranks_on_one_core_are_a_matter_of_placement(work, build, analyze):
    on_one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    work.mpirun(2, *on_one_core, build("test/analysis/exchange.c"), config="trace(output=t)")
    findings = analyze(work / "t")["findings"]
    assert findings[0]["kind"] == "placement"
    assert "queued for a CPU" in findings[0]["evidence"]
    assert sum(each["share"] for each in findings if each["kind"] == "transfer") < 0.25
