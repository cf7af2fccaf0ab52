"""What-ifs, mappings, sweeps, the output, and what cannot be replayed."""

import os
import pty
import subprocess

import pytest
from harness import RANKTAP, regions
from replays import (
    FLAT,
    close,
    collective,
    needs_replay,
    ping_pong,
    predict,
    refusal,
    replay,
    shift,
    trace,
    transfer,
)

pytestmark = needs_replay

MB = 1_000_000
STEP = f"enter solve; work 30000; leave; enter halo; work 10000; {shift(8000)}; leave"
SOLVER = f"work 50000; loop steps; repeat 10; iteration; {STEP}; end; leave; work 50000"


def solver_time(solve=30e-6, rest=1, size=8000, steps=10):
    return 100e-6 * rest + steps * (solve + 10e-6 * rest + transfer(size))


def test_measured_against_predicted_by_region(work):
    result = replay(work, trace(work, 4, SOLVER))
    (job,) = result["jobs"]
    assert result["measured"] == job["measured"] == pytest.approx(501e-6)
    assert result["predicted"] == job["predicted"] == close(solver_time())
    assert (job["ranks"], job["messages"], job["not_replayed"]) == (4, 40, [])
    halo = regions(job)["steps", "halo"]
    assert (halo["measured"], halo["predicted"]) == (pytest.approx(101e-6), close(200e-6))
    assert halo["self"]["predicted"] == job["mpi"]["predicted"] == close(100e-6)
    text = work.ranktap("replay", f"--network={FLAT}", "t").stdout
    assert text.startswith("Predicted 600 us, against 501 us measured, on flat(")
    assert ["halo", "101.00", "200.00", "+98.0%"] in [line.split() for line in text.splitlines()]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--speedup=2", solver_time(solve=15e-6, rest=0.5)),
        ("--speedup=solve=3", solver_time(solve=10e-6)),
        ("--speedup=2,SOLVE=3", solver_time(solve=5e-6, rest=0.5)),
        ("--scale-messages=10", solver_time(size=80000)),
        ("--resize=8kB=1kB", solver_time(size=1000)),
        ("--resize=4kB=1kB", solver_time()),
        ("--resize=4kB+=1kB --scale-messages=2", solver_time(size=2000)),
        ("--repeat=steps=7", solver_time(steps=70)),
        ("--repeat=halo=2", solver_time(solve=15e-6, steps=20)),
        ("--window=50us:130.2us", 2 * 50e-6),
        ("--window=:0.00005", 50e-6),
        ("--window=451us:", 50e-6),
    ],
)
def test_what_ifs(work, options, expected):
    assert predict(work, trace(work, 4, SOLVER), *options.split()) == close(expected)


def test_collectives_are_resized_too(work):
    name = trace(work, 4, collective("allreduce", 4, 8))
    assert predict(work, name, "--resize=8=1000") == close(2 * transfer(1000))


def test_a_message_that_leaves_the_loop_is_not_repeated(work):
    send, receive = "MPI_Send 9 send 1 bytes=%d", "MPI_Recv 9 recv 0 bytes=%d"
    body = f"on 0; loop l; work 100000; {send % 8}; {send % 9000}; leave;"
    body += f"on 1; loop l; MPI_Recv @100009 recv 0 bytes=8; leave; work 5; {receive % 9000}"
    result = replay(work, trace(work, 2, body), "--repeat=l=3")
    assert result["predicted"] == close(300e-6 + transfer(9008))
    assert result["notes"] == [
        "1 transfer lay partly outside the repeated loop, and ran only once."
    ]


def test_a_repeated_loop_that_ends_with_a_message_from_outside(work):
    body = "on 0; MPI_Send 9 send 1 bytes=8; loop l; MPI_Send 9 send 1;"
    body += "MPI_Recv @100019 recv 1; leave; work 1; MPI_Send 9 send 1 bytes=16;"
    body += "on 1; loop l; MPI_Recv 9 recv 0 bytes=8; MPI_Recv 9 recv 0; work 100000;"
    body += "MPI_Send 9 send 0; MPI_Recv 9 recv 0 bytes=16; leave"
    result = replay(work, trace(work, 2, body), "--repeat=l=3")
    assert result["predicted"] == close(300e-6 + 7 * transfer(0))
    assert result["notes"][0].startswith("2 transfers lay partly outside")


@pytest.mark.parametrize("name", ["Solver::step(int,double)", "a=b", "x,y", 'say"so'])
def test_a_region_is_named_as_the_output_shows_it(work, name):
    trace(work, 1, f"enter {name}; work 1000; leave")
    assert predict(work, "t", f"--speedup={name}=4", f"--repeat={name}=2") == close(500e-9)


def test_a_what_if_that_could_change_nothing_is_refused(work):
    trace(work, 2, "work 900; on 1 1; enter worker; work 500; leave", definitions="threads 2")
    for option in ("--speedup=worker=2", "--repeat=worker=2"):
        assert "'worker' runs only on other threads" in refusal(work, "t", option, status=2)
    (work / "map").write_text("0\n1\n")
    for option in ("--ranks-per-node=2", "--sweep=ranks_per_node=1,2"):
        assert "a mapping file already" in refusal(work, "t", "--mapping=map", option, status=2)


@pytest.mark.parametrize("kind", ["fattree", "dragonfly", "torus"])
@pytest.mark.parametrize("ranks", [2, 64])
def test_a_duplex_limit_never_falls_on_switches(work, kind, ranks):
    trace(work, ranks, shift(MB))
    result = replay(work, "t", network=f"{kind}(latency=0,bandwidth=1GB/s,duplex=2GB/s)")
    assert result["predicted"] == close(1e-3)
    assert "Only a flat network" in result["notes"][0]


def test_a_pause_in_recording_is_told(work):
    trace(work, 2, "work 1000; off; work 5000; resume; work 1000")
    assert "Recording was paused" in replay(work, "t")["notes"][0]
    assert replay(work, "t", "--window=6us:")["notes"] == []


def test_work_between_polls_is_not_time_in_mpi(work):
    trace(work, 1, "enter solve; MPI_Iprobe 10000 polls 1000; leave")
    (job,) = replay(work, "t", "--speedup=solve=2")["jobs"]
    assert job["mpi"] == {"measured": close(1e-6), "predicted": 0}
    assert regions(job)["solve",]["self"] == {"measured": close(9e-6), "predicted": close(4.5e-6)}


def omitted(result):
    return {each["function"]: each["count"] for each in result["jobs"][0]["not_replayed"]}


def test_a_window_counts_what_its_edge_cuts(work):
    result = replay(work, trace(work, 4, SOLVER), "--window=90.05us:130.2us")
    assert result["measured"] == pytest.approx(40.15e-6)
    assert result["predicted"] == close(50.05e-6)
    assert omitted(result) == {"MPI_Sendrecv": 8}


def test_what_cannot_be_replayed_is_named_and_keeps_its_time(work):
    body = (
        "MPI_Put 1000; MPI_Win_fence 1000; MPI_File_write 1000; MPI_Barrier 1000;"
        "MPI_Neighbor_alltoall 1000 collective alltoall bytes=8 in=8 neighbors=1;"
        "MPI_Irecv 0 irecv req=1; MPI_Wait 0 cancelled req=1; MPI_Type_commit 1000;"
        "on 0; MPI_Send 1000 send 1 bytes=8"
    )
    result = replay(work, trace(work, 2, body))
    names = ["Put", "Win_fence", "File_write", "Barrier", "Neighbor_alltoall", "Irecv"]
    assert omitted(result) == {"MPI_Send": 1, **{f"MPI_{name}": 2 for name in names}}
    assert result["predicted"] == close(7e-6)
    assert predict(work, "t", network="ideal") == close(1e-6)
    assert (
        "MPI_Win_fence"
        in work.ranktap("replay", "--format=text", "t").stdout.split("Not replayed")[1]
    )


def test_other_threads_are_woven_in(work):
    body = "on 0; MPI_Recv @5000 recv 1 bytes=1000; on 0 1; at 1000; MPI_Send 9 send 1 bytes=1000;"
    body += "on 1 0; MPI_Recv @2000 recv 0 bytes=1000; MPI_Send 9 send 0 bytes=1000"
    result = replay(work, trace(work, 2, body, definitions="threads 2"))
    assert result["predicted"] == close(2 * transfer(1000))
    assert "Several threads" in result["notes"][0]


def test_a_deadlock_names_who_waits_for_whom(work):
    body = "MPI_Send 9 send +1 bytes=9000; MPI_Recv 9 recv -1 bytes=9000"
    name = trace(work, 2, body)
    assert predict(work, name) == close(transfer(9000))
    message = refusal(work, name, "--network=flat(eager_limit=8KiB)", status=1)
    assert "deadlock: 2 of 2 ranks never finish; rank 0 waits in MPI_Send for rank 1" in message
    assert "try a higher eager_limit" in message
    assert "at eager_limit=1KiB: deadlock" in refusal(
        work, name, "--sweep=eager_limit=1KiB", status=1
    )


def test_a_deadlock_in_a_collective(work):
    barrier = "MPI_Ibarrier 9 icollective req=1; MPI_Wait 9 collected barrier req=1"
    body = f"on 0; {barrier}; MPI_Send 9 send 1; on 1; MPI_Recv 9 recv 0; {barrier}"
    message = refusal(work, trace(work, 2, body), status=1)
    assert "rank 0 waits in MPI_Wait; rank 1 waits in MPI_Recv for a message from rank 0" in message


@pytest.mark.parametrize("call", ["MPI_Recv 500 recv 0", "MPI_Barrier 500 collective barrier"])
def test_a_trace_with_a_part_missing(work, call):
    name = trace(work, 2, f"on 1; {call}")
    assert f"a replay would deadlock: {call.split()[0]} of rank 1" in refusal(work, name, status=1)
    assert omitted(replay(work, name, "--partial")) == {call.split()[0]: 1}


def test_a_damaged_or_absent_trace(work):
    events = work / trace(work, 2, ping_pong(8)) / "traces" / "1.evt"
    events.write_bytes(events.read_bytes()[:100])
    assert "cut short" in refusal(work, "t", status=1)
    assert "nowhere" in refusal(work, "nowhere", status=1)


def test_jobs_share_the_network(work):
    one, two = (trace(work, 2, shift(size * MB), f"t{size}") for size in (10, 20))
    network = "fattree(latency=0,bandwidth=1GB/s,switch_nodes=2,taper=2)"

    def times(*options):
        return [
            job["predicted"] for job in replay(work, one, two, *options, network=network)["jobs"]
        ]

    assert times() == [close(0.01), close(0.02)]
    assert times("--mapping=round-robin") == [close(0.02), close(0.03)]
    assert times("--job=2", "--scale-messages=2") == [close(0.01), close(0.04)]
    (work / "map").write_text("2 1 3\n1 0 0\n2 0 1\n1 1 2\n")
    assert times("--mapping=map") == [close(0.02), close(0.03)]


def test_random_mappings_follow_their_seed(work):
    name = trace(work, 32, shift(MB))
    arguments = ["replay", name, "--network=torus", "--mapping=random", "--format=json"]
    assert work.ranktap(*arguments).stdout == work.ranktap(*arguments).stdout
    ring = "torus(dimensions=1)"
    times = {predict(work, name, "--mapping=random", f"--seed={n}", network=ring) for n in range(4)}
    assert len(times) > 1
    assert min(times) > 2 * predict(work, name, network=ring)


@pytest.mark.parametrize(
    "content", ["0\n5\n", "\ufeff# rank node\r\n\r\n 1\t5 \r\n0 0", "0,0\n1, 5\n", "0\r5\r"]
)
def test_a_mapping_file(work, content):
    (work / "map").write_bytes(content.encode())
    name = trace(work, 2, ping_pong(0))
    network = "torus(dimensions=1,nodes=20,latency=1us)"
    assert predict(work, name, "--mapping=map", network=network) == close(100e-6)


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        ("0\n", 2, "places 1 of the 2 ranks"),
        ("0\n1\n2\n", 2, "line 3: all 2 ranks are placed already"),
        ("0 1\n0 2\n", 2, "line 2: this rank is placed twice"),
        ("7 1\n", 2, "line 1: there is no rank '7'"),
        ("0\n-1\n", 1, "names the node '-1'"),
        ("0\n999999999\n", 1, "the limit is 131072"),
        ("0\0\0\0", 2, "is not UTF-8 text"),
    ],
)
def test_a_wrong_mapping_file(work, content, status, words):
    (work / "map").write_text(content)
    assert words in refusal(work, trace(work, 2, shift(8)), "--mapping=map", status=status)


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--speedup=slove=2", "no region 'slove'; the nearest is 'solve'"),
        ("--speedup=0", "must be at least"),
        ("--repeat=steps", "N in LOOP=N needs a whole number"),
        ("--resize=8", "NEW in OLD=NEW needs a size"),
        ("--window=2s:3s", "holds nothing of the run"),
        ("--job=2", "no trace for --job=2"),
        ("--job=1", "no what-if follows --job=1"),
        ("--speedup=", "--speedup needs a value"),
        ("--sweep=latency", "expected a name and values"),
        ("--sweep=taper=1,2", "'taper' is not a setting of this network"),
        ("--collectives=alltoall(bruck=512)", "end with an algorithm without a size"),
        ("--mapping=blocks", "'blocks' is not a file or a mapping"),
        ("--ranks-per-node=0", "whole number from 1"),
    ],
)
def test_wrong_usage(work, option, words):
    assert words in refusal(work, trace(work, 2, SOLVER), option, status=2)


@pytest.mark.parametrize(
    ("compute", "size", "bound"), [(0, 8, "latency"), (0, MB, "bandwidth"), (10**6, 8, "neither")]
)
def test_a_sweep_says_what_binds_the_code(work, compute, size, bound):
    name = trace(work, 2, f"work {compute}; {ping_pong(size)}")
    sweep = replay(work, name, "--sweep=latency=1us..64us")["sweep"]
    assert sweep["bound"] == bound
    assert [point["label"] for point in sweep["points"]] == [f"{2**n}us" for n in range(7)]
    for point in sweep["points"]:
        assert point["predicted"] == close(compute / 1e9 + 20 * (point["value"] + size / 1e9))
    text = work.ranktap("replay", name, f"--network={FLAT}", "--sweep=speedup=2,1").stdout
    assert f"bound by {bound}" in text


def test_the_page_draws_the_curve(work, browse):
    name = trace(work, 2, f"enter <img/src=x>; work 9; {ping_pong(8)}; on all; leave")
    script = "return [all('#curve circle').length, all('main img').length, texts('td, .tile b')]"
    points, images, words = browse(["replay", name, "--sweep=latency=0,1us,5us"], script)
    assert (points, images) == (3, 0)
    assert {"<img/src=x>", "latency", "5us"} <= set(words)


def test_a_long_replay_shows_progress_on_a_terminal(work):
    name = trace(work, 2, f"loop l; repeat 1000; {shift(8)}; end; leave")
    terminal, device = pty.openpty()
    command = [RANKTAP, "replay", "--repeat=l=1000000", name]
    with subprocess.Popen(command, cwd=work.folder, stderr=device) as process:
        os.close(device)
        try:
            shown = b""
            while b"%" not in shown:
                shown += os.read(terminal, 200)
        finally:
            process.kill()
            os.close(terminal)
    assert b"Replaying" in shown
