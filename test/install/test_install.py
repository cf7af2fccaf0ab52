"""An installed tree works once its source is gone and it has been moved."""

import os
import shlex
import shutil
import subprocess

from harness import MPICC, PREFIX, SOURCE, mpi_calls, regions


def make(folder, *arguments):
    """Without the variables that the make which runs these tests hands down."""
    outer = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "SANITIZE", "BUILD", "DESTDIR")
    env = {name: value for name, value in os.environ.items() if name not in outer}
    # This object is optimised whatever CFLAGS says, and would take a third of the time.
    borrowed = [f"ENTRIES_OBJECT={path}" for path in PREFIX.glob("obj/mpi_entries.o")]
    command = ["make", "-j2", f"MPICC={MPICC}", "CFLAGS=-O0", *borrowed, *arguments]
    subprocess.run(command, cwd=folder, env=env, check=True)


def unpack_tarball(scratch):
    copy = scratch / "copy"
    left_out = {".git", ".venv", *(path.name for path in SOURCE.glob("build*"))}
    shutil.copytree(SOURCE, copy, ignore=lambda *_: left_out)
    make(copy, "dist")
    (tarball,) = copy.glob("ranktap-*.tar.gz")
    subprocess.run(["tar", "-xf", tarball], cwd=scratch, check=True)
    return scratch / tarball.name.removesuffix(".tar.gz")


def test_moved_trees(work, tmp_path):
    """One build is installed twice: staged by DESTDIR, and straight into its PREFIX."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    source = unpack_tarball(scratch)
    make(source, "install", "PREFIX=/opt/ranktap", f"DESTDIR={scratch}/stage")
    assert [path.name for path in (scratch / "stage").iterdir()] == ["opt"]
    make(source, "install", f"PREFIX={scratch}/prefix")

    moved = (scratch / "stage/opt/ranktap").rename(tmp_path / "moved")
    with_space = (scratch / "prefix").rename(tmp_path / "with space")
    shutil.rmtree(scratch)

    assert_works(work, moved)
    for path in work.folder.iterdir():
        path.unlink()
    assert_works(work, with_space)


def assert_works(work, tree):
    for name in ("lib/libranktap.a", "include/ranktap/mode.h", "share/man/man1/ranktap-run.1"):
        assert (tree / name).is_file()
    assert not (tree / "include/caliper").exists()

    query = ["pkg-config", "--cflags", "--libs", "ranktap"]
    flags = work.run(query, env={"PKG_CONFIG_PATH": tree / "lib/pkgconfig"}).stdout
    work.run([MPICC, SOURCE / "test/mpi/ring.c", "-o", "ring", *shlex.split(flags)])
    assert work.mpirun(2, "./ring").messages == []
    assert regions(work.report())["main", "steps", "halo"]["calls"] == 20

    command = tree / "bin/ranktap"
    work.run([MPICC, SOURCE / "test/mpi/partial.c", "-o", "plain"])
    config = "spot(output=run.cali,overwrite,profile.mpi),runtime-profile(output.format=json)"
    assert work.mpirun(2, command, "run", "./plain", "wildcard", config=config).messages == []
    assert mpi_calls(work.report())["MPI_Send"] == 1
    assert (work / "region_profile.json").exists(), "written by a plug-in"
    assert "MPI_Allreduce" in work.run([command, "report", "run.cali"]).stdout
