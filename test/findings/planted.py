"""The planted causes in suite/, and what the first finding must say of each."""

import platform
from dataclasses import dataclass
from pathlib import Path

SUITE = Path(__file__).resolve().parent / "suite"
# These kinds are about the machine, which may be busy whatever the program does.
MACHINE_KINDS = {"placement", "cpu_contention"}


@dataclass(frozen=True)
class Case:
    source: str
    name: str
    kind: str = ""  # Empty for a healthy control.
    function: str = ""
    ranks: tuple = ()
    advice: str = ""
    runtime: str = ""  # Of its threads. The program then runs as one rank with two threads.

    def __str__(self):
        return "-".join(filter(None, (self.source, self.name, self.runtime)))

    def line(self, marker):
        """FILE:LINE of a comment in the source."""
        lines = (SUITE / self.source).read_text().splitlines()
        (number,) = (i for i, line in enumerate(lines, 1) if marker in line)
        return f"{self.source}:{number}"

    def expected(self):
        return (self.kind, self.function, self.line(f"cause: {self.name}"), self.ranks)


SORT = "mesh::Cells<double>::reorder()"
PRINT = "mesh::Cells<double>::print(std::ostream&) const"
LIST = "mesh::Cells<double>::list(std::ostream&, bool) const"

CAUSES = [
    Case("causes.c", "uneven", "load_imbalance", "push_particles", (1,), "from rank 1"),
    Case("causes.c", "turns", "moving_imbalance", "collide", (), "each step"),
    Case("causes.c", "serial", "serial_section", "serial", (0,), "Split the work of serial"),
    Case("causes.c", "text", "file_io", "write_text", (0,), "fwrite"),
    Case("causes.c", "syncs", "file_io", "syncs", (0,), "Sync the file once"),
    Case("causes.c", "small_writes", "file_io", "small_writes", (), "whole array"),
    Case("causes.c", "small_messages", "small_messages", "small_messages", (), "one message"),
    Case("causes.c", "chain", "message_waits", "chain", (), "Send before"),
    Case("causes.c", "late_send", "late_sender", "check_energy", (0,), "Send first"),
    Case("causes.c", "phases", "load_imbalance", "radiate", (1,), "from rank 1"),
    Case("causes.c", "species", "load_imbalance", "diffuse", (1,), "before that call from rank 1"),
    Case("causes.c", "sorts", "serial_section", "sorts", (0,), "Split the work of sorts"),
    Case("causes.c", "splits", "repeated_setup", "splits", (), "communicators once"),
    Case("causes.c", "epochs", "one_sided", "epochs", (), "between two of these calls"),
    Case("causes.c", "counter", "no_progress", "assemble", (0,), "MPI_Win_allocate"),
    Case("causes.c", "naps", "sleeping", "naps", (), "MPI_Wait"),
    Case("causes.c", "commands", "sleeping", "commands", (), "library calls"),
    Case("causes.c", "temporaries", "allocation", "temporaries", (), "Allocate once"),
    Case("files.c", "flushes", "file_io", "flushes", (), "Drop the fflush"),
    Case("files.c", "unbuffered", "file_io", "unbuffered", (0,), "setvbuf"),
    Case("files.c", "opens", "file_io", "opens", (), "keep it open"),
    Case("files.c", "one_writer", "file_io", "one_writer", (0,), "Let every rank write"),
    Case("files.c", "independent", "file_io", "independent", (), "MPI_File_write_at_all"),
    Case("causes.cpp", "endl", "file_io", LIST, (0,), "in place of std::endl"),
    Case("causes.f90", "flushes", "file_io", "trace", (0,), "Drop the FLUSH"),
    Case("causes.py", "flushes", "file_io", "log", (0,), "Drop the flush"),
    Case("causes.cpp", "uneven", "load_imbalance", SORT, (1,), "from rank 1"),
    Case("causes.cpp", "text", "file_io", PRINT, (0,), "ostream::write"),
    Case("causes.f90", "uneven", "load_imbalance", "react", (1,), "from rank 1"),
    Case("causes.f90", "text", "file_io", "dump", (0,), "unformatted WRITE"),
    Case("causes.py", "uneven", "load_imbalance", "track_particles", (1,), "from rank 1"),
    Case("causes.py", "text", "file_io", "save", (0,), "numpy.save"),
    Case("causes.py", "json", "file_io", "checkpoint", (), "numpy.save"),
    Case("causes.py", "scalars", "small_messages", "one_by_one", (), "one message"),
    Case("causes.py", "pickled", "pickling", "share", (), "comm.Allgather"),
    Case("causes.py", "tasks", "small_tasks", "farm_out", (), "chunksize"),
    Case("causes.py", "one_line", "serial_section", "load", (0,), "Split the work of line"),
    Case("causes.py", "prints", "file_io", "announce", (0,), "Print less often"),
    Case("mutex.c", "mutex", "locks", "add_waves", (), "before taking", "pthreads"),
    Case("roles.c", "coupled", "role_sizes", "ocean_step", (1,), "ocean_step needs more ranks"),
]
CONTROLS = [Case(f"causes.{language}", "healthy") for language in ("c", "cpp", "f90", "py")]
CONTROLS += [Case("roles.c", "paced"), Case("roles.c", "farm")]
CONTROLS += [Case("files.c", "healthy")]

# Only x86-64's atomic instructions are known.
if platform.machine() == "x86_64":
    body = "histogram [OpenMP]"
    CAUSES += [Case("threads.c", "histogram", "atomics", body, (), "copy of its own", "libgomp")]

for runtime in ("libgomp", "libomp"):
    CAUSES += [
        Case("threads.c", "serial", "openmp_serial", "serial", (), "parallel region", runtime),
        Case("threads.c", "uneven", "openmp_imbalance", "uneven", (), "schedule(dynamic)", runtime),
        Case("threads.c", "small", "openmp_overhead", "smooth", (), "loop around it", runtime),
        Case("threads.c", "chunks", "openmp_chunks", "chunks", (), "larger chunk", runtime),
        Case("threads.c", "tasks", "openmp_tasks", "tasks", (), "more work", runtime),
        Case("threads.c", "critical", "openmp_locks", "critical", (), "before taking", runtime),
        Case("threads.c", "locked", "openmp_locks", "locked", (), "before taking", runtime),
    ]
    for name in ("healthy", "free_locks", "clearing_tasks"):
        CONTROLS.append(Case("threads.c", name, runtime=runtime))


def about_the_program(run):
    return [finding for finding in run["findings"] if finding["kind"] not in MACHINE_KINDS]


def named_by(finding):
    """A finding in the form of Case.expected."""
    code = finding.get("code", {})
    location = Path(code.get("location", "")).name
    return (finding["kind"], code.get("function"), location, tuple(finding["ranks"]))
