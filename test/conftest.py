"""Fixtures for the tests that run programs."""

import fcntl
import functools
import gc
import hashlib
import html
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import (
    INCLUDE,
    LINK,
    MPICC,
    MPICXX,
    MPIFC,
    OPEN_MPI,
    SANITIZE,
    SHARED_DATA,
    SOURCE,
    Workspace,
)

pytest.register_assert_rewrite("printed_traces")

COMPILERS = {
    ".c": [MPICC, "-pthread"],
    ".cpp": [MPICXX, "-pthread"],
    ".f90": [MPIFC, "-fallow-argument-mismatch", "-w"],
}


def pytest_configure(config):
    # Or scanning pandas and the parsed reports takes a third of Python's time.
    gc.set_threshold(100_000)

    config.addinivalue_line("filterwarnings", "ignore::DeprecationWarning:(hatchet|thicket).*")
    config.addinivalue_line("markers", "alone: needs idle cores, so no other test runs beside it")


@pytest.fixture(autouse=True)
def undisturbed_if_alone(request, monkeypatch):
    """A test that is marked `alone` gets its MPI as users have it."""
    if request.node.get_closest_marker("alone"):
        monkeypatch.setattr(Workspace, "shares_cores", False)


@pytest.fixture
def work(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("work"), tmp_path_factory.mktemp("journals"))
    yield workspace
    workspace.stop_all()


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("test/mpi/ring.c") compiles once, with plain -lranktap unless `link` is given."""
    base = tmp_path_factory.getbasetemp()
    programs = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "programs"

    def compile_once(name, command):
        """Parallel workers share the result: the first to take the lock compiles it."""
        folder = programs / hashlib.sha1(repr(command).encode()).hexdigest()[:12]
        folder.mkdir(parents=True, exist_ok=True)
        with open(folder.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / name).exists():
                subprocess.run([*command, "-o", name], cwd=folder, check=True)
        return folder / name

    @functools.cache
    def compile_program(source, link=tuple(LINK), compiler=None):
        path = SOURCE / source
        command = [compiler] if compiler else COMPILERS[path.suffix]
        sanitize = [f"-fsanitize={SANITIZE}"] if SANITIZE else []

        naps = []
        if not (OPEN_MPI or compiler or {"-shared", "-static", "-c"} & set(link)):
            naps = [compile_once("nap.o", [MPICC, "-O1", "-c", SOURCE / "test/nap_when_idle.c"])]
            naps.append("-ldl")

        return compile_once(
            path.stem, [*command, "-O1", "-g", *sanitize, *INCLUDE, path, *naps, *link]
        )

    return compile_program


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("../shared/data, which holds profiles written by Caliper, is absent")
    return SHARED_DATA


@pytest.fixture
def mpi4py(work):
    """A Python with mpi4py for the MPI under test, and the environment that it needs."""
    if SANITIZE:
        pytest.skip("Python is not built with the sanitizer")
    python = "/usr/bin/python3" if OPEN_MPI else sys.executable
    if not Path(python).exists() or work.run([python, "-c", "import mpi4py"], status=None).status:
        pytest.skip(f"{python} lacks mpi4py: Debian's serves Open MPI, and PyPI's MPICH")
    if OPEN_MPI:
        return python, {}

    # PyPI's build asks for libmpi.so.12, which Debian calls libmpich.so.12.
    library = subprocess.check_output([MPICC, "-print-file-name=libmpich.so.12"], text=True).strip()
    if not Path(library).is_absolute():
        pytest.skip("this MPICH is not the system's libmpich.so.12")
    (work / "libmpi.so.12").symlink_to(library)
    return python, {"MPI4PY_MPIABI": "mpich", "LD_LIBRARY_PATH": work.folder}


@pytest.fixture(params=["own", "calipers"])
def two_profiles(request):
    """One with statistics across ranks, and one with each rank's values."""
    if request.param == "own":
        return [SOURCE / f"test/samples/format-1/{n}.cali" for n in ("statistics", "each-rank")]
    folder = request.getfixturevalue("shared_data") / "caliper-ring"
    return [folder / "spot-commstats.cali", folder / "region-profile.cali"]


DRIVER = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const click = (selector, text) => all(selector).find((node) => node.textContent === text).click();
let result;
try { result = (() => { %s })(); } catch (error) { result = String(error); }
document.body.replaceChildren(Object.assign(document.createElement("pre"),
                                            {textContent: JSON.stringify(result)}));
</script>"""


@pytest.fixture
def browse(work):
    """Opens a command's page, runs the body of a function in it, and gives what that returns."""
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not installed")

    def run_in_page(arguments, script):
        page = work / "page.html"
        page.write_text(work.ranktap(*arguments, "--format=html").stdout + DRIVER % script)
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={work / 'chromium'}"]
        dom = work.run([chromium, *options, "--window-size=1280,900", "--dump-dom", page.as_uri()])
        return json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom.stdout)[1]))

    return run_in_page
