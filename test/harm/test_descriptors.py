"""A program may close our descriptors and reuse their numbers. closer.c checks its own files."""

import platform
import subprocess

import pytest
from harness import PREFIX, SANITIZE, SOURCE, regions
from printed_traces import Trace, needs_tracing

pytestmark = pytest.mark.parametrize("how", ["close", "dup2"])


@pytest.fixture
def closer(build):
    return build("test/harm/closer.c", compiler="cc")  # With MPI, a trace would wait for MPI_Init.


@needs_tracing
def test_the_trace_stays_whole(work, closer, how):
    assert work.run([closer, how, 40000], "trace(output=trace,trace.buffer=1)").messages == []
    calls = Trace(work / "trace").calls()
    assert calls["before", "step"] == calls["after", "step"] == 40000
    work.ranktap("analyze", "trace")


def test_files_of_proc_are_opened_again(work, closer, how):
    result = work.run([closer, how, 1], "spot(output=run.cali,diagnose,io.bytes,mem.highwatermark)")
    metrics = regions(work.report())["work",]["metrics"]
    assert result.messages == [] and metrics["io.written"]["max"] == 5
    assert all(values["max"] < 1 << 36 for values in metrics.values())


@pytest.fixture
def count(work, closer, how):
    """Runs on a stand-in for a PMU, whose events are page faults, and gives the report."""
    if SANITIZE or platform.machine() != "x86_64" or not (PREFIX / "lib/ranktap/papi.so").exists():
        pytest.skip("this needs the PAPI plug-in, x86 and no sanitizer")
    source = SOURCE / "test/counters/fake_pmu.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", work / "pmu.so", "-ldl"], check=True)

    def run(options):
        env = {"LD_PRELOAD": work / "pmu.so", "LIBPFM_FORCE_PMU": "skx"}
        result = work.run([closer, how, 1], f"spot(output=run.cali,{options})", env)
        if any("may not use" in line or "no PMU" in line for line in result.messages):
            pytest.skip("perf_event_open is not allowed here")
        assert any("the program closed those files" in line for line in result.messages)
        return work.report()

    return run


def test_papi_leaves_the_programs_files_alone(count):
    assert count('papi.counters="PAPI_TOT_INS,PAPI_TOT_CYC"')["counters"]["PAPI_TOT_INS"] < 10000


def test_raw_events_are_opened_again(count):
    counters = regions(count("topdown.toplevel,topdown.recipe=skylake"))["work",]["counters"]
    assert counters and all(100 <= faults < 150 for faults in counters.values())
