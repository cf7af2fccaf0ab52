"""Numbers stay exact when a call's communicator and datatypes are freed before it returns."""

import pytest
from harness import LINK, regions
from printed_traces import Trace, assert_agrees, needs_tracing
from tally import (
    KINDS,
    collective,
    one_sided,
    only,
    received,
    sent,
    swapped,
    total,
    traffic,
    written,
)

SOURCE = "test/mpi/exact/freed.c"
ROUNDS = 2

MESSAGES = swapped(24) + received(24, 24)
# Each rank broadcasts twice with the objects that take over the handles.
SUCCESSORS = collective(4, 4 * 400)
# What both ranks move in one round, beside that.
CASES = dict(
    exchange=MESSAGES,
    posted_send=MESSAGES,
    persistent_send=MESSAGES,
    posted_wildcard=MESSAGES,
    completed_wildcard=MESSAGES,
    matched_probe=MESSAGES,
    gather=collective(2, 24, 24),
    array_of_types=collective(2, 48, 48),
    neighbours=collective(2, 24, 24),
    one_sided=one_sided(2, 48),
    file=written(48),
    creation=collective(2),
)


@pytest.fixture
def program(build):
    hooks = build(SOURCE, ("-DHOOKS", "-shared", "-fPIC"))
    return build(SOURCE, (*LINK, hooks))


def assert_exact(run, freed_by):
    cases = dict(CASES)
    if freed_by == "thread":
        cases["blocked_send"] = sent(0, 1, 24, 0) + sent(1, 0, 0) + received(24, 0, 0)
    nodes = regions(run)
    for name, case in cases.items():
        assert dict(traffic(nodes[name,])) == only(total(ROUNDS * [case + SUCCESSORS]), *KINDS), (
            name
        )
    assert only(traffic(run), "matrix") == only(total(ROUNDS * [*cases.values()]), "matrix")


@pytest.mark.parametrize("freed_by", ["thread", "callback"])
def test_counted(work, program, freed_by):
    assert work.mpirun(2, program, freed_by).messages == []
    assert_exact(work.report(), freed_by)


@needs_tracing
@pytest.mark.parametrize("freed_by", ["thread", "callback"])
def test_traced(work, program, freed_by):
    assert work.mpirun(2, program, freed_by, config="trace(output=trace)").messages == []
    run = work.report("trace/profile.cali")
    assert_exact(run, freed_by)
    trace = Trace(work / "trace")
    assert len(list(trace.messages())) == run["p2p"]["messages_sent"]
    if (
        freed_by == "thread"
    ):  # A send is stamped after its callbacks, so its receive may seem early.
        assert_agrees(trace, run)
