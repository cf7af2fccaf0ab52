"""An installed tree works once its source is gone and it has been moved."""

import os
import shlex
import shutil
import subprocess

import pytest
from harness import MPICC, SOURCE, mpi_calls, regions


def make(folder, *arguments):
    """Without the variables that the make which runs these tests hands down."""
    outer = ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "SANITIZE", "BUILD", "DESTDIR")
    env = {name: value for name, value in os.environ.items() if name not in outer}
    command = ["make", "-j2", f"MPICC={MPICC}", "CFLAGS=-O0", *arguments]
    subprocess.run(command, cwd=folder, env=env, check=True)


def install_from_tarball(scratch):
    copy = scratch / "copy"
    left_out = {".git", ".venv", *(path.name for path in SOURCE.glob("build*"))}
    shutil.copytree(SOURCE, copy, ignore=lambda *_: left_out)
    make(copy, "dist")
    (tarball,) = copy.glob("ranktap-*.tar.gz")
    subprocess.run(["tar", "-xf", tarball], cwd=scratch, check=True)
    source = scratch / tarball.name.removesuffix(".tar.gz")
    make(source, "install", "PREFIX=/opt/ranktap", f"DESTDIR={scratch}/stage")
    assert [path.name for path in (scratch / "stage").iterdir()] == ["opt"]
    return scratch / "stage/opt/ranktap"


def install_from_clone(scratch):
    if not (SOURCE / ".git").exists():
        pytest.skip("this is not a git checkout")
    subprocess.run(["git", "clone", "-q", SOURCE, scratch / "clone"], check=True)
    make(scratch / "clone", "install", f"PREFIX={scratch}/prefix")
    return scratch / "prefix"


@pytest.mark.parametrize(
    ("install", "folder"), [(install_from_tarball, "moved"), (install_from_clone, "with space")]
)
def test_a_moved_tree(work, tmp_path, install, folder):
    scratch, tree = tmp_path / "scratch", tmp_path / folder
    scratch.mkdir()
    install(scratch).rename(tree)
    shutil.rmtree(scratch)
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
