"""What the tests of unfinished runs share."""

import fcntl
import glob
import json
import os
import shutil
import time

from harness import FULL, MPIEXEC, RANKTAP, mpi_calls

ENDINGS = "test/mpi/endings.c"


def each_with(configs, *command):
    """One rank for each config; None leaves the library out."""
    words = []
    for config in configs:
        profiler = [] if config is None else [RANKTAP, "run", "-c", config, "--"]
        words += [":", "-n", 1, *profiler, *command]
    return [MPIEXEC, *words[1:]]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def wipe(folder):
    """What a scheduler does to node-local storage when the job ends."""
    shutil.rmtree(folder)
    folder.mkdir()


def runs(work, *arguments, **options):
    return json.loads(work.ranktap("report", "--format=json", *arguments, **options).stdout)["runs"]


def places(run):
    return {place["rank"]: tuple(place["path"]) for place in run["positions"]}


def states(run):
    return {place["rank"]: place["state"] for place in run["positions"]}


def assert_has_the_work(run):
    """The ten messages that every case of endings.c begins with."""
    assert (mpi_calls(run)["MPI_Send"], mpi_calls(run)["MPI_Recv"]) == (10, 10)
    assert (run["p2p"]["bytes_sent"], run["p2p"]["bytes_received"]) == (4000, 4000)
    assert run["missing_ranks"] == []


def wait_until(attempt):
    deadline = time.monotonic() + 100
    while not (result := attempt()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return result


def works_in(link, folder):
    try:
        return os.path.samefile(link, folder)
    except OSError:  # Gone, or another user's.
        return False


def is_held(journal):
    with open(journal) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def wait_for_death(work):
    """A launcher can return while the ranks that it killed are still going."""
    threads = glob.glob("/proc/[0-9]*/task/*/cwd")
    wait_until(lambda: not any(works_in(link, work.folder) for link in threads))
    # The kernel takes a dying process out of its folder before it drops its locks.
    journals = [*work.journals.glob("*.journal"), *work.folder.rglob("ranktap-*.journal")]
    wait_until(lambda: not any(map(is_held, journals)))


class HungJob:
    """Returns once rank 0 stands in "stuck", and the others in `others`."""

    def __init__(self, work, program, ranks=2, case="hang", others=("halo", "MPI_Barrier")):
        self.work = work
        self.process = work.start([MPIEXEC, "-n", ranks, program, case], FULL)
        self.pid_files = [work / f"pid-{rank}" for rank in range(ranks)]
        self.places = {rank: others if rank else ("stuck",) for rank in range(ranks)}
        wait_until(lambda: all(path.exists() for path in self.pid_files))
        wait_until(lambda: places(work.report()) == self.places)

    def send(self, number, rank):
        os.kill(int(self.pid_files[rank].read_text()), number)

    def finish(self):
        self.process.communicate(timeout=120)
        for path in self.pid_files:
            path.unlink()
        wait_for_death(self.work)
        return self.process.returncode
