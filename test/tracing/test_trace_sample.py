"""Traces of format 1 stay readable. This one is `scenes ring,twins,threads 3` on two ranks, with
rank 1's clock 1,000 s ahead."""

import json

import pytest
from harness import SOURCE
from printed_traces import Trace, needs_tracing

pytestmark = needs_tracing
SAMPLE = SOURCE / "test/samples/format-1/trace"


def test_format_1_opens_whole(work):
    found = json.loads(work.ranktap("analyze", "--format=json", SAMPLE).stdout)
    counts = ("ranks", "threads", "events", "messages", "bytes", "collectives", "unmatched")
    assert [found[key] for key in counts] == [2, 4, 305, 21, 276, 5, 0]
    assert found["complete"] and not any(found["checks"].values())
    clock = found["clock"]
    assert clock["violations"] == 0 and clock["error_bound"] == pytest.approx(26.816e-6)
    assert clock["offsets"][1]["seconds"] == pytest.approx(-1000.000000165, abs=1e-9)
    assert len(Trace(SAMPLE).messages()) == 21
