"""What `make` and config/setup do with other systems' compilers, libraries and package managers."""

import shutil

import pytest
from harness import MPICC, SOURCE
from test_install import make


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def value_of(expression, *settings):
    return make(SOURCE, "-s", f"--eval=show:;@echo '{expression}'", "show", *settings).strip()


@pytest.mark.parametrize(
    ("name", "others"),
    [
        ("cc", ["CC", "ftn", "srun"]),
        ("mpiicx", ["mpiicpx", "mpiifx", "mpiexec"]),
        ("mpiicc", ["mpiicpc", "mpiifort", "mpiexec"]),
        ("mpicc.other", ["mpicxx.other", "mpif90.other", "mpiexec.other"]),
        ("unheard-of", []),
    ],
)
def test_an_mpis_other_commands_follow_from_its_compilers_name(tmp_path, name, others):
    wrapper = write_script(tmp_path / name, f'exec {MPICC} "$@"')
    found = value_of("$(MPICXX) $(MPIFC) $(MPIEXEC)", f"MPICC={wrapper}")
    assert found.split() == [str(tmp_path / other) for other in others]


def test_no_compiler_is_given_a_flag_that_it_refuses(tmp_path):
    refusal = (
        'for flag; do case $flag in -fno-plt|-Wvla|-fno-lto) exit 1;; esac; done; exec {} "$@"'
    )
    compiler = write_script(tmp_path / "fussy", refusal.format("gcc"))
    wrapper = write_script(
        tmp_path / "mpicc", refusal.replace("-fno-plt", "-f*|-Wall").format(MPICC)
    )
    settings = (f"CC={compiler}", f"MPICC={wrapper}", f"BUILD={tmp_path}/build")

    backend = tmp_path / "build/mpi" / value_of("$(BACKENDS)", *settings)
    said = make(
        SOURCE, "V=1", *settings, backend / "sizes.o", tmp_path / "build/obj/mpi_exported.o"
    )
    assert "-fvisibility=hidden" in said and "-Wshadow" in said


def test_a_library_in_another_prefix_gets_a_run_path_unless_it_is_too_old(tmp_path, monkeypatch):
    monkeypatch.setenv("PKG_CONFIG_PATH", str(tmp_path))
    package = "Name: hwloc\nDescription: x\nVersion: {}\nLibs: -L/opt/hwloc/lib -lhwloc\n"

    (tmp_path / "hwloc.pc").write_text(package.format("2.4.0"))
    commands = make(
        SOURCE, "-n", f"BUILD={tmp_path}/build", tmp_path / "build/lib/ranktap/placement.so"
    )
    assert "-lhwloc -Wl,-rpath,/opt/hwloc/lib" in commands

    (tmp_path / "hwloc.pc").write_text(package.format("1.11.13"))
    assert "placement" not in value_of("$(PLUGINS_BUILT)")
    said = make(SOURCE, "-n", "WITH=placement", succeeds=False)
    assert "hwloc 1.11.13 is older than 2.0" in said


@pytest.mark.parametrize(
    ("manager", "package"), [("dnf", "elfutils-devel"), ("zypper", "libdw-devel")]
)
def test_setup_asks_for_the_missing_packages_by_that_systems_names(work, manager, package):
    """The package manager is a stand-in, and gcc alone is installed."""
    for name in ("dirname", "id", "nproc"):
        (work / name).symlink_to(shutil.which(name))
    write_script(work / "sudo", 'exec "$@"')
    write_script(work / "rpm", '[ "$3" = gcc ]')
    write_script(work / "make", 'echo make "$@"')
    write_script(work / manager, f'echo {manager} "$@"')

    said = work.run(
        [SOURCE / "config/setup", "demo"], env={"PATH": work.folder}
    ).stdout.splitlines()
    (asked,) = (line.split() for line in said if line.startswith(manager))
    assert {"install", "mpich-devel", package} <= set(asked) and "gcc" not in asked
    assert said[-1].endswith("demo")
