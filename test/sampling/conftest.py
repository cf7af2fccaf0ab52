"""Programs built as users build them for speed: -O2, without frame pointers."""

import pytest
from harness import LINK, PREFIX

OPTIMISED = ("-O2", "-fomit-frame-pointer", "-fopenmp", *LINK)


@pytest.fixture(autouse=True)
def needs_names():
    if not (PREFIX / "lib/ranktap/symbols.so").exists():
        pytest.skip("the symbols plug-in was not built")


@pytest.fixture
def program(build):
    return lambda name, *flags: build(f"test/sampling/{name}", (*OPTIMISED, *flags))
