"""A trace never harms the job or what is on the disk, and what it leaves can be read."""

import os
import shlex
import shutil
import subprocess

import pytest
from harness import FULL, MPIEXEC, PREFIX, SANITIZE, SOURCE, mpi_calls, regions
from printed_traces import Trace, assert_agrees, needs_tracing, otf2_print

pytestmark = needs_tracing
NEW_MOUNTS = ["unshare", "--map-root-user", "--mount"]


@pytest.fixture
def scenes(build):
    return build("test/tracing/scenes.c")


def assert_ends_early(folder, reason, ranks):
    trace = Trace(folder)
    assert trace.definitions.count(f'Value: "{reason}"') == ranks
    for rank in range(ranks):
        own = [event for event in trace.events if event.rank == rank]
        assert own[-1].text == "Mode: OFF"
        assert any(event.path[-1:] == ("MPI_Init_thread",) for event in own)
    return trace


@pytest.mark.parametrize("options", ["", ",aggregate_across_ranks=false"])
def test_an_existing_folder_keeps_all_it_has(work, scenes, options):
    config = f'trace(output="out/my trace/"{options})'
    folder = work / "out/my trace"
    folder.mkdir(parents=True)
    (folder / "notes.txt").write_text("mine")
    assert work.mpirun(2, scenes, "ring", 1, config=config).messages == []
    assert len(Trace(folder).messages()) == 2

    (message,) = work.mpirun(2, scenes, "ring", 2, config=config).messages
    assert "kept" in message and message.endswith("my trace.1")
    assert (folder / "notes.txt").read_text() == "mine"

    counts = [len(Trace(path).messages()) for path in (folder, work / "out/my trace.1")]
    assert counts == [4, 2]


def test_a_forbidden_folder_is_not_called_missing(work, scenes):
    obedient = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    (work / "theirs").mkdir(mode=0o555)
    probe = work.run([*obedient, "mkdir", "theirs/probe"], env={"LC_ALL": "C"}, status=None)
    if "Permission denied" not in probe.stderr:
        pytest.skip("root's right to write anywhere cannot be given up here")
    config = "trace(output=theirs/a/b),spot(output=theirs/c/run.cali),journal.dir=theirs/d"
    messages = work.mpirun(1, *obedient, scenes, "ring", 1, config=config).messages
    for folder in ("theirs/a", "theirs/c", "theirs/d"):
        assert any(folder in line and "Permission denied" in line for line in messages), messages


def test_a_folder_that_cannot_be_made_costs_only_the_trace(work, scenes):
    (work / "file").write_text("mine")
    config = FULL + ",trace(output=file)"
    (message,) = work.mpirun(2, scenes, "ring", 1, config=config).messages
    assert "there is no trace" in message and "Not a directory" in message
    assert (work / "file").read_text() == "mine" and mpi_calls(work.report())["MPI_Recv"] == 2
    strict = {"RANKTAP_STRICT": 1}
    assert work.mpirun(2, scenes, "ring", 1, config=config, env=strict, status=None).status


def test_a_rank_without_the_plugin_leaves_none_waiting(work, scenes):
    (work / "lib").mkdir()
    shutil.copy(PREFIX / "lib/libranktap.so.0", work / "lib")
    ranks = ["-n", 1, scenes, "ring", 1, ":", "-n", 1, "env", "LD_LIBRARY_PATH=lib"]
    config = "spot(output=run.cali,profile.mpi,placement=false),trace(output=trace)"
    result = work.run([MPIEXEC, *ranks, scenes, "ring", 1], config)
    assert "some ranks lack the plug-in" in result.messages[0]
    assert mpi_calls(work.report())["MPI_Recv"] == 2 and not (work / "trace").exists()


def test_a_second_trace_and_a_stream_are_refused(work, scenes):
    config = "trace(output=stdout),trace(output=a),trace(output=b)"
    first, second = work.mpirun(2, scenes, "ring", 1, config=config).messages
    assert "cannot go to stdout" in first and "only one config" in second
    assert [path.name for path in work.folder.iterdir()] == ["a"]
    assert len(Trace(work / "a").messages()) == 2


def test_flushes_show_and_a_forked_child_adds_nothing(work, scenes):
    config = "trace(output=trace,trace.buffer=1)"
    assert work.mpirun(1, scenes, "forking", 6000, config=config).messages == []
    trace = Trace(work / "trace")
    assert_agrees(trace, work.report("trace/profile.cali"))
    flushes = trace.of("BUFFER_FLUSH")
    assert len(flushes) >= 3
    for flush in flushes:
        following = trace.events[flush.posted + 1]
        assert flush.ns < flush.values["Stop Time"] <= following.ns
        assert not flush.path[-1].startswith("MPI_")


def test_a_call_may_complete_more_than_a_buffer_holds(work, scenes):
    config = "trace(output=of-%mpi.world.size%,trace.buffer=1)"
    assert work.mpirun(1, scenes, "burst", 20000, config=config).messages == []
    trace = Trace(work / "of-1")
    assert_agrees(trace, work.report("of-1/profile.cali"))
    assert any(flush.path[-1] == "MPI_Waitall" for flush in trace.of("BUFFER_FLUSH"))


def test_a_job_that_strict_stops_leaves_no_file(work, scenes):
    config, env = "trace(output=trace,mistake)", {"RANKTAP_STRICT": 1}
    assert work.mpirun(2, scenes, "ring", 1, config=config, env=env, status=None).status
    assert not [path for path in work.folder.rglob("*") if path.is_file()]


def test_memory_is_bounded_and_the_files_are_not_the_programs(work, scenes):
    peaks = []
    for count in (100000, 600000):
        config = f"trace(output=t{count},io.bytes)"
        peaks.append(int(work.mpirun(1, scenes, "flood", count, config=config).stdout))
    assert (work / "t600000/traces/0.evt").stat().st_size > 50 << 20
    assert SANITIZE or peaks[1] - peaks[0] < 4 << 10
    otf2_print(work / "t600000", "--silent")
    flood = regions(work.report("t600000/profile.cali"))["main", "flood"]
    assert flood["metrics"]["io.written"]["max"] < 1 << 20
    shutil.rmtree(work / "t600000")


def test_the_limit_ends_the_trace_and_not_the_profile(work, scenes):
    config = "trace(output=trace,trace.limit=1)"
    (message,) = work.mpirun(2, scenes, "flood", 50000, config=config).messages
    assert "ends early, because it reached trace.limit" in message
    assert_ends_early(work / "trace", "it reached trace.limit", 2)
    assert 1 << 19 < (work / "trace/traces/1.evt").stat().st_size <= 1 << 20
    assert mpi_calls(work.report("trace/profile.cali"))["MPI_Recv"] == 100000


@pytest.fixture
def on_small_disk(work, scenes):
    (work / "small").mkdir()
    if subprocess.run([*NEW_MOUNTS, "mount", "-t", "tmpfs", "none", work / "small"]).returncode:
        pytest.skip("mounting is not allowed here")

    def run(size, ranks, *wrapper):
        job = shlex.join([MPIEXEC, "-n", str(ranks), *wrapper, str(scenes), "flood", "50000"])
        script = f"mount -t tmpfs -o size={size} none small && {job} && cp -r small copy"
        result = work.run([*NEW_MOUNTS, "sh", "-c", script], FULL + ",trace(output=small/trace)")
        assert mpi_calls(work.report())["MPI_Recv"] == 50000 * ranks
        assert result.stderr.splitlines() == result.messages
        return result.messages

    return run


def test_a_disk_that_fills_ends_the_trace_cleanly(work, on_small_disk):
    (message,) = on_small_disk("2m", 2)
    assert "ends early, because the disk is full" in message
    assert len(assert_ends_early(work / "copy/trace", "the disk is full", 2).events) > 10000


def test_a_trace_leaves_room_for_ranks_that_have_yet_to_write(work, on_small_disk):
    (message,) = on_small_disk("4m", 2)
    assert "ends early, because the disk is full" in message
    written = sum(path.stat().st_size for path in work.folder.glob("copy/trace/traces/*.evt"))
    assert 1 << 20 < written < 3 << 20


def test_a_disk_that_is_full_from_the_start_is_left_as_it_was(work, on_small_disk):
    (message,) = on_small_disk("64k", 2)
    assert "there is no trace" in message and "the disk is full" in message
    assert list((work / "copy").iterdir()) == []


@pytest.mark.parametrize("size", ["2m", "4200k"], ids=["in a flush", "on closing"])
def test_a_write_that_fails_all_the_same_costs_only_its_events(work, on_small_disk, size):
    source = SOURCE / "test/tracing/false_reserve.c"
    subprocess.run(["cc", "-shared", "-fPIC", source, "-o", work / "false.so"], check=True)
    messages = on_small_disk(
        size,
        1,
        "env",
        "LD_PRELOAD=./false.so",
        "ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0",
    )
    assert len(messages) == 1 and "ends early, because a write failed" in messages[0]
    assert [event.text for event in Trace(work / "copy/trace").events] == ["Mode: OFF"]


def test_a_limit_on_file_size_does_not_kill_the_job(work, scenes):
    config = "trace(output=trace,journal=false)"
    command = ["env", "UCX_TLS=self,tcp", "prlimit", f"--fsize={1 << 20}", scenes, "flood", 50000]
    (message,) = work.mpirun(1, *command, config=config).messages
    assert "ulimit -f" in message
    assert_ends_early(work / "trace", "a file reached 'ulimit -f'", 1)


def test_too_many_events_before_mpi_init_cost_only_the_first(work, scenes):
    config = "trace(output=trace,trace.buffer=1)"
    (message,) = work.mpirun(2, scenes, "early", 30000, config=config).messages
    assert "lacks its first events" in message
    calls = Trace(work / "trace").calls()
    assert calls["main", "MPI_Init_thread"] == 2 and 0 < calls["main", "brief"] < 60000
