"""Debian's parallel HDF5 and h5py, under `ranktap run`."""

import subprocess
from pathlib import Path

import pytest
from harness import OPEN_MPI, PREFIX, RANKTAP, SANITIZE, timing_may_disturb

pytestmark = [
    pytest.mark.skipif(bool(SANITIZE), reason="HDF5 is not built with the sanitizer"),
    pytest.mark.skipif(
        not (PREFIX / "lib/ranktap/symbols.so").exists(), reason="needs the symbols plug-in"
    ),
]


def diagnose(work, *command):
    assert work.mpirun(2, RANKTAP, "run", "--", *command, config=None, timeout=60).messages == []
    return work.report()


def rows_site(run):
    (site,) = (site for site in run["file_sites"] if site["function"] == "write_rows")
    return [site[key] for key in ("interface", "library", "writes", "bytes_written")]


@pytest.fixture
def slabs(build):
    package = "hdf5-openmpi" if OPEN_MPI else "hdf5-mpich"
    flags = subprocess.run(
        ["pkg-config", "--cflags", "--libs", package], capture_output=True, text=True
    )
    if flags.returncode:
        pytest.skip(f"pkg-config does not find {package}")
    return build("test/mpi/real/slabs.c", tuple(flags.stdout.split()))


@timing_may_disturb
def test_rows_written_one_by_one_are_found(work, slabs):
    run = diagnose(work, slabs, 1)
    assert rows_site(run) == ["independent MPI-IO", "HDF5", 40_000, 640_000]

    (file,) = run["files"]
    assert (file["name"], file["bytes_written"]) == ("field.h5", run["file_io"]["bytes_written"])

    (finding,) = (f for f in run["findings"] if f.get("file"))
    assert (finding["code"]["function"], finding["file"]) == ("write_rows", file["path"])
    assert "20,000 independent MPI-IO writes of 16 B" in finding["evidence"]
    assert "H5Pset_dxpl_mpio" in finding["advice"]


@timing_may_disturb
def test_samples_alone_keep_the_advice_to_hdf5(work, slabs):
    config = "spot(output=run.cali,diagnose,profile.io=false)"
    work.mpirun(1, RANKTAP, "run", "--", slabs, 1, 10, config=config, timeout=60)
    advice = [f["advice"] for f in work.report()["findings"] if f["kind"] == "file_io"]
    assert advice == ["Write less often, and a whole array at a time with H5Dwrite."]


def test_one_collective_write_is_told_apart(work, slabs):
    assert rows_site(diagnose(work, slabs, 20_000)) == ["collective MPI-IO", "HDF5", 2, 640_000]


@timing_may_disturb
def test_h5py(work):
    python = "/usr/bin/python3"
    probe = [python, "-c", "import importlib.util as u; assert u.find_spec('h5py')"]
    if not OPEN_MPI or not Path(python).exists() or work.run(probe, status=None).status:
        pytest.skip("needs Debian's python3-h5py-mpi, which serves Open MPI")

    run = diagnose(work, python, Path(__file__).with_name("slabs.py"))
    assert rows_site(run) == ["independent MPI-IO", "HDF5", 10_000, 160_000]
    written = {file["name"]: file["bytes_written"] for file in run["files"]}
    assert written.keys() == {"field.h5", "own*.h5"}
    assert 1_600_000 < written["own*.h5"] < 1_620_000

    # h5py's own code takes several times as long as the writes, and would be saved too.
    (finding,) = (f for f in run["findings"] if "field.h5" in f.get("file", ""))
    assert "The layers above those calls take" in finding["evidence"]
