"""Fixtures for the tests of counters and top-down."""

import ctypes
import os
import platform
import struct
import subprocess

import pytest
from harness import LINK, PREFIX, SANITIZE, SOURCE


@pytest.fixture(scope="session")
def papi():
    if not (PREFIX / "lib/ranktap/papi.so").exists():
        pytest.skip("the PAPI plug-in was not built")


@pytest.fixture(scope="session")
def faults(build, papi):
    if SANITIZE:
        pytest.skip("sanitizers take page faults of their own")
    return build("test/counters/faults.c")


@pytest.fixture(scope="session")
def feed(build, papi):
    return build("test/counters/feed.c", link=(*LINK, "-lsde"))


def may_open_perf_events():
    perf_event_open, software, page_faults, user_only = 298, 1, 2, 0x60
    event = struct.pack("IIQ24xQ", software, 64, page_faults, user_only).ljust(64, b"\0")
    descriptor = ctypes.CDLL(None).syscall(perf_event_open, event, 0, -1, -1, ctypes.c_ulong(0))
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


@pytest.fixture(scope="session")
def pmu(tmp_path_factory, faults):
    """pmu(HALF=1) gives the words that start a program on a stand-in for Skylake's PMU."""
    if platform.machine() != "x86_64" or not may_open_perf_events():
        pytest.skip("the stand-in PMU needs x86 and perf_event_open")
    library = tmp_path_factory.mktemp("pmu") / "fake_pmu.so"
    source = SOURCE / "test/counters/fake_pmu.c"
    subprocess.run(["cc", "-O1", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return lambda **settings: [
        "env",
        f"LD_PRELOAD={library}",
        "LIBPFM_FORCE_PMU=skx",
        *(f"PMU_{name}={value}" for name, value in settings.items()),
    ]
