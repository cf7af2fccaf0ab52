"""The programs of test/mpi/exact give whole traces, which agree with their profiles."""

import csv
import json

import pytest
from harness import FULL, LINK, MPI_VERSION, SOURCE
from printed_traces import Trace, assert_agrees, needs_tracing

pytestmark = needs_tracing
BOTH = FULL + ",trace(output=trace)"
NEED_MPI_4 = {"large_count", "persistent_coll", "partitioned", "session"}

with open(SOURCE / "test/mpi/exact/expected.tsv", newline="") as table:
    RANKS = {row["case"]: row["ranks"] for row in csv.DictReader(table, delimiter="\t")}


def assert_whole(work):
    trace = Trace(work / "trace")
    assert_agrees(trace, work.report())
    analysis = json.loads(work.ranktap("analyze", "--format=json", "trace").stdout)
    assert (analysis["messages"], analysis["clock"]["violations"]) == (
        len(list(trace.messages())),
        0,
    )
    assert analysis["clock"]["collective_violations"] == 0
    assert {name: count for name, count in analysis["checks"].items() if count} == {}
    assert analysis["ideal"] <= analysis["measured"]


@pytest.mark.parametrize("case", [case for case in RANKS if not case.startswith("end_")])
def test_case(work, build, case):
    if case in NEED_MPI_4 and MPI_VERSION < 4:
        pytest.skip("needs MPI 4")
    program, _, argument = case.rpartition(":")
    built = build(f"test/mpi/exact/{program}.f90" if program else "test/mpi/exact/hard_cases.c")
    assert work.mpirun(RANKS[case], built, argument, config=BOTH).messages == []
    assert_whole(work)


@pytest.mark.parametrize(
    ("program", "ranks"),
    dict(
        callbacks=2,
        collectives=3,
        completion=2,
        files=2,
        messages=2,
        neighbours=3,
        one_sided=2,
        threads=2,
    ).items(),
)
def test_every_form_of_call(work, build, program, ranks):
    built = build(f"test/mpi/exact/{program}.c", (*LINK, "-O2"))
    assert work.mpirun(ranks, built, config=BOTH, timeout=300).messages == []
    assert_whole(work)
