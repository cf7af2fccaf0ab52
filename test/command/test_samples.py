"""What was written in format 1 stays readable. The samples are test/mpi/ring.c on two ranks."""

import ctypes
import json
import os
import shutil
import struct

import pytest
from harness import SOURCE, regions

SAMPLES = SOURCE / "test" / "samples" / "format-1"
HALO = ("main", "steps", "halo")
SENT = [10 * (800 + 40) + 20, 10 * (1600 + 40) + 20]


def assert_holds_ranks(run, ranks):
    tree = regions(run)
    assert run["ranks"] == 2
    assert run["metadata"]["problem"] == "ring"
    assert tree[HALO]["calls"] == 10 * len(ranks)
    assert run["mpi"]["MPI_Isend"]["calls"] == 20 * len(ranks)
    kernel = tree["main", "steps", "compute", "kernel"]["time"]
    assert kernel["max_rank"] == ranks[-1]
    assert kernel["max"] == pytest.approx(0.02 * (ranks[-1] + 1), rel=0.5)


def assert_holds_messages(run, ranks):
    assert run["p2p"]["bytes_sent"] == sum(SENT[rank] for rank in ranks)
    assert run["matrix"] == [
        {"from": rank, "to": 1 - rank, "messages": 21, "bytes": SENT[rank]} for rank in ranks
    ]


def test_statistics(work):
    run = work.report(SAMPLES / "statistics.cali")
    assert_holds_ranks(run, [0, 1])
    assert_holds_messages(run, [0, 1])
    assert (run["complete"], run["warnings"], len(run["regions"])) == (True, [], 18)


def test_a_record_per_rank(work):
    run = work.report(SAMPLES / "each-rank.cali")
    assert_holds_ranks(run, [0, 1])
    assert (run["complete"], run["warnings"], len(run["regions"])) == (True, [], 18)
    assert regions(run)[HALO]["time"]["max"] == pytest.approx(0.020131025, abs=1e-10)


def test_one_ranks_file(work):
    shutil.copy(SAMPLES / "part.rank-1.cali", work.folder)
    run = work.report("part.cali")
    assert_holds_ranks(run, [1])
    assert_holds_messages(run, [1])
    assert not run["complete"]


def test_a_folder_is_not_listed_again_for_each_of_its_runs(work):
    for number in range(20):
        shutil.copy(SAMPLES / "statistics.cali", work / f"whole-{number}.cali")
        shutil.copy(SAMPLES / "part.rank-1.cali", work / f"part-{number}.rank-1.cali")

    # The kernel reports each opening of the folder itself as an event with no name.
    in_open, in_isdir = 0x20, 0x40000000
    libc = ctypes.CDLL(None)
    with os.fdopen(libc.inotify_init(), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(work.folder), in_open) == 1
        report = json.loads(work.ranktap("report", "--format=json", ".").stdout)
        listings = events.read(1 << 20).count(struct.pack("iIII", 1, in_open | in_isdir, 0, 0))

    assert len(report["runs"]) == 40
    assert 1 <= listings <= 3


def test_an_unfinished_run(work):
    """Rank 0 called MPI_Abort in the region `check`, while rank 1 was in the barrier."""
    run = work.report(SAMPLES / "unfinished.cali")
    assert_holds_ranks(run, [0, 1])
    assert_holds_messages(run, [0, 1])
    assert not run["complete"]
    assert {("main", "check"), ("main", "MPI_Barrier")} <= set(regions(run))
    assert "aborted" in work.ranktap("report", SAMPLES / "unfinished.cali").stdout


def test_a_journal(work):
    (work / "unfinished.cali.journals").mkdir()
    shutil.copy(SAMPLES / "rank-0.journal", work / "unfinished.cali.journals")
    run = work.report("unfinished.cali")
    assert_holds_ranks(run, [0])
    assert_holds_messages(run, [0])
    assert not run["complete"]


def test_times_that_were_estimated_from_one_call_in_n(work):
    """test/mpi/skewed.c, killed in its 20,001st call under time.period=64."""
    (work / "period.cali.journals").mkdir()
    shutil.copy(SAMPLES / "period.journal", work / "period.cali.journals/rank-0.journal")
    work.ranktap("recover", "period.cali")
    call = regions(work.report("period.cali"))["calls", "MPI_Reduce_local"]
    assert (call["calls"], call["time_is_estimate"]) == (20001, True)
