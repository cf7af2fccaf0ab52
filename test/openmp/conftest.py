"""Programs built for each OpenMP runtime."""

import os
import shutil

import pytest
from harness import MPICC, PREFIX, SANITIZE


@pytest.fixture(autouse=True)
def needs_plain_build():
    if SANITIZE:
        pytest.skip("the OpenMP runtimes are not built with the sanitizer")
    if not (PREFIX / "lib/ranktap/symbols.so").exists():
        pytest.skip("the symbols plug-in was not built")


@pytest.fixture(scope="session")
def clang(tmp_path_factory):
    """MPI's compiler wrapper, with clang behind it."""
    if not shutil.which("clang"):
        pytest.skip("needs clang and libomp-dev")

    base = tmp_path_factory.getbasetemp()
    path = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "mpiclang"
    draft = base / "mpiclang.new"
    draft.write_text(f'#!/bin/sh\nMPICH_CC=clang OMPI_CC=clang exec {MPICC} "$@"\n')
    draft.chmod(0o755)
    draft.replace(path)
    return str(path)


@pytest.fixture(params=["libgomp", "libomp"])
def compiler(request):
    """For the fixture `build`."""
    return request.getfixturevalue("clang") if request.param == "libomp" else None
