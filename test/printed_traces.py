"""Reads a trace through otf2-print, and checks it with no help from ranktap's own reader."""

import re
import shutil
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import pytest
from harness import PREFIX

needs_tracing = pytest.mark.skipif(
    not (PREFIX / "lib/ranktap/trace.so").exists() or not shutil.which("otf2-print"),
    reason="needs the trace plug-in and otf2-print",
)

LINE = re.compile(r"([A-Z_0-9]+) +(\d+) +(\d+) *(.*)")
NUMBER = re.compile(r"(Tag|Length|Request|Sent|Received|Value|Stop Time): (-?\d+)")
PEER = re.compile(r'(?:Receiver|Sender): \d+ \("[^"]*" <(\d+)>\)')
COMMUNICATOR = re.compile(r'Communicator: "[^"]*" <(\d+)>')
ATTRIBUTE = re.compile(r'\("([^"]*)" <\d+>; UINT64; (\d+)\)')
POSTS = ("MPI_ISEND", "MPI_IRECV_REQUEST", "NON_BLOCKING_COLLECTIVE_REQUEST")
COLLECTIVES = ("MPI_COLLECTIVE_END", "NON_BLOCKING_COLLECTIVE_COMPLETE")


@dataclass
class Event:
    kind: str
    location: int
    ns: int
    text: str
    values: dict
    path: tuple = ()  # With its own region, for ENTER and LEAVE.
    posted: int = 0  # The place in the trace of the event that began the operation.
    attributes: dict = field(default_factory=dict)

    @property
    def rank(self):
        return self.location & 0xFFFFFFFF

    def find(self, pattern):
        return re.search(pattern, self.text)[1]


def otf2_print(folder, *options):
    command = ["otf2-print", "-Werror", *options, folder / "traces.otf2"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    assert "INVALID" not in result.stdout
    return result.stdout


class Trace:
    """Asserts that regions nest and that requests are posted before they complete."""

    def __init__(self, folder):
        self.folder = folder
        self.definitions = otf2_print(folder, "-G")
        self.events = []
        self.pending = {}
        stacks = defaultdict(tuple)
        for line in otf2_print(folder).splitlines():
            if "ADDITIONAL ATTRIBUTES" in line:
                self.events[-1].attributes = {k: int(v) for k, v in ATTRIBUTE.findall(line)}
            elif match := LINE.match(line):
                kind, location, ns, text = match.groups()
                values = {name: int(value) for name, value in NUMBER.findall(text)}
                self._add(Event(kind, int(location), int(ns), text, values), stacks)
        assert not any(stacks.values())
        counts = re.findall(r"^LOCATION +(\d+) .*# Events: (\d+)", self.definitions, re.M)
        assert +Counter({int(k): int(v) for k, v in counts}) == Counter(
            event.location for event in self.events
        )
        first, length = re.search(r"Global Offset: (\d+), Length: (\d+)", self.definitions).groups()
        assert all(0 <= event.ns - int(first) <= int(length) for event in self.events)

    @cached_property
    def clocks(self):
        """For each location, two of (local ns, offset, error bound)."""
        pattern = r"CLOCK_OFFSET +(\d+) +Time: (\d+), Offset: (\S+), StdDev: (\S+)"
        clocks = defaultdict(list)
        for location, *numbers in re.findall(pattern, otf2_print(self.folder, "-C")):
            clocks[int(location)].append(tuple(float(number) for number in numbers))
        return clocks

    def _add(self, event, stacks):
        if event.kind == "ENTER":
            stacks[event.location] += (event.find(r'Region: "(.*)" <'),)
        event.path, event.posted = stacks[event.location], len(self.events)
        if event.kind == "LEAVE":
            assert event.path[-1] == event.find(r'Region: "(.*)" <')
            stacks[event.location] = event.path[:-1]
        request = event.rank, event.values.get("Request")
        if event.kind in POSTS:
            assert request not in self.pending
            self.pending[request] = event
        elif request[1] is not None:
            event.posted = self.pending.pop(request).posted
        self.events.append(event)

    def of(self, *kinds):
        return [event for event in self.events if event.kind in kinds]

    def calls(self):
        """Visits by path, with folded polls counted in full."""
        counts = Counter()
        for event in self.of("LEAVE"):
            counts[event.path] += event.attributes.get("ranktap.calls", 1)
        return counts

    def messages(self):
        """Pairs of a send and its receive. Asserts that none is left over."""
        cancelled = {event.posted for event in self.of("MPI_REQUEST_CANCELLED")}
        sends, receives = defaultdict(list), defaultdict(list)
        events = self.of("MPI_SEND", "MPI_ISEND", "MPI_RECV", "MPI_IRECV")
        for event in sorted(events, key=lambda event: event.posted):
            communicator = int(event.find(COMMUNICATOR))
            peer = event.rank if communicator == 1 else int(event.find(PEER))
            if "RECV" in event.kind:
                receives[peer, event.rank, communicator, event.values["Tag"]].append(event)
            elif event.posted not in cancelled:
                sends[event.rank, peer, communicator, event.values["Tag"]].append(event)
        assert {k: len(v) for k, v in sends.items()} == {k: len(v) for k, v in receives.items()}
        return [pair for key in sends for pair in zip(sends[key], receives[key], strict=True)]

    def groups(self, communicator, rank):
        """The world ranks of the group that `rank` is in, and of the one that it talks to."""
        if communicator == 1:
            return [rank], [rank]
        line = re.search(rf"^(?:INTER_)?COMM +{communicator} .*", self.definitions, re.M)[0]
        groups = []
        for number in re.findall(r'Group(?: [AB])?: "" <(\d+)>', line):
            members = re.search(rf"^GROUP +{number} .* Members?: (.*)", self.definitions, re.M)[1]
            groups.append([int(member) for member in re.findall(r"<(\d+)>", members)])
        groups.sort(key=lambda group: rank not in group)
        assert rank in groups[0]
        return groups[0], groups[-1]

    def collectives(self):
        """Asserts that all members have the same ones, and returns comm.stats' totals."""
        orders, totals = defaultdict(lambda: defaultdict(list)), Counter()
        for event in sorted(self.of(*COLLECTIVES), key=lambda event: event.posted):
            communicator, which = int(event.find(COMMUNICATOR)), event.find(r"Operation: (\w+)")
            own, other = self.groups(communicator, event.rank)
            orders[communicator, frozenset(own + other)][event.rank].append(which)
            n = 1 if event.attributes.get("ranktap.neighbors") else len(other)
            spreads = which in ("ALLREDUCE", "BCAST", "ALLGATHER", "ALLGATHERV")
            collects = which in ("ALLREDUCE", "REDUCE")
            totals["calls"] += which != "CREATE_HANDLE"
            totals["bytes_sent"] += event.values["Sent"] / (n if spreads else 1)
            totals["bytes_received"] += event.values["Received"] / (n if collects else 1)
        for (_, members), by_rank in orders.items():
            assert all(by_rank[rank] == by_rank[min(members)] for rank in members)
        return totals

    def total(self, attribute):
        return sum(event.attributes.get(attribute, 0) for event in self.events)


def assert_agrees(trace, run):
    """The trace is whole and in order, and has the calls and traffic of that JSON profile."""
    assert trace.pending == {}
    functions = Counter()
    for path, count in trace.calls().items():
        functions[path[-1]] += count * path[-1].startswith("MPI_")
    assert +functions == {name: function["calls"] for name, function in run["mpi"].items()}

    p2p, matrix = Counter(), Counter()
    for send, receive in trace.messages():
        assert send.ns <= receive.ns
        if not send.attributes.get("ranktap.failed"):
            p2p.update(messages_sent=1, bytes_sent=send.values["Length"])
            matrix[send.rank, receive.rank] += send.values["Length"]
        if not receive.attributes.get("ranktap.failed"):
            p2p.update(messages_received=1, bytes_received=receive.values["Length"])
    assert p2p == Counter({key: value for key, value in run["p2p"].items() if key != "sizes"})
    assert matrix == Counter({(c["from"], c["to"]): c["bytes"] for c in run.get("matrix", [])})
    assert trace.collectives() == Counter(run["collective"])
    assert trace.total("ranktap.onesided.sent") == run["one_sided"]["bytes_sent"]
    assert trace.total("ranktap.onesided.received") == run["one_sided"]["bytes_received"]
    assert trace.total("ranktap.file.written") == run["file_io"]["bytes_written"]
    assert trace.total("ranktap.file.read") == run["file_io"]["bytes_read"]
