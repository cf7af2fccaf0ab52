"""Names get their ids in the whole trace a batch at a time, and every one arrives."""

import re
from collections import Counter

import pytest
from printed_traces import needs_tracing, otf2_print

pytestmark = needs_tracing
WAYS = pytest.mark.parametrize("way", ["", ",aggregate_across_ranks=false"])
NAMES = 9000  # More than a batch.


def record(work, build, ranks, shape, count, options):
    program = build("test/harm/large_trees.c")
    work.mpirun(ranks, program, shape, count, config=f"trace(output=trace,flush.limit=0{options})")
    return work / "trace"


@WAYS
@pytest.mark.parametrize("shape", ["regions", "same"])
def test_each_name_is_defined_once_and_every_event_has_its_own(work, build, shape, way):
    trace = record(work, build, 3, shape, NAMES, way)
    owners = range(3) if shape == "regions" else [0, 0, 0]

    defined = Counter(re.findall(r'^REGION .* Name: "(step .*?)"', otf2_print(trace, "-G"), re.M))
    assert len(defined) == NAMES * len(set(owners)) and set(defined.values()) == {1}

    entered = re.findall(r'^ENTER +(\d) .* Region: "(step .*?)"', otf2_print(trace), re.M)
    for rank, owner in enumerate(owners):
        own = [name for location, name in entered if int(location) == rank]
        assert own == [f"step {i} of {owner}" for i in range(NAMES)]


@WAYS
def test_calling_contexts_keep_their_parents_across_batches(work, build, way):
    trace = record(work, build, 2, "stacks", 1000, f",sampling,sample.frequency=2000{way}")
    pattern = r'^CALLING_CONTEXT +(\d+) +Region: "(.*?)" .*Parent: (?:".*?" <(\d+)>|UNDEFINED)'
    rows = re.findall(pattern, otf2_print(trace, "-G"), re.M)
    assert [int(number) for number, _, _ in rows] == list(range(len(rows)))
    assert len(rows) > 8192

    # The program's stacks are 41 calls of go_left and go_right, under one of wander or main.
    depths = []
    for _, name, parent in rows:
        above = depths[int(parent)] if parent else 0
        depths.append(above + name.startswith("go_"))
    assert max(depths) == 41
    assert len({(name, parent) for _, name, parent in rows}) == len(rows)
