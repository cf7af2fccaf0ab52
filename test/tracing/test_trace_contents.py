"""What a trace holds, and who can read it."""

import re
import shutil
import subprocess

import pytest
from harness import FULL, INCLUDE, PREFIX, SOURCE, regions
from printed_traces import Trace, assert_agrees, needs_tracing

pytestmark = needs_tracing
TRACE = "trace(output=trace)"


@pytest.fixture
def play(work, build):
    def run(ranks, *scene, config=TRACE, **options):
        result = work.mpirun(
            ranks, build("test/tracing/scenes.c"), *scene, config=config, **options
        )
        assert result.messages == []
        return Trace(work / "trace")

    return run


def test_regions_and_iterations_have_the_profiles_times(work, play):
    trace = play(2, "ring", 5)
    run = work.report("trace/profile.cali")
    assert_agrees(trace, run)
    assert trace.calls() == {path: region["calls"] for path, region in regions(run).items()}
    halo = ("main", "steps", "halo")
    ns = sum(
        e.ns * (1 if e.kind == "LEAVE" else -1)
        for e in trace.of("ENTER", "LEAVE")
        if e.path == halo
    )
    assert ns / 2e9 == pytest.approx(regions(run)[halo]["time"]["avg"], rel=0.01, abs=1e-6)
    marks = [e for e in trace.of("PARAMETER_INT64") if e.rank == 1]
    assert {mark.path for mark in marks} == {("main", "steps")}
    assert [mark.values["Value"] for mark in marks if '"iteration"' in mark.text] == list(range(5))
    assert re.search(r'Name: "steps".* Role: LOOP', trace.definitions)


def test_call_sites_are_kept_beside_a_trace(work, play):
    sites = "spot(output={}.cali,diagnose,sampling=false)"
    trace = play(2, "ring", 5, config=f"{TRACE},{sites.format('beside')}")
    assert_agrees(trace, work.report("trace/profile.cali"))
    play(2, "ring", 5, config=sites.format("alone"))

    def calls_by_site(name):
        return sorted((site["call"], site["calls"]) for site in work.report(name)["callsites"])

    assert calls_by_site("beside.cali") == calls_by_site("alone.cali") != []


def test_vite_draws_every_message(work, play):
    if not shutil.which("vite"):
        pytest.skip("ViTE is not installed")
    assert len(play(2, "ring", 10).messages()) == 20
    env = {"QT_QPA_PLATFORM": "offscreen", "HOME": work.folder}
    work.run(["vite", "-f", "trace/traces.otf2", "-e", "out.svg"], env=env)
    assert (work / "out.svg").read_text().count("<line") == 20


def test_communicators_with_the_same_members_are_told_apart(work, play):
    trace = play(2, "twins")
    assert_agrees(trace, work.report("trace/profile.cali"))
    pairs = trace.messages()
    assert len(pairs) == 15
    assert all(send.values["Length"] == receive.values["Length"] for send, receive in pairs)
    done = [e.values["Request"] for e in trace.of("MPI_ISEND_COMPLETE") if e.rank == 0]
    assert done == sorted(done)  # MPI may have given them all one handle.


def test_polling_is_folded_but_the_work_between_polls_is_not(work, play):
    trace = play(1, "polling", 200000)
    assert_agrees(trace, work.report("trace/profile.cali"))
    assert trace.calls()["main", "MPI_Iprobe"] == 200000 and len(trace.events) < 8000
    assert sum(e.path[-2:] == ("working", "MPI_Test") for e in trace.of("ENTER")) == 5
    (receive,) = trace.of("MPI_IRECV")
    assert receive.path == ("main", "MPI_Test")
    assert trace.events[trace.events.index(receive) + 1].attributes == {}


def test_short_lived_threads_share_a_location(play):
    trace = play(2, "threads", 50)
    assert trace.calls()["brief",] == 100
    assert {event.location for event in trace.events} == {0, 1, 1 << 32, (1 << 32) + 1}


def test_a_thread_that_outlives_the_trace_is_cut_off_cleanly(work, build):
    config = "trace(output=trace,trace.buffer=1,trace.limit=1)"
    work.mpirun(1, build("test/tracing/scenes.c"), "restless", config=config)
    assert Trace(work / "trace").calls()["endless",] == 1


def test_a_pause_leaves_the_regions_and_enters_those_open_by_then(play):
    trace = play(1, "pausing")
    story = [
        (e.kind, e.path[-1]) if e.path else e.text
        for e in trace.of("ENTER", "LEAVE", "MEASUREMENT_ON_OFF")
        if not "".join(e.path[-1:]).startswith("MPI_")
    ]
    assert story == [
        *[("ENTER", "main"), ("ENTER", "before"), ("LEAVE", "before"), ("LEAVE", "main")],
        *["Mode: OFF", "Mode: ON"],
        *[("ENTER", "main"), ("ENTER", "after"), ("LEAVE", "after"), ("LEAVE", "main")],
    ]
    assert [send.values["Length"] for send, _ in trace.messages()] == [8]


def test_a_manager_traces_from_its_start_to_its_first_flush(work, play):
    trace = play(2, "managed", 5000, config=None)
    assert_agrees(trace, work.report("trace/profile.cali"))
    assert len(trace.messages()) == 2 * 5001 and trace.of("BUFFER_FLUSH")
    assert trace.calls()["main",] == 2 and not trace.of("MEASUREMENT_ON_OFF")


def test_a_program_without_mpi_is_traced(work, build):
    (work / "serial.c").write_text(
        "#include <caliper/cali.h>\n"
        "int main(void) {"
        'for (int i = 0; i < 30000; i++) { CALI_MARK_BEGIN("a"); CALI_MARK_END("a"); } }'
    )
    program = build(work / "serial.c", compiler="cc")
    assert work.run([program], "trace(output=trace,trace.buffer=1)").messages == []
    assert Trace(work / "trace").calls() == {("a",): 30000}


def test_counters_of_another_config_come_before_each_region(work, play):
    if not (PREFIX / "lib/ranktap/papi.so").exists():
        pytest.skip("the PAPI plug-in was not built")
    trace = play(1, "ring", 3, config="spot(output=run.cali,io.bytes)," + TRACE)
    events = trace.of("METRIC", "ENTER", "LEAVE")
    edges = [i for i, e in enumerate(events) if e.kind != "METRIC" and e.path[-1] == "halo"]
    assert len(edges) == 6
    assert all((events[i - 1].kind, events[i - 1].ns) == ("METRIC", events[i].ns) for i in edges)
    assert "io.written" in events[edges[0] - 1].text


def test_gpu_work_is_put_in_order_on_a_location_for_each_stream(work, play):
    source = SOURCE / "test/tracing/device_mode.c"
    subprocess.run(
        ["cc", "-shared", "-fPIC", *INCLUDE, source, "-o", work / "device.so"], check=True
    )
    env = {"RANKTAP_PLUGIN_PATH": work.folder}
    trace = play(1, "ring", 1, config="trace(output=trace,device)", env=env)
    assert re.findall(r'"(GPU [^"]*)" <\d+>, Type: ACCELERATOR_STREAM', trace.definitions) == [
        "GPU 0 stream 7",
        "GPU 1 stream 2",
    ]
    ends = [event.ns for event in trace.of("LEAVE") if event.path == ("stencil",)]
    assert ends == list(range(ends[0], ends[0] + 1000000, 100))
    assert trace.calls()["memcpy HtoD",] == 1


@pytest.mark.alone
def test_samples_name_their_functions(play):
    trace = play(2, "spin", config="trace(output=trace,sampling)")
    for rank in (0, 1):
        samples = [e for e in trace.of("CALLING_CONTEXT_SAMPLE") if e.rank == rank]
        spinning = [sample.ns for sample in samples if '"spin' in sample.text]
        (begin,) = [e.ns for e in trace.of("LEAVE") if e.rank == rank and "MPI_Init" in e.text]
        (end,) = [e.ns for e in trace.of("ENTER") if e.rank == rank and "MPI_Finalize" in e.text]
        assert len(spinning) >= 5 and begin - 1e5 < min(spinning) < max(spinning) < end + 1e5
    assert re.search(r'^CALLING_CONTEXT .*Region: "spin".*Parent: "main', trace.definitions, re.M)


def test_event_trace_leads_here_with_a_note(work, build):
    config = FULL + ",event-trace(trace.mpi)"
    env = {"RANKTAP_STRICT": 1}
    result = work.mpirun(2, build("test/tracing/scenes.c"), "ring", 1, config=config, env=env)
    (note,) = result.messages
    assert "OTF2" in note and "not Caliper's" in note
    assert_agrees(Trace(work / "ranktap-trace"), work.report())
