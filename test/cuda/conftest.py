"""Builds programs with the CUDA toolkit that the plug-ins were built with."""

import os
import shlex
import subprocess

import pytest
from harness import LINK, PREFIX, SOURCE

pytest.register_assert_rewrite("gpu_profiles")


@pytest.fixture(scope="session")
def toolkit():
    """The flags for CUDA's headers and for libcupti."""
    flags = os.environ.get("CUPTI_BUILD_FLAGS")
    if not flags or not (PREFIX / "lib/ranktap/cuda.so").exists():
        pytest.skip("no CUDA 13 toolkit was found, or the tests were not started by make")
    return tuple(shlex.split(flags))


@pytest.fixture(scope="session")
def on_double(toolkit, build, tmp_path_factory):
    """work.c, linked with the double under the driver's name."""
    driver = tmp_path_factory.mktemp("driver") / "libcuda.so.1"
    source = SOURCE / "test/cuda/double.c"
    shared = ["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1"]
    subprocess.run(["cc", "-O1", *shared, source, "-o", driver, *toolkit], check=True)
    return build("test/cuda/work.c", link=(driver, f"-Wl,-rpath,{driver.parent}", *LINK, *toolkit))
