"""An installed tree works once its source is gone and it has been moved."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import MPICC, OPEN_MPI, PREFIX, SOURCE, mpi_calls, regions

OTHER_MPI = "mpich" if OPEN_MPI else "openmpi"


def make(folder, *arguments, succeeds=True):
    """Without the variables that the make which runs these tests hands down."""
    outer = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "SANITIZE", "BUILD", "DESTDIR")
    outer += ("MPICXX", "MPIFC", "MPIEXEC", "TEST_MPI")
    env = {name: value for name, value in os.environ.items() if name not in outer}
    # The entries are optimised whatever CFLAGS says, and would take a third of the time.
    borrowed = [f"ENTRIES_FROM={PREFIX}"] if (PREFIX / "mpi").exists() else []
    command = ["make", "-j2", f"MPICC={MPICC}", "CFLAGS=-O0", *borrowed, *arguments]
    result = subprocess.run(
        command, cwd=folder, env=env, capture_output=True, text=True, check=False
    )
    assert (result.returncode == 0) == succeeds, result.stdout + result.stderr
    return result.stdout + result.stderr


def files_of(tree):
    return {str(path.relative_to(tree)) for path in tree.rglob("*") if not path.is_dir()}


def unpack_tarball(scratch):
    copy = scratch / "copy"
    left_out = {".git", ".venv", *(path.name for path in SOURCE.glob("build*"))}
    shutil.copytree(SOURCE, copy, ignore=lambda *_: left_out)
    make(copy, "dist")
    (tarball,) = copy.glob("ranktap-*.tar.gz")
    subprocess.run(["tar", "-xf", tarball], cwd=scratch, check=True)
    return scratch / tarball.name.removesuffix(".tar.gz")


def test_moved_trees(work, tmp_path):
    """One build is staged by DESTDIR, and then installed in a PREFIX with another LIBDIR."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    source = unpack_tarball(scratch)
    make(source, "install", "PREFIX=/opt/ranktap", f"DESTDIR={scratch}/stage")
    assert [path.name for path in (scratch / "stage").iterdir()] == ["opt"]
    assert_parts_can_be_left_out_and_all_removed(source, scratch / "used prefix")
    make(source, "install", f"PREFIX={scratch}/prefix", f"LIBDIR={scratch}/prefix/lib64/arch/")
    assert sorted(path.name for path in (scratch / "prefix").iterdir()) == [
        "bin",
        "include",
        "lib64",
        "share",
    ]

    assert_an_mpi_can_be_added(work, source, scratch / "prefix")

    moved = (scratch / "stage/opt/ranktap").rename(tmp_path / "moved")
    with_space = (scratch / "prefix").rename(tmp_path / "with space")
    shutil.rmtree(scratch)

    assert_works(work, moved, "lib")
    for path in work.folder.iterdir():
        path.unlink()
    assert_works(work, with_space, "lib64/arch")


def assert_an_mpi_can_be_added(work, source, prefix):
    """By the command that a program of that MPI is told."""
    if not any(PREFIX.glob(f"mpi/{OTHER_MPI}-*")):
        return
    work.run([f"mpicc.{OTHER_MPI}", SOURCE / "test/mpi/partial.c", "-o", "other"])
    job = [f"mpiexec.{OTHER_MPI}", "-n", 2, prefix / "bin/ranktap", "run", "./other", "wildcard"]
    (message,) = work.run(job).messages
    arguments = shlex.split(message.split("source: make ")[1])

    header = source / "lib/base/text.h"
    text = header.read_text()
    times = (header.stat().st_atime, header.stat().st_mtime)
    header.write_text(text + "\n")
    assert "from this source" in make(source, *arguments, succeeds=False)
    header.write_text(text)
    os.utime(header, times)

    make(source, *arguments)
    assert work.run(job).messages == []
    assert mpi_calls(work.report())["MPI_Send"] == 1
    (work / "run.cali").unlink()


def assert_parts_can_be_left_out_and_all_removed(source, prefix):
    others = {"bin/other", "lib/ranktap/own_plugin.so"}
    for name in others:
        (prefix / name).parent.mkdir(parents=True)
        (prefix / name).touch()

    make(source, "install", f"PREFIX={prefix}")
    whole = files_of(prefix)
    said = make(source, "install", f"PREFIX={prefix}", "WITHOUT=PAPI, calibrate")
    assert "Not built: papi, because WITHOUT names it" in said
    assert {Path(name).name for name in whole - files_of(prefix)} == {
        "papi.so",
        "ranktap-calibrate",
    }

    make(source, "uninstall", f"PREFIX={prefix}")
    assert files_of(prefix) == others
    assert list(prefix.rglob("*ranktap*")) == [prefix / "lib/ranktap"]
    assert "not installed" in make(source, "uninstall", f"PREFIX={prefix}", succeeds=False)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        (["MPICC=mpicc.none"], "'mpicc.none' cannot compile an MPI program"),
        (["WITHOUT=pappy"], "There is no part 'pappy'. The parts are: analyze"),
        (["WITH=cuda", "CUDA_HOME=/none"], "WITH names cuda, but CUDA_HOME=/none has no"),
        (["WITH=papi", "WITHOUT=papi"], "WITH names papi, but WITHOUT names it"),
        (["PREFIX=/opt/a", "LIBDIR=/usr/lib64"], "must be a folder inside PREFIX=/opt/a"),
        (["LIBDIR=lib/../.."], "must be a folder inside PREFIX"),
    ],
)
def test_a_wrong_setting_stops_make_at_once(tmp_path, setting, message):
    assert message in make(SOURCE, f"BUILD={tmp_path}", *setting, succeeds=False)


def assert_works(work, tree, lib):
    for name in (f"{lib}/libranktap.a", "include/ranktap/mode.h", "share/man/man1/ranktap-run.1"):
        assert (tree / name).is_file()
    assert not (tree / "include/caliper").exists()

    query = ["pkg-config", "--cflags", "--libs", "ranktap"]
    flags = work.run(query, env={"PKG_CONFIG_PATH": tree / lib / "pkgconfig"}).stdout
    work.run([MPICC, SOURCE / "test/mpi/ring.c", "-o", "ring", *shlex.split(flags)])
    assert work.mpirun(2, "./ring").messages == []
    assert regions(work.report())["main", "steps", "halo"]["calls"] == 20

    command = tree / "bin/ranktap"
    assert "Usage" in work.run([command, "calibrate", "--help"]).stdout
    work.run([MPICC, SOURCE / "test/mpi/partial.c", "-o", "plain"])
    config = "spot(output=run.cali,overwrite,profile.mpi),runtime-profile(output.format=json)"
    assert work.mpirun(2, command, "run", "./plain", "wildcard", config=config).messages == []
    assert mpi_calls(work.report())["MPI_Send"] == 1
    assert (work / "region_profile.json").exists(), "written by a plug-in"
    assert "MPI_Allreduce" in work.run([command, "report", "run.cali"]).stdout
