"""Waits, their causes, the critical path and the ideal time, against figures worked out by hand."""

import random

import pytest
from harness import SANITIZE


def ns(seconds):
    return round(seconds * 1e9)


def waits(analysis):
    return [
        (wait["kind"], wait["path"][-1], ns(wait["seconds"]), wait["ranks"], wait["caused_by"])
        for wait in analysis["waits"]
    ]


def place(culprit):
    return culprit["rank"], culprit["path"]


@pytest.mark.alone
def test_planted_waits_in_a_real_job(work, build, analyze):
    job = work.mpirun(2, build("test/analysis/planted.c"), config="trace(output=t)")
    planted = dict(line.split() for line in job.stdout.splitlines())
    analysis = analyze(work / "t")
    assert (analysis["unmatched"], analysis["clock"]["violations"], analysis["warnings"]) == (
        0,
        0,
        [],
    )
    assert analysis["messages"] == 5
    expected = {
        "receive": ("late_sender", "MPI_Recv", 0),
        "exchange": ("late_sender", "MPI_Waitall", 1),
        "probe": ("late_sender", "MPI_Probe", 0),
        "send": ("late_receiver", "MPI_Send", 1),
        "barrier": ("barrier", "MPI_Barrier", 1),
        "allreduce": ("all_to_all", "MPI_Wait", 0),
        "broadcast": ("late_broadcast", "MPI_Bcast", 1),
        "reduce": ("early_reduce", "MPI_Reduce", 0),
    }
    for region, (kind, call, rank) in expected.items():
        wait = next(wait for wait in analysis["waits"] if wait["path"][0] == region)
        assert (wait["kind"], wait["path"], wait["caused_by"]) == (kind, [region, call], rank)
        assert wait["seconds"] == pytest.approx(float(planted[region]), rel=0.05)
        assert place(wait["origin"]) == (rank, [region, "delay"])


CASES = {
    "late sender": (
        "on 0; work 700; MPI_Send 10 send 1; on 1; work 200; MPI_Recv @720 recv 0",
        [("late_sender", "MPI_Recv", 500, [1], 0)],
        700,
    ),
    "early sender": ("on 0; MPI_Send 10 send 1; on 1; work 200; MPI_Recv 20 recv 0", [], 200),
    "late receiver": (
        "on 0; MPI_Send @950 send 1 bytes=65537; work 100; on 1; work 900; MPI_Recv 50 recv 0",
        [("late_receiver", "MPI_Send", 900, [0], 1)],
        1000,
    ),
    "a send at the eager limit would not wait": (
        "on 0; MPI_Send @950 send 1 bytes=65536; work 100; on 1; work 900; MPI_Recv 50 recv 0",
        [("late_receiver", "MPI_Send", 900, [0], 1)],
        900,
    ),
    "a synchronous one would": (
        "on 0; MPI_Issend 0 isend 1; MPI_Wait @950 sent; work 100;"
        "on 1; work 900; MPI_Recv 50 recv 0",
        [("late_receiver", "MPI_Wait", 900, [0], 1)],
        1000,
    ),
    "only the longest in a call": (
        "on 0; MPI_Irecv 0 irecv req=1; MPI_Irecv 0 irecv req=2;"
        "MPI_Waitall @900 received 1 req=1 received 2 req=2;"
        "on 1; work 800; MPI_Send 1 send 0; on 2; work 300; MPI_Send 1 send 0",
        [("late_sender", "MPI_Waitall", 800, [0], 1)],
        800,
    ),
    "a small send is not what an exchange waits for": (
        "on 0; MPI_Sendrecv @900 send 1 recv 1;"
        "on 1; work 800; MPI_Send 10 send 0; MPI_Recv 10 recv 0",
        [("late_sender", "MPI_Sendrecv", 800, [0], 1)],
        800,
    ),
    "receives match in the order of posting": (
        "on 0; work 100; MPI_Send 0 send 1; work 400; MPI_Send 0 send 1;"
        "on 1; MPI_Irecv 0 irecv req=1; MPI_Irecv 0 irecv req=2;"
        "MPI_Wait @510 received 0 req=2; MPI_Waitany 0 received 0 req=1",
        [("late_sender", "MPI_Wait", 500, [1], 0)],
        500,
    ),
    "tags and communicators keep messages apart": (
        "comm 2 1 0; on 0; MPI_Send 0 send 1 tag=1; MPI_Send 0 send 0 comm=2; work 400;"
        "MPI_Send 0 send 1; on 1; MPI_Recv @410 recv 0; MPI_Recv 0 recv 1 comm=2;"
        "MPI_Recv 0 recv 0 tag=1",
        [("late_sender", "MPI_Recv", 400, [1], 0)],
        400,
    ),
    "an intercommunicator's peers are in the other group": (
        "comm 2 0 / 2 1; on 0; MPI_Recv @310 recv 1 comm=2;"
        "on 1; work 300; MPI_Send 0 send 0 comm=2",
        [("late_sender", "MPI_Recv", 300, [0], 1)],
        300,
    ),
    "another thread completes the request": (
        "threads 2; on 0; work 600; MPI_Send 0 send 1;"
        "on 1 1; MPI_Irecv 10 irecv; on 1; work 100; MPI_Wait @700 received 0",
        [("late_sender", "MPI_Wait", 500, [1], 0)],
        600,
    ),
    "a cancelled receive takes no message": (
        "on 0; work 90; MPI_Send 0 send 1;"
        "on 1; MPI_Irecv 0 irecv; MPI_Wait 0 cancelled; MPI_Recv @100 recv 0",
        [("late_sender", "MPI_Recv", 90, [1], 0)],
        90,
    ),
    "polls do not wait, and the work between them stays": (
        "on 0; work 100; MPI_Send 0 send 1;"
        "on 1; MPI_Irecv 0 irecv; MPI_Test 90 polls 20; MPI_Test 20 received 0; work 50;"
        "MPI_Test 100 polls 30",
        [],
        220,
    ),
    "a probe waits for the next receive's message": (
        "on 0; work 300; MPI_Send 0 send 1;"
        "on 1; MPI_Probe @305; MPI_Get_count 1; MPI_Recv 5 recv 0",
        [("late_sender", "MPI_Probe", 300, [1], 0)],
        300,
    ),
    "barrier": (
        "on 1; work 100; on 2; work 400; on all; MPI_Barrier @450 collective barrier",
        [("barrier", "MPI_Barrier", 700, [0, 1], 2)],
        400,
    ),
    "part of the ranks, nonblocking": (
        "comm 2 2 0; on 0; MPI_Iallreduce 0 icollective; work 100;"
        "MPI_Wait @500 collected allreduce comm=2;"
        "on 2; work 400; MPI_Iallreduce 0 icollective; MPI_Wait @500 collected allreduce comm=2",
        [("all_to_all", "MPI_Wait", 300, [0], 2)],
        400,
    ),
    "broadcast": (
        "on 1; work 200; on 2; work 400; on all; MPI_Bcast @410 collective bcast root=1;"
        "on 0; work 500",
        [("late_broadcast", "MPI_Bcast", 200, [0], 1)],
        700,
    ),
    "reduce": (
        "on 1; work 200; on 2; work 400; on all; MPI_Reduce @410 collective reduce root=1;"
        "on 0; work 500",
        [("early_reduce", "MPI_Reduce", 200, [1], 2)],
        500,
    ),
    "scan": (
        "on 1; work 200; on 2; work 50; on all; MPI_Scan @210 collective scan; on 2; work 30",
        [("early_scan", "MPI_Scan", 150, [2], 1)],
        230,
    ),
    "neighbours are unknown": (
        "on 2; work 400; on all; MPI_Neighbor_alltoall @410 collective alltoall neighbors=1",
        [],
        400,
    ),
    "a rank that left a collective early holds up nobody": (
        "on 0; MPI_Alltoallv 10 collective alltoallv; work 100; MPI_Send 0 send 1;"
        "on 1; MPI_Recv @120 recv 0; on 1-2; at 120; MPI_Alltoallv 10 collective alltoallv",
        [("late_sender", "MPI_Recv", 110, [1], 0), ("all_to_all", "MPI_Alltoallv", 10, [0], 1)],
        120,
    ),
    "file calls keep their time": ("MPI_File_write 300; MPI_Comm_rank 50", [], 300),
}


@pytest.mark.parametrize("case", CASES)
def test_definitions(analyze, case):
    script, expected, ideal_ns = CASES[case]
    analysis = analyze(f"ranks 3; MPI_Init 0; {script}; on all; MPI_Finalize 0")
    assert waits(analysis) == expected
    assert ns(analysis["ideal"]) == ideal_ns
    assert not any(analysis["checks"].values())


MS = 1_000_000
# Rank 2 is slow in `compute`, but all are in `pack` when the waiting starts. Rank 3 passes the
# delay on.
CHAIN = f"""ranks 4; MPI_Init 100; enter main; repeat 20
enter compute; work {MS}; on 2; work {3 * MS}; on all; leave; enter pack; work {5 * MS}; leave
on 2; MPI_Send 0 send 3; on 3; MPI_Recv {3 * MS} recv 2; work 1000
on 0-1; MPI_Allreduce {4 * MS} collective allreduce
on 2; MPI_Allreduce {MS} collective allreduce; on 3; MPI_Allreduce {MS - 1000} collective allreduce
on all; end; leave; MPI_Finalize 10"""


def test_blame_goes_back_to_where_the_delay_began(analyze):
    analysis = analyze(CHAIN)
    collective, receive = analysis["waits"]
    assert (collective["caused_by"], collective["count"]) == (3, 60)
    assert place(collective["cause"]) == (3, ["main", "MPI_Recv"])
    assert place(collective["origin"]) == place(receive["cause"]) == (2, ["main", "compute"])
    assert [(*place(origin), ns(origin["seconds"])) for origin in analysis["origins"]] == [
        (2, ["main", "compute"], 20 * (9 * MS + 2000)),
        (3, ["main"], 20 * 1000),
    ]


def test_a_rank_is_not_blamed_for_having_waited_for_the_one_that_now_waits(analyze):
    analysis = analyze(
        "ranks 2; MPI_Init 0; on 0; enter a; work 5000; leave; MPI_Send 0 send 1;"
        "MPI_Recv @7000 recv 1; on 1; MPI_Recv @5000 recv 0; enter b; work 2000; leave;"
        "MPI_Send 0 send 0"
    )
    assert [place(wait["origin"]) for wait in analysis["waits"]] == [(0, ["a"]), (1, ["b"])]


def test_a_call_that_is_slow_after_its_wait_is_an_origin(analyze):
    analysis = analyze(
        "ranks 2; MPI_Init 0; on 0; work 5000; MPI_Send 0 send 1; MPI_Recv @6000 recv 1;"
        "on 1; MPI_Recv @6000 recv 0; MPI_Send 0 send 0"
    )
    assert [place(wait["origin"]) for wait in analysis["waits"]] == [(0, []), (1, ["MPI_Recv"])]


def test_a_delay_made_of_many_small_steps_is_found(analyze):
    analysis = analyze(
        "ranks 2; MPI_Init 0; repeat 1000; enter a; work 700; leave; on 1; enter b; work 300;"
        "leave; on all; end; MPI_Barrier @1000000 collective barrier"
    )
    assert place(analysis["waits"][0]["origin"]) == (1, ["b"])


def test_work_between_polls_belongs_to_the_region_around_them(analyze):
    analysis = analyze(
        "ranks 2; MPI_Init 0; on 1; enter solve; MPI_Iprobe 1000000 polls 100000; leave; on all;"
        "MPI_Barrier @1000000 collective barrier"
    )
    assert place(analysis["waits"][0]["origin"]) == (1, ["solve"])
    solve, polls = analysis["critical_path"]["regions"]
    assert (solve["path"], polls["path"]) == (["solve"], ["solve", "MPI_Iprobe"])
    assert [solve["seconds"], solve["average"], polls["seconds"]] == pytest.approx(
        [900e-6, 450e-6, 100e-6], rel=1e-3
    )


@pytest.mark.parametrize(
    "call",
    [
        "MPI_Win_fence @1000",
        "MPI_Test @1000",
        "MPI_Neighbor_alltoall @1000 collective alltoall neighbors=1",
    ],
)
def test_waiting_that_cannot_be_seen_is_told(analyze, call):
    script = "ranks 2; MPI_Init 0; on 1; work 1000; on all; %s; work %d; MPI_Finalize 0"
    (warning,) = analyze(script % (call, 0))["warnings"]
    assert warning.startswith(f"A rank spent 500 ns in calls such as {call.split()[0]},")
    assert analyze(script % (call, 10000))["warnings"] == []


def test_critical_path_and_efficiencies(analyze):
    analysis = analyze(CHAIN)
    critical = analysis["critical_path"]
    assert ns(critical["seconds"]) == ns(analysis["measured"]) == 200 * MS
    assert ns(analysis["ideal"]) == 20 * (9 * MS + 1000)
    regions = {region["path"][-1]: region for region in critical["regions"]}
    assert (ns(regions["compute"]["seconds"]), regions["compute"]["rank"]) == (80 * MS, 2)
    assert ns(regions["compute"]["imbalance"]) == 45 * MS
    assert (ns(regions["pack"]["seconds"]), regions["pack"]["imbalance"]) == (100 * MS, 0)
    assert [row["rank"] for row in critical["ranks"]] == [2, 0, 3]
    assert analysis["efficiency"] == pytest.approx(
        {
            "parallel": 0.675,
            "load_balance": 0.75,
            "communication": 0.9,
            "serialisation": 1,
            "transfer": 0.9,
        },
        rel=1e-3,
    )


def test_the_text_opens_with_findings(work, scripted):
    text = work.ranktap("analyze", scripted(CHAIN)).stdout
    after_heading = text.split("\n\n")[1].splitlines()[0]
    assert after_heading == "1. Late arrivals at main > MPI_Allreduce: could save 30.0 ms (15%)"
    words = " ".join(text.split())
    assert "100% of that goes back to rank 2, which fell behind in main > compute." in words
    assert "2. Time spent moving data: could save 20.0 ms (10%)" in words
    assert "main > MPI_Recv Late sender 60.0 ms 20 3 rank 2" in words
    assert "load balance 75.0% x serialisation 100.0% x transfer 90.0%" in words
    assert max(map(len, text.splitlines())) <= 100


def test_imbalance_that_nobody_waits_for_is_a_finding_too(analyze):
    script = f"ranks 2; MPI_Init 0; enter a; work {50 * MS}; on 1; work {50 * MS}; on all; leave"
    (finding,) = analyze(script)["findings"]
    assert (finding["kind"], finding["path"], finding["ranks"]) == ("load_imbalance", ["a"], [1])
    assert ns(finding["seconds"]) == 25 * MS


def test_a_rank_that_polls_for_a_late_one_is_not_called_overloaded(analyze):
    script = (
        f"ranks 2; MPI_Init 0; on 1; enter task; work {100 * MS}; leave; MPI_Send 0 send 0;"
        f"on 0; enter poll; MPI_Irecv 0 irecv; MPI_Test {100 * MS} polls {MS};"
        "MPI_Test 1000 received 1; leave"
    )
    analysis = analyze(script)
    assert analysis["critical_path"]["regions"][0]["path"] == ["poll"]
    assert analysis["findings"] == []


def test_threads_that_wait_at_once_hold_their_rank_up_once(work, scripted, analyze):
    script = (
        f"ranks 2; threads 3; MPI_Init 0; on 0; enter slow; work {80 * MS}; leave;"
        "MPI_Send 0 send 1 tag=1; MPI_Send 0 send 1 tag=2;"
        f"on 1 1; MPI_Recv @{80 * MS} recv 0 tag=1;"
        f"on 1 2; work {20 * MS}; MPI_Recv @{80 * MS} recv 0 tag=2;"
        f"on all; at {100 * MS}; MPI_Finalize 0"
    )
    analysis = analyze(script)
    finding = analysis["findings"][0]
    assert (finding["kind"], ns(finding["seconds"])) == ("late_sender", 40 * MS)
    assert ns(analysis["waiting"]) == 140 * MS
    assert analysis["efficiency"]["parallel"] == pytest.approx(0.6)
    (warning,) = analysis["warnings"]
    assert warning.startswith("Worker threads call MPI")
    assert "40.0 ms a rank" in work.ranktap("analyze", scripted(script)).stdout


def random_run(seed):
    """A script on a network that costs time, with its total waiting and its ideal time."""
    draw = random.Random(seed)
    size = draw.randint(2, 6)
    real, ideal, waiting = [0] * size, [0] * size, 0
    lines = [f"ranks {size}", "MPI_Init 0"]
    for _ in range(150):
        one, other = draw.sample(range(size), 2)
        cost, choice = draw.randint(1, 50), draw.random()
        if choice < 0.5:
            lines += [f"on {one}", f"enter r{cost % 3}", f"work {20 * cost}", "leave"]
            real[one] += 20 * cost
            ideal[one] += 20 * cost
        elif choice < 0.9:
            tag = f"tag={cost % 2}"
            waiting += max(0, real[one] - real[other])
            real[other] = max(real[one], real[other]) + cost
            ideal[other] = max(ideal[one], ideal[other])
            lines += [f"on {one}", f"MPI_Send 0 send {other} {tag}"]
            lines += [f"on {other}", f"MPI_Recv @{real[other]} recv {one} {tag}"]
        else:
            waiting += size * max(real) - sum(real)
            real, ideal = [max(real) + cost] * size, [max(ideal)] * size
            lines += ["on all", f"MPI_Allreduce @{real[0]} collective allreduce"]
    return ";".join([*lines, "on all", "MPI_Finalize 0"]), waiting, max(real), max(ideal)


@pytest.mark.parametrize("seed", range(5 if SANITIZE else 25))
def test_random_runs_add_up(analyze, seed):
    script, waiting_ns, real_ns, ideal_ns = random_run(seed)
    analysis = analyze(script)
    assert (ns(analysis["measured"]), ns(analysis["ideal"])) == (real_ns, ideal_ns)
    assert ns(analysis["critical_path"]["seconds"]) == real_ns
    for rows in ("waits", "origins"):
        lengths = [ns(row["seconds"]) for row in analysis[rows]]
        assert sum(lengths) == waiting_ns
        assert lengths == sorted(lengths, reverse=True)
