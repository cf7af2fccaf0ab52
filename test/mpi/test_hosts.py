"""Real jobs across three hosts in namespaces, each with a name, clock and /dev/shm."""

import json
import shutil
import subprocess

import pytest
from endings import wait_for_death, wait_until
from harness import FULL, MPIEXEC, OPEN_MPI, SOURCE, mpi_calls, regions

HOSTS = ["node1", "node1", "node2", "node3"]
PROBE = "unshare --map-root-user --net --mount --time --fork ip link add probe type veth"

pytestmark = [
    pytest.mark.skipif(OPEN_MPI, reason="the hosts are started through MPICH's launcher"),
    pytest.mark.skipif(
        subprocess.run(PROBE, shell=True, capture_output=True).returncode != 0,
        reason="this machine allows no user, network and time namespaces",
    ),
]


def start(work, *command, config=FULL):
    cluster = [SOURCE / "test/mpi/cluster", MPIEXEC]
    return work.start([*cluster, *command], config, {"RANKTAP_JOURNAL_DIR": None})


def run_ring(work, build, config, output):
    """Over TCP, MPICH 4.0 often hangs at the very end of MPI_Finalize, with or without ranktap."""
    start(work, build("test/mpi/ring.c"), config=config)
    wait_until(lambda: (work / output).exists())
    wait_until(lambda: not any(journals_on(work, host) for host in HOSTS))


def journals_on(work, host):
    return list((work / f"shm-{host}").glob("ranktap-*.journal"))


def collect(work, host):
    for journal in journals_on(work, host):
        shutil.copy(journal, work / "run.cali.journals")


def test_profile_and_placement(work, build):
    run_ring(work, build, FULL, "run.cali")
    run = work.report()
    assert regions(run)["main", "steps", "halo"]["p2p"]["bytes_received"] == 81600
    assert regions(run)["main",]["time"]["max"] < 500  # The clocks are 1,000 s apart.
    assert [rank["host"] for rank in run["placement"]] == HOSTS
    locality = run["locality"]
    assert (locality["bytes_within_hosts"], locality["bytes_between_hosts"]) == (8420, 73260)
    assert (run["complete"], run["warnings"]) == (True, [])


def test_recovery_after_one_host_is_killed(work, build):
    start(work, build("test/mpi/endings.c"), "one_killed").communicate(timeout=120)
    wait_for_death(work)
    assert work.report()["missing_ranks"] == [0, 1, 2, 3]

    collect(work, "node1")
    collect(work, "node2")
    run = work.report()
    assert (run["complete"], run["missing_ranks"]) == (False, [3])
    assert (mpi_calls(run)["MPI_Send"], run["p2p"]["bytes_received"]) == (10, 4000)

    collect(work, "node3")
    work.ranktap("recover", "run.cali")
    run = work.report()
    assert (run["complete"], run["missing_ranks"]) == (False, [])
    assert [place["path"] for place in run["positions"] if place["rank"] == 3] == [["doomed"]]
    assert [rank["host"] for rank in run["placement"]] == HOSTS
    assert regions(run)["work",]["time"]["max"] < 500


def test_a_trace_has_one_clock(work, build):
    run_ring(work, build, "trace(output=trace)", "trace/traces.otf2")
    found = json.loads(work.ranktap("analyze", "--format=json", "trace").stdout)
    clock = found["clock"]
    assert (found["messages"], found["unmatched"]) == (84, 0)
    assert clock.get("worst_violation", 0) <= 2 * clock["error_bound"] < 1
    assert [offset["seconds"] for offset in clock["offsets"]] == pytest.approx(
        [0, 0, -1000, -2000], abs=clock["error_bound"] + 1e-6
    )
