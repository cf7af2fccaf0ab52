"""The helper threads of the default run leave the program alone."""

import pytest
from harness import LINK, SANITIZE

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="the sanitizers have threads of their own")


@pytest.mark.parametrize("case", ["lowest_descriptor", "loaders_list"])
def test_the_program_ends_well(work, build, case):
    program = build("test/harm/helpers.c", (*LINK, "-D_GNU_SOURCE"))
    work.mpirun(1, program, case, config="spot(output=run.cali,diagnose)", timeout=30)
    assert work.report()["complete"]
