"""Builds and runs programs against an installed ranktap, as a user would."""

import functools
import json
import os
import shutil
import signal
import subprocess
import warnings
from dataclasses import dataclass
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
SHARED_DATA = SOURCE.parent / "shared" / "data"
PREFIX = Path(os.environ.get("RANKTAP_PREFIX", SOURCE / "build"))
RANKTAP = PREFIX / "bin" / "ranktap"
LIBRARY = PREFIX / "lib" / "libranktap.so.0"
ARCHIVE = next(PREFIX.glob(f"lib/ranktap/mpi/{os.environ.get('BACKEND', 'mpich*')}/libranktap.a"))
MPICC = os.environ.get("MPICC", "mpicc.mpich")
MPICXX = os.environ.get("MPICXX", "mpicxx.mpich")
MPIFC = os.environ.get("MPIFC", "mpif90.mpich")
MPIEXEC = os.environ.get("MPIEXEC", "mpiexec.mpich")
SANITIZE = os.environ.get("SANITIZE", "")
# Runs the programs of another processor; see test/systems/check.
EMULATOR = os.environ.get("EMULATOR")

INCLUDE = [f"-I{PREFIX}/include/ranktap", f"-I{PREFIX}/include"]
LINK = [f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib", "-lranktap"]
# For programs that use the project's inner code.
CORE = ["-D_GNU_SOURCE", f"-I{SOURCE}/lib", f"{PREFIX}/obj/core.a", "-Wl,--gc-sections", "-lm"]
FULL = "spot(output=run.cali,profile.mpi,comm.stats)"

# For jobs that run beside other tests: ranks that wait give up their core, and start-up is short.
SHARING_CORES = {
    "NAP_WHEN_IDLE": "1",  # For MPICH; see nap_when_idle.c.
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",  # Or every job would begin on the first core.
    "HWLOC_PLUGINS_PATH": "/nonexistent",  # They look for GPUs.
    "HWLOC_COMPONENTS": "-linuxio",  # Reading PCI devices can be most of a small job's time.
}

_header = subprocess.run(
    [MPICC, "-E", "-dM", "-x", "c", "-"],
    input="#include <mpi.h>\n",
    capture_output=True,
    text=True,
    check=True,
).stdout
OPEN_MPI = "#define OPEN_MPI " in _header
INTEL_MPI = "#define I_MPI_VERSION " in _header
MPI_VERSION = int(_header.split("#define MPI_VERSION ")[1].split()[0])


def processor_of(path):
    """The number that an ELF file has for it, or None."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        header = file.read(20)
    return header[18:] if header.startswith(b"\x7fELF") else None


def with_emulator(command, folder):
    for place, word in enumerate(command if EMULATOR else ()):
        is_program = place == 0 or command[0] == MPIEXEC
        if is_program and processor_of(folder / str(word)) not in (None, processor_of("/bin/sh")):
            return [*command[:place], EMULATOR, *command[place:]]
    return command


class WrongStatus(Exception):
    """No AssertionError, so that no test tries again after a job has failed."""


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def words(self):
        """stdout on one line, since where text wraps depends on its figures and paths."""
        return " ".join(self.stdout.split())

    @property
    def messages(self):
        """The lines that ranktap wrote to stderr."""
        return [line for line in self.stderr.splitlines() if line.startswith("ranktap:")]


class Workspace:
    """An empty folder to run jobs in, with a journal folder of its own."""

    shares_cores = True

    def __init__(self, folder, journals):
        self.folder = folder
        self.journals = journals
        self.started = []

    def __truediv__(self, name):
        return self.folder / name

    def start(self, command, config=None, env=None):
        """Starts a command in its own process group. A value of None in `env` unsets it."""
        merged = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("CALI_", "RANKTAP_"))},
            "COLUMNS": None,  # Set in parallel workers; it would change how reports wrap.
            "CALI_CONFIG": config,
            "RANKTAP_JOURNAL_DIR": self.journals,
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "OMPI_MCA_pml": "ob1",  # Probing for the others takes 0.2 s.
            "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",  # Open MPI 5.
            "ASAN_OPTIONS": "detect_leaks=0",  # The MPIs leak.
            "UCX_MEM_EVENTS": "no" if SANITIZE == "thread" else None,  # Its hooks crash TSan.
            **(SHARING_CORES if self.shares_cores else {}),
            **(env or {}),
        }
        process = subprocess.Popen(
            [str(word) for word in with_emulator(command, self.folder)],
            cwd=self.folder,
            env={k: str(v) for k, v in merged.items() if v is not None},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        self.started.append(process)
        return process

    def stop_all(self):
        for process in self.started:
            # SIGTERM first: mpiexec passes it on to ranks in other process groups.
            for number in (signal.SIGTERM, signal.SIGKILL):
                if process.poll() is None:
                    os.killpg(process.pid, number)
                    try:
                        process.wait(5)
                    except subprocess.TimeoutExpired:
                        continue

    def run(self, command, config=None, env=None, status=0, timeout=120):
        """Runs to the end and checks the exit status, unless `status` is None."""
        process = self.start(command, config, env)
        stdout, stderr = process.communicate(timeout=timeout)
        if status not in (None, process.returncode):
            raise WrongStatus(f"exit {process.returncode}\n{stdout}{stderr}")
        return Result(process.returncode, stdout, stderr)

    def mpirun(self, ranks, *command, config=FULL, **options):
        return self.run([MPIEXEC, "-n", ranks, *command], config, **options)

    def ranktap(self, *arguments, **options):
        return self.run([RANKTAP, *arguments], **options)

    def report(self, name="run.cali"):
        """The one run in `ranktap report --format=json`."""
        (run,) = json.loads(self.ranktap("report", "--format=json", name).stdout)["runs"]
        return run


def regions(run):
    """A JSON run's regions by path, such as ("main", "halo")."""
    return {tuple(region["path"]): region for region in run["regions"]}


def cost_in_pairs(run):
    """The cost that a profile states, in pairs of clock reads."""
    return run["ranktap_cost"]["avg"] * 1e9 / int(run["metadata"]["ranktap.clock_pair_ns"])


def mpi_calls(run):
    return {name: function["calls"] for name, function in run.get("mpi", {}).items()}


def timing_may_disturb(test):
    """For a test of times, which needs the fixture `work`. A stall of the machine is a real delay,
    and the profile shows it. So a failed assertion gets two more runs, each with a warning."""

    @functools.wraps(test)
    def try_thrice(**fixtures):
        work = fixtures["work"]
        for _ in range(2):
            try:
                return test(**fixtures)
            except (json.JSONDecodeError, UnicodeError):
                raise
            except (AssertionError, LookupError, ValueError) as failure:  # Also of unpacking.
                warnings.warn(f"{test.__name__} runs again: {str(failure)[:200]}", stacklevel=1)

            work.stop_all()
            outputs = {*work.folder.glob("*.cali*"), *work.folder.glob("trace")}
            for output in [*outputs, *work.journals.iterdir()]:
                if output.is_dir():
                    shutil.rmtree(output)
                else:
                    output.unlink()
        return test(**fixtures)

    return try_thrice
