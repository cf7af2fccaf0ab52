"""The three exports: whole, and cut to a window and to some ranks."""

import collections
import json
import re
import shutil

import pytest

NAME = 'a "b\\ é'
# Each of the three iterations takes 1,200 ns, and the run begins at 100.
SCRIPT = f"""ranks 4; nodes 2; threads 2; comm 2 3 1; on 2-3; clock -900000000 0; on all
MPI_Init 100; loop steps; repeat 3; iteration; counter 5
enter {NAME.replace(" ", "~")}; work 500; sample; work 500; counter 9; leave
MPI_Irecv 10 irecv req=1; MPI_Isend 10 isend +1 req=2 tag=3 bytes=64
MPI_Waitall 100 sent req=2 received -1 req=1 tag=3 bytes=64; flush 30
MPI_Bcast_c 50 collective bcast root=1 bytes=16 in=4; end; leave
off; work 500; resume; MPI_Finalize 10; on 3 1; at 300; enter side; work 100; leave"""
PART = ["--window=600ns:2.21us", "--ranks=1-2"]


@pytest.fixture
def export(work, scripted):
    trace = scripted(SCRIPT)

    def run(to, *options, status=0):
        return work.ranktap("export", f"--to={to}", trace, "-o", "out", *options, status=status)

    return run


def perfetto_events(work):
    by_phase = collections.defaultdict(list)
    for event in json.loads((work / "out").read_text())["traceEvents"]:
        event["ns"] = round(1000 * event["ts"])
        event["end"] = event["ns"] + round(1000 * event.get("dur", 0))
        by_phase[event["ph"]].append(event)
    return by_phase


def arrows(events):
    """Each as (rank, innermost slice, time) at its two ends."""

    def bind(end):
        around = [
            s for s in events["X"] if s["tid"] == end["tid"] and s["ns"] <= end["ns"] < s["end"]
        ]
        return end["pid"], around[-1]["name"], end["ns"]

    ends = {event["id"]: event for event in events["f"]}
    assert sorted(ends) == sorted(event["id"] for event in events["s"])
    return [(bind(start), bind(ends[start["id"]])) for start in events["s"]]


def test_perfetto(work, export):
    export("perfetto")
    events = perfetto_events(work)
    slices = collections.Counter(event["name"] for event in events["X"])
    assert (slices[NAME], slices["MPI_Waitall"], slices["side"]) == (12, 12, 1)
    assert len(arrows(events)) == 12
    assert ((3, "MPI_Isend", 1110), (0, "received", 1219)) in arrows(events)
    send = next(event for event in events["X"] if event["name"] == "MPI_Isend")
    assert send["args"] == {"sent": 64, "received": 0, "peer": 1, "tag": 3}
    assert "Rank 2 on node1" in [event["args"].get("name") for event in events["M"]]
    assert collections.Counter(event["name"] for event in events["b"]) == {
        "steps": 12,
        "Trace flush": 12,
        "Not recording": 4,
    }
    assert events["i"][0]["args"] == {"stack": "main > kernel"}
    assert [event["args"] for event in events["C"] if event["pid"] == 0][:2] == [
        {"thread 0": 5},
        {"thread 0": 9},
    ]


def test_perfetto_part(work, export):
    export("perfetto", *PART)
    events = perfetto_events(work)
    assert {event["pid"] for phase in events.values() for event in phase} == {1, 2}
    own = [(s["name"], s["ns"], s["end"]) for s in events["X"] if s["pid"] == 1]
    assert own[:2] == [("steps", 700, 2310), (NAME, 700, 1100)]
    assert own[-1] == ("MPI_Isend", 2310, 2310)
    assert arrows(events) == [((1, "MPI_Isend", 1110), (2, "received", 1219))]


def paraver_records(work):
    header, *lines = (work / "out.prv").read_text().splitlines()
    records = [list(map(int, line.split(":"))) for line in lines if line[0] != "c"]
    assert [record[5] for record in records] == sorted(record[5] for record in records)
    return header.split("):", 1)[1], [line for line in lines if line[0] == "c"], records


def states(records, task):
    return [tuple(record[5:]) for record in records if record[0] == 1 and record[3:5] == [task, 1]]


def test_paraver(work, export):
    export("paraver")
    header, communicators, records = paraver_records(work)
    assert header == "4210_ns:2(4,4):1:4(2:1,2:1,2:2,2:2),2"
    assert communicators == ["c:1:1:4:1:2:3:4", "c:1:3:2:4:2"]
    own = states(records, 3)
    assert own[:7] == [
        (0, 100, 15),
        (100, 1100, 1),
        (1100, 1110, 11),
        (1110, 1120, 10),
        (1120, 1220, 8),
        (1220, 1250, 1),
        (1250, 1300, 13),
    ]
    assert own[-2:] == [(3700, 4200, 14), (4200, 4210, 15)]
    assert [state[0] for state in own[1:]] == [state[1] for state in own[:-1]]
    messages = [record for record in records if record[0] == 3]
    assert len(messages) == 12
    assert [3, 7, 1, 4, 1, 1110, 1120, 1, 1, 1, 1, 1100, 1220, 64, 3] in messages
    events = [record[5:] for record in records if record[0] == 2 and record[3] == 2]
    for event in (
        [1250, 50000002, 7],
        [1300, 50000002, 0],
        [1100, 42900000, 4],
        [1250, 50100001, 16, 50100002, 4, 50100003, 1, 50100004, 1],
    ):
        assert event in events
    labels = (work / "out.pcf").read_text()
    assert all(f"\n9 {kind} " in labels for event in events for kind in event[1::2])
    assert f"VALUES\n0 End\n1 steps\n2 {NAME}\n" in labels
    assert "LEVEL NODE SIZE 2\nnode0\nnode1\n\n" in (work / "out.row").read_text()


def test_paraver_part(work, export):
    export("Paraver", *PART, "-o", "out.prv")
    header, communicators, records = paraver_records(work)
    assert header == "1610_ns:2(2,2):1:2(2:1,2:2),2"
    assert communicators == ["c:1:1:2:1:2", "c:1:3:1:1"]
    assert (states(records, 1)[0], states(records, 1)[-1]) == ((0, 400, 1), (1600, 1610, 11))
    assert [record[3::6][:2] for record in records if record[0] == 3] == [[1, 2]]
    assert "LEVEL TASK SIZE 2\nRank 1\nRank 2\n" in (work / "out.row").read_text()


def babeltrace(work):
    if not shutil.which("babeltrace2"):
        pytest.skip("needs babeltrace2")
    result = work.run(["babeltrace2", "--clock-cycles", "--no-delta", "out"])
    assert result.stderr == ""
    line = re.compile(r"\[(\d+)\] (\w+): \{ rank = (\d+), thread = \d+ \}, \{ (.*) \}")
    found = [line.fullmatch(text).groups() for text in result.stdout.splitlines()]
    return [(int(ns), event, int(rank), fields) for ns, event, rank, fields in found]


def test_ctf(work, export):
    export("ctf")
    events = babeltrace(work)
    assert collections.Counter(event[1] for event in events) == {
        "enter": 73,
        "leave": 73,
        "send": 12,
        "receive": 12,
        "collective": 12,
        "iteration": 12,
        "flush": 12,
        "pause": 4,
        "counter": 24,
        "sample": 12,
    }
    send = next(event for event in events if event[1:3] == ("send", 3))
    assert send[0] == 1110
    assert send[3].startswith("peer = 0, communicator = 0, tag = 3, bytes = 64, message = ")
    assert (1220, "receive", 0, send[3].replace("peer = 0", "peer = 3")) in events
    assert (100, "enter", 2, 'name = "a \\"b\\\\ é"') in events
    assert (1100, "counter", 1, 'name = "cycles", value = 9') in events


def test_ctf_part_replaces_an_earlier_export_but_nothing_else(work, export):
    export("ctf")
    export("ctf", *PART)
    events = babeltrace(work)
    assert ({event[2] for event in events}, events[0][0], events[-1][0]) == ({1, 2}, 700, 2310)
    kinds = collections.Counter(event[1] for event in events)
    assert kinds["enter"] == kinds["leave"] == 18
    (work / "out/notes").write_text("mine")
    assert "out holds notes" in export("ctf", status=1).stderr
    (work / "out/notes").unlink()
    assert babeltrace(work) == events


def test_ctf_of_many_packets(work, scripted):
    work.ranktap(
        "export", "--to=ctf", scripted("ranks 2; repeat 20000; MPI_Wtime 7; end"), "-o", "out"
    )
    events = babeltrace(work)
    assert (len(events), events[-1][:3]) == (80000, (140000, "leave", 1))


def test_a_real_job_in_every_format(work, build, analyze):
    work.mpirun(2, build("test/mpi/ring.c"), config="trace(output=t)")
    messages = analyze(work / "t")["messages"]
    assert messages == 42
    work.ranktap("export", "--to=paraver", "t", "-o", "out")
    assert sum(record[0] == 3 for record in paraver_records(work)[2]) == messages
    work.ranktap("export", "--to=ctf", "t", "-o", "out")
    kinds = collections.Counter(event[1] for event in babeltrace(work))
    assert (kinds["receive"], kinds["iteration"]) == (messages, 20)
    shutil.rmtree(work / "out")
    work.ranktap("export", "--to=perfetto", "t", "-o", "out")
    assert len(arrows(perfetto_events(work))) == messages


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--ranks=4"], "last rank is 3"),
        (["--ranks=2-1"], "such as 0-3,8"),
        (["--ranks=1,"], "such as 0-3,8"),
        (["--ranks=-1"], "such as 0-3,8"),
        (["--window=1s:"], "holds nothing of the run"),
        (["--window=5"], "expected FROM:TO"),
        (["--window=1parsec:"], "a time with its unit"),
        (["--to=paravre"], "takes 'paraver', 'perfetto' or 'ctf', not 'paravre'"),
        (["-o", "-"], "/dev/stdout"),
        (["-o", "trace0/traces.otf2"], "named like a trace's"),
    ],
)
def test_wrong_usage_writes_nothing(work, export, options, reason):
    assert reason in export("perfetto", *options, status=2).stderr
    assert [path.name for path in work.folder.iterdir()] == ["trace0"]


def test_options_as_people_type_them(work, export):
    export("perfetto", *PART)
    clean = (work / "out").read_bytes()
    export("PERFETTO", "--window= 0.6 US : 2210ns ", "--ranks= 2, 1 - 1 ")
    assert (work / "out").read_bytes() == clean


def test_a_full_disk(export):
    assert (
        "cannot write /dev/full: No space" in export("perfetto", "-o", "/dev/full", status=1).stderr
    )
