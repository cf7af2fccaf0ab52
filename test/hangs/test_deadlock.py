"""A job that hangs says who waits for whom, while it runs and after it is killed."""

import os
import signal
import sys

import pytest
from harness import OPEN_MPI, SOURCE
from hung_jobs import alarms, await_finding, code_of, line_of, look, start

sys.path.append(str(SOURCE / "test/mpi"))
from endings import wait_for_death  # noqa: E402

WORLD = "on MPI_COMM_WORLD"


@pytest.fixture
def program(build):
    return build("test/hangs/planted.c", ())


def deadlocks(work, program, *cases):
    for case in cases:
        start(work, program, case)

    findings = [await_finding(work, case, "deadlock") for case in cases]
    assert [finding["kind"] for finding in findings] == ["deadlock"] * len(cases)
    return findings


def test_a_cycle_opens_the_report_and_outlives_the_job(work, program):
    job = start(work, program, "receives", ranks=3)
    finding = await_finding(work, "receives", "deadlock")
    assert finding["ranks"] == [0, 1, 2]
    assert code_of(finding) == ("receives", line_of("receive first"))
    assert finding["evidence"] == (
        "Rank 0 waits for rank 2, which waits for rank 1, which waits for rank 0."
    )
    assert finding["details"].startswith("Ranks 0-2: MPI_Recv in receives")
    assert f"rank 1 waits for a message from rank 0 with tag 42 {WORLD}\n" in finding["details"]

    text = work.ranktap("report", "receives.cali").stdout
    assert text.index("1. Deadlock in receives") < text.index("The job is still running")
    assert "stalled" not in text and "No findings" not in text

    os.killpg(job.pid, signal.SIGTERM)
    job.communicate(timeout=60)
    wait_for_death(work)
    assert [f["evidence"] for f in alarms(look(work, "receives"))] == [finding["evidence"]]

    work.ranktap("recover", "-o", "kept.cali", "receives.cali")
    assert [f["evidence"] for f in alarms(look(work, "kept"))] == [finding["evidence"]]


def test_a_missing_journal_leaves_a_note_and_no_verdict(work, program):
    job = start(work, program, "receives")
    await_finding(work, "receives", "deadlock")
    os.killpg(job.pid, signal.SIGTERM)
    job.communicate(timeout=60)
    wait_for_death(work)

    journals = [*work.journals.glob("*.journal"), *work.folder.glob("*/*.journal")]
    for journal in journals:
        if int.from_bytes(journal.read_bytes()[16:20], sys.byteorder) == 1:
            journal.unlink()

    run = look(work, "receives")
    assert not alarms(run)
    assert "a message from rank 1 (of which there is no record)" in run["findings_note"]


def test_a_missed_message_is_shown_beside_its_receive(work, program):
    tag, communicator = deadlocks(work, program, "tag", "communicator")

    assert tag["evidence"] == "Rank 0 waits for rank 1, which has already called MPI_Finalize."
    assert code_of(tag) == ("tag", line_of("right tag"))
    assert (
        f"with tag 7 {WORLD}\n    but rank 1 has sent it a message with tag 23 {WORLD}, "
        f"by MPI_Send in tag ({line_of('wrong tag')})\n"
    ) in tag["details"]

    assert (
        'from rank 1 with tag 7 on "halo"\n'
        f"    but rank 1 has sent it a message with tag 7 {WORLD}, "
        f"another communicator, by MPI_Send in communicator ({line_of('wrong communicator')})\n"
    ) in communicator["details"]
    assert f"rank 1 waits for rank 0 to join collective call 2 {WORLD}" in communicator["details"]


def test_requests_and_wildcards(work, program):
    every, one, wildcard = deadlocks(work, program, "waitall", "waitany", "wildcard")

    assert code_of(every) == ("waitall", line_of("wait for all"))
    posts = f"by MPI_Irecv in waitall ({line_of('three posts')})"
    assert f"3 messages from rank 1 with tag 5 {WORLD}, {posts}\n" in every["details"]

    assert "rank 0 waits for rank 1 to receive a message with tag 2" in one["details"]
    assert "; or for a message from rank 1 with tag 1" in one["details"]
    assert f"a message from any rank with any tag {WORLD}" in wildcard["details"]


def test_sends_collectives_and_intercommunicators(work, program):
    sends, barriers, sides = deadlocks(work, program, "sends", "barriers", "sides")

    assert f"rank 0 waits for rank 1 to receive a message with tag 3 {WORLD}" in sends["details"]
    assert "collective call 1 on the communicator from MPI_Comm_dup in" in barriers["details"]
    assert code_of(sides) == ("sides", line_of("across sides"))
    assert "rank 0 waits for a message from rank 1 with tag 4" in sides["details"]


def test_one_of_many_tags_and_a_files_view(work, program):
    tags, view = deadlocks(work, program, "tags", "view")
    assert f"rank 0 waits for a message from rank 1 with tag 32 {WORLD}" in tags["details"]
    assert f"rank 1 waits for a message from rank 0 with tag 16 {WORLD}" in tags["details"]
    assert "; and for" not in tags["details"] and "has sent it" not in tags["details"]
    assert f"MPI_File_set_view in view ({line_of('lone view')})" in view["details"]


def test_posts_whose_errors_would_return(work, program):
    (finding,) = deadlocks(work, program, "returning")
    assert "rank 0 waits for rank 1 to receive a message with tag 2" in finding["details"]
    assert "rank 1 waits for rank 0 to join collective call 1" in finding["details"]


def test_a_buffer_that_nobody_empties(work, program):
    (buffer,) = deadlocks(work, program, "buffer")
    assert "MPI_Buffer_detach in buffer" in buffer["details"]
    sent = f"with tag 9 {WORLD}, by MPI_Bsend in buffer ({line_of('buffered')})"
    assert f"rank 0 waits for rank 1 to receive a message {sent}" in buffer["details"]


@pytest.mark.skipif(OPEN_MPI, reason="Open MPI 4 has neither")
def test_sessions_and_partitions(work, program):
    start(work, program, "partitions", options=",hangs.timeout=1s")
    (session,) = deadlocks(work, program, "session")
    assert code_of(session) == ("session", line_of("in a session"))
    assert "tag 2 on the communicator from MPI_Comm_create_from_group" in session["details"]

    parts = await_finding(work, "partitions", "deadlock")
    assert f"a partitioned transfer with rank 0 with tag 4 {WORLD}" in parts["details"]


def test_what_takes_patience(work, program, build):
    fortran = build("test/hangs/planted.f90", ())
    start(work, program, "polls")
    start(work, program, "stuck")
    start(work, program, "epochs")
    (work / "fortran").mkdir()
    in_fortran = type(work)(work / "fortran", work.journals)
    in_fortran.started = work.started
    start(in_fortran, fortran, "stuck")

    threads, lock = deadlocks(work, program, "threads", "lock")
    assert code_of(threads) == ("receive_on_thread", line_of("on a thread"))
    assert (
        f"which rank 0 holds since MPI_Win_lock in lock ({line_of('held lock')})"
        in (lock["details"])
    )

    polls = await_finding(work, "polls", "deadlock")
    assert code_of(polls) == ("polls", line_of("endless probe"))
    assert "a loop of MPI_Iprobe" in polls["details"]
    assert polls["evidence"].endswith("only if a loop of polls gives up by itself.")

    epochs = await_finding(work, "epochs", "deadlock")
    assert code_of(epochs) == ("epochs", line_of("no origin"))
    assert "waits for an origin to call MPI_Win_complete on the window" in epochs["details"]

    stuck = await_finding(work, "stuck", "stuck_rank")
    assert "No sign of progress was seen" in stuck["evidence"]
    assert (stuck["kind"], stuck["ranks"]) == ("stuck_rank", [1])
    assert code_of(stuck) == ("iterate", line_of("endless loop"))
    assert f"rank 0 waits for rank 1 to join collective call 1 {WORLD}" in stuck["details"]

    stuck = await_finding(in_fortran, "stuck", "stuck_rank")
    assert code_of(stuck)[1] == line_of("endless loop", ".f90")


def test_from_fortran(work, build):
    (finding,) = deadlocks(work, build("test/hangs/planted.f90", ()), "receives")
    assert code_of(finding)[1] == line_of("wait first", ".f90")
    assert f"rank 0 waits for a message from rank 1 with tag 42 {WORLD}" in finding["details"]


def test_a_stray_tag_among_many_that_wait(work, program):
    (finding,) = deadlocks(work, program, "stray")
    assert "999" in finding["details"] and "12 messages more" in finding["details"]
