"""Clocks, faults, other tools' traces, damaged ones, and the command itself."""

import contextlib
import os
import pty
import random
import shutil
import subprocess

import pytest
from harness import MPICC, MPIEXEC, OPEN_MPI, RANKTAP, SANITIZE, SOURCE

PING_PONG = """on 0; MPI_Send 10 send 1; MPI_Recv 990 recv 1
on 1; MPI_Recv 500 recv 0; MPI_Send 500 send 0; on all"""
RING = """ranks 2; comm 2 1 0; MPI_Init 10; loop steps; repeat 30; iteration; counter 3; sample
MPI_Irecv 5 irecv req=1; MPI_Isend 5 isend +1 req=2; MPI_Waitall 50 sent req=2 received -1 req=1
MPI_Bcast 9 collective bcast root=0 comm=2; flush 4; end; leave; MPI_Finalize 1"""


@pytest.mark.parametrize("ticks", [1, 2.5])
def test_offsets_and_drift_are_applied_and_reported(work, scripted, analyze, ticks):
    trace = scripted(
        f"ranks 2; nodes 2; ticks {ticks}; on 0; clock 0 0 0; on 1; clock -1500000000 200 40;"
        f"on all; repeat 100; work 1000000; {PING_PONG}; end"
    )
    clock = analyze(trace)["clock"]
    assert (clock["violations"], clock["error_bound"]) == (0, 40e-9)
    assert clock["offsets"][1] == {
        "rank": 1,
        "host": "node1",
        "seconds": -1.5,
        "drift": pytest.approx(200e-6, rel=1e-3),
        "error_bound": 40e-9,
    }
    assert "node1 1 -1.500000000 +200.040 40 ns" in " ".join(
        work.ranktap("analyze", trace).stdout.split()
    )


def test_messages_received_before_they_were_sent(analyze):
    analysis = analyze(f"ranks 2; on 1; skew 800; on all; repeat 3; {PING_PONG}; end")
    assert analysis["clock"] == {
        "violations": 3,
        "collective_violations": 0,
        "worst_violation": 300e-9,
        "offsets": [],
    }
    assert "3 messages arrived before being sent, by up to 300 ns" in analysis["warnings"][0]


@pytest.mark.parametrize(
    ("collective", "skewed"),
    [
        ("barrier", True),
        ("allreduce", True),
        ("bcast root=0", True),
        ("reduce root=1", True),
        ("scan", True),
        ("bcast root=1", False),
        ("reduce root=0", False),
        ("allreduce bytes=0", False),
        ("alltoallv", False),
        ("alltoall neighbors=1", False),
        ("barrier comm=2", False),
    ],
)
def test_a_collective_shows_skew_only_if_it_must_wait(analyze, collective, skewed):
    """Rank 1's clock is 50 ms behind, so it seems to leave each long before rank 0 joins."""
    analysis = analyze(
        "ranks 2; comm 2 0 / 1; on 1; skew 50000000; on all; MPI_Init 0; repeat 3; work 1000000;"
        f"MPI_Call 1000 collective {collective}; end; MPI_Finalize 0"
    )
    assert analysis["clock"]["collective_violations"] == 3 * skewed
    assert any("clock skew" in warning for warning in analysis["warnings"]) == skewed
    if skewed:
        assert analysis["clock"]["worst_violation"] == pytest.approx(50e-3 - 1e-6)
        assert "transfer" not in {finding["kind"] for finding in analysis["findings"]}
        assert analysis["efficiency"] == {"load_balance": 1}


def test_a_little_skew_does_not_hide_slow_transfers(analyze):
    analysis = analyze(
        "ranks 2; on 1; skew 2000; on all; MPI_Init 0; MPI_Barrier 1000 collective barrier;"
        "work 100000000; MPI_Alltoall 100000000 collective alltoall; MPI_Finalize 0"
    )
    assert analysis["clock"]["collective_violations"] == 1
    assert [finding["kind"] for finding in analysis["findings"]] == ["transfer"]
    assert analysis["efficiency"]["transfer"] == pytest.approx(0.5, rel=1e-3)


def racing_receives(seed):
    """One sender. Each receive meets its message at some moment within the call that posts it."""
    chance, lines, free_at = random.Random(seed), [], [0, 0, 0, 0]
    for number in range(1, 200):
        now = 1000 * number
        idle = [thread for thread in range(4) if free_at[thread] < now]
        if not idle:
            continue
        thread = chance.choice(idle)
        begin, end = chance.randrange(free_at[thread], now), now + chance.choice([10, 10, 2500])
        lines.append(f"on 0; at {now}; MPI_Send 5 send 1; on 1 {thread}; at {begin}")
        if chance.random() < 0.5:
            lines.append(f"MPI_Recv @{end} recv 0")
        else:
            lines.append(f"MPI_Irecv @{now + 1} irecv req={number}")
            lines.append(f"MPI_Wait @{end} received 0 req={number}")
        free_at[thread] = end
    return ";".join(lines)


@pytest.mark.parametrize("seed", range(5))
def test_threads_that_share_a_tag_are_not_taken_for_skew(analyze, seed):
    script = f"ranks 2; threads 4; {racing_receives(seed)}"
    analysis = analyze(script)
    assert (analysis["clock"]["violations"], analysis["unmatched"]) == (0, 0)
    assert analyze(f"on 1; skew 9000; on all; {script}")["clock"]["violations"] > 0


@pytest.mark.parametrize(
    ("script", "faults"),
    [
        ("on 0; MPI_Send 1 send 1; MPI_Send 1 send 7", {"unmatched_sends": 2}),
        (
            "on 0; MPI_Send 1 send 1; on 1; MPI_Recv 1 recv 0 tag=1",
            {"unmatched_sends": 1, "unmatched_receives": 1},
        ),
        ("on 0; MPI_Barrier 1 collective barrier", {"broken_collectives": 1}),
        (
            "on 0; MPI_Bcast 1 collective bcast; on 1; MPI_Scan 1 collective scan",
            {"broken_collectives": 1},
        ),
        ("on 0; MPI_Send 1 send 1; on 1; MPI_Wait 1 received 0", {"unknown_requests": 1}),
        ("MPI_Irecv 1 irecv", {"unfinished_requests": 2}),
        ("on 0; enter a; enter b; leave a; leave c", {"misnested": 2}),
        ("on 1; enter a; enter b", {"unclosed": 2}),
    ],
)
def test_faults_are_counted_and_told(analyze, script, faults):
    analysis = analyze(f"ranks 2; {script}")
    assert {name: count for name, count in analysis["checks"].items() if count} == faults
    assert analysis["unmatched"] == sum(n for name, n in faults.items() if "unmatched" in name)
    assert analysis["warnings"][0].startswith("The trace has ")


def test_a_trace_that_was_cut_is_analysed_up_to_the_cut(analyze):
    analysis = analyze(
        f"ranks 2; enter main; {PING_PONG}; leave; on 1; cut the~disk~is~full;"
        "on 0; MPI_Recv 5000 recv 1; MPI_Barrier 1 collective barrier"
    )
    assert (analysis["complete"], analysis["measured"], analysis["unmatched"]) == (False, 1e-6, 0)
    assert analysis["checks"]["cut_off"] == 2
    (warning,) = analysis["warnings"]
    assert "(the disk is full)" in warning


def test_flushes_and_pauses_are_told(analyze):
    pause, flush = analyze("ranks 1; enter a; flush 500; leave; off; work 9; resume; MPI_Wtime 1")[
        "warnings"
    ]
    assert "paused" in pause
    assert "Writing the trace took each rank 500 ns" in flush


def test_a_trace_without_events(work, scripted, analyze):
    trace = scripted("ranks 2")
    assert (analyze(trace)["events"], analyze(trace)["efficiency"]) == (0, {})
    assert "nan" not in work.ranktap("analyze", trace).stdout


def test_names_stay_text(work, scripted):
    trace = scripted("ranks 1; enter \x1b[2J%s\u202e; work 100; leave")
    text = work.ranktap("analyze", "--all", trace).stdout
    assert "[2J%s" in text
    assert "\x1b" not in text


@pytest.mark.skipif(bool(SANITIZE) or not shutil.which("eztrace"), reason="needs EZTrace")
def test_a_trace_by_eztrace(work, build, analyze):
    """It numbers things sparsely, gives two groups one number, and marks no call as MPI's."""
    program = build("test/analysis/ping_pong.c", link=(), compiler=MPICC)
    module = "openmpi" if OPEN_MPI else "mpich"
    work.run([MPIEXEC, "-n", 2, "eztrace", "-t", module, program])
    analysis = analyze(work / "ping_pong_trace")
    assert (analysis["messages"], analysis["bytes"], analysis["unmatched"]) == (2, 8, 0)
    assert analysis["collectives"] == 1
    first = analysis["waits"][0]
    assert (first["kind"], first["path"][-1], first["caused_by"]) == ("late_sender", "MPI_Recv", 1)


def test_a_stored_trace_of_format_1_opens_whole(analyze):
    analysis = analyze(SOURCE / "test/analysis/format-1/traces.otf2")
    assert (analysis["messages"], analysis["collectives"], analysis["warnings"]) == (5, 20, [])
    assert analysis["clock"]["error_bound"] == 0
    assert {wait["path"][0] for wait in analysis["waits"][:8]} == {
        "receive",
        "exchange",
        "probe",
        "send",
        "barrier",
        "allreduce",
        "broadcast",
        "reduce",
    }


def refusal(work, trace):
    result = work.ranktap("analyze", trace, status=1)
    (message,) = result.stderr.splitlines()
    assert result.stdout == ""
    assert message.startswith(f"ranktap: {trace}: ")
    return message


@pytest.mark.parametrize("name", ["traces.def", "traces/1.def", "traces/1.evt"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_file_that_is_cut_short_is_named(work, scripted, name, kept):
    trace = scripted(RING)
    os.truncate(trace / name, int(kept * (trace / name).stat().st_size))
    assert refusal(work, trace).endswith(f"the trace is damaged: {trace / name} is cut short")


def test_what_is_missing_is_named(work, scripted):
    trace = scripted(RING)
    assert "No such file" in refusal(work, "absent")
    assert "not a trace" in refusal(work, trace / "traces.def")
    (work / "run.cali").touch()
    assert "a profile, not a trace; use 'ranktap report'" in refusal(work, "run.cali")
    assert (
        "a trace, not a profile" in work.ranktap("report", trace / "traces.otf2", status=1).stderr
    )
    shutil.copy(scripted("ranks 1; MPI_Init 1") / "traces/0.evt", trace / "traces/1.evt")
    assert "rank 1 has 2 of its" in refusal(work, trace)
    (trace / "traces/0.evt").unlink()
    assert "traces/0.evt: No such file" in refusal(work, trace)
    (trace / "traces.otf2").write_text("something else")
    assert "is no OTF2 anchor file" in refusal(work, trace)
    (trace / "traces.otf2").unlink()
    assert "holds no .otf2 file" in refusal(work, trace)
    assert "communicator 5, which it does not define" in refusal(
        work, scripted("ranks 2; MPI_Send 1 send 1 comm=5")
    )
    assert "rank 9, which does not exist" in refusal(work, scripted("ranks 2; comm 2 9"))


def test_a_trace_past_the_limit_is_refused_before_it_is_read(work, scripted):
    assert "over 2,000,000,000 events" in refusal(work, scripted("ranks 2; claim 1000000001"))


def test_a_missing_local_definition_file_is_damage_if_others_have_one(work, scripted, analyze):
    trace = scripted(RING)
    (trace / "traces/0.def").unlink()
    assert "traces/0.def: No such file" in refusal(work, trace)
    (trace / "traces/1.def").unlink()
    assert analyze(trace)["messages"] == 60


@pytest.mark.skipif(bool(SANITIZE), reason="OTF2 itself reads astray")
def test_random_damage_gives_a_result_or_one_message(work, scripted):
    trace, draw = scripted(RING), random.Random(1)
    files = sorted(path for path in trace.rglob("*") if path.is_file())
    statuses = set()
    for round_number in range(int(os.environ.get("DAMAGE_ROUNDS", "120"))):
        path = draw.choice(files)
        whole = path.read_bytes()
        damaged = bytearray(whole)
        for _ in range(draw.choice([1, 3, 20])):
            damaged[draw.randrange(len(whole))] = draw.choice([0, 1, 255, draw.randrange(256)])
        path.write_bytes(damaged)
        to = ("paraver", "perfetto", "ctf", None, None, None)[round_number % 6]
        command = ["export", f"--to={to}", "-o", to] if to else ["analyze"]
        result = work.ranktap(*command, trace, status=None, timeout=60)
        assert result.status in (0, 1), (round_number, path)
        assert len(result.messages) == result.status, (round_number, path, result.stderr)
        statuses.add(result.status)
        path.write_bytes(whole)
    assert statuses == {0, 1}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([], "name one trace"),
        (["a", "b"], "name one trace"),
        (["--format=jsn", "a"], "'json'"),
        (["--al1"], "unknown option"),
    ],
)
def test_wrong_usage(work, arguments, reason):
    assert reason in work.ranktap("analyze", *arguments, status=2).stderr


def test_the_program_is_found_beside_a_moved_command(work):
    command = work / "a tree/bin/ranktap"
    command.parent.mkdir(parents=True)
    shutil.copy(RANKTAP, command)
    assert "'analyze' was not built" in work.run([command, "analyze", "t"], status=1).stderr
    shutil.copytree(RANKTAP.parent.parent / "lib/ranktap", work / "a tree/lib/ranktap")
    (work / "link").symlink_to(command)
    assert "Usage: ranktap export" in work.run([work / "link", "export", "--help"]).stdout
    assert "trace-format" not in work.run(["ldd", command]).stdout


def test_progress_shows_only_on_a_terminal(work, scripted):
    """The export blocks on a full pipe, so it lasts however fast the machine is."""
    trace = scripted("ranks 1; repeat 50000; MPI_Wtime 1; end")
    command = [RANKTAP, "export", "--to=perfetto", trace, "-o", "/dev/stdout"]
    assert work.run(command).stderr == ""
    reader, terminal = pty.openpty()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        process.stdout.read(2 << 20)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(0.2)
        process.stdout.read()
    shown = b""
    with contextlib.suppress(OSError):
        while part := os.read(reader, 4096):
            shown += part
    os.close(reader)
    assert b"\rWriting [#" in shown
    assert shown.endswith(b"\r\x1b[K")
