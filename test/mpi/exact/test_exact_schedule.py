"""Random schedules, played by schedule.c, must be reported exactly as they were generated.

They cannot deadlock: in each round the nonblocking receives are posted first, all ranks then go
through the messages in one order, and requests are completed last. No tag is used twice.
"""

import itertools
import random
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest
from harness import INTEL_MPI
from tally import calls, check_region, check_totals, collective, received, sent

RANKS, ROUNDS, MAX_BYTES = 3, 40, 65536
ANY, PROC_NULL = -1, -2
# For each communicator of schedule.c, the world ranks that each world rank can address.
PEERS = [
    [[0, 1, 2]] * 3,
    [[2, 1, 0]] * 3,
    [[2, 0], [1], [2, 0]],
    [[1, 2], [0], [0]],
]
INTERCOMM = 3
SENDS = ["Send", "Bsend", "Ssend", "Isend", "Ibsend", "Issend", "Send_init", "Ssend_init"]
READY_SENDS = ["Rsend", "Irsend"]
POSTED_RECEIVES = ["Irecv", "Recv_init"]
ONE_AT_A_TIME = ["Wait", "Test", "Waitany", "Testany"]
ALL_AT_ONCE = ["Waitall", "Testall", "Waitsome", "Testsome"]


@dataclass
class Message:
    comm: int
    source: int
    target: int
    tag: int
    size: int
    send: str
    receive: str


class Schedule:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tags = itertools.count()
        self.lines = []
        self.expected = defaultdict(Counter)
        # For each rank's open requests: is it persistent, and what does completing it add?
        self.requests = [[] for _ in range(RANKS)]
        for _ in range(ROUNDS):
            self.add_round()

    def step(self, rank, call, comm=0, peer=0, tag=0, size=0, *, adds=()):
        self.lines.append(f"{rank} {call} {comm} {peer} {tag} {size}\n")
        if call not in ("settle", "end"):
            self.expected[call] += calls(1, *adds)

    def operation(self, rank, call, *arguments, starting=(), completing=()):
        """Credits traffic to the call that starts or completes it, which may be a later one."""
        requests = self.requests[rank]
        if call.endswith("_init"):
            self.step(rank, call, *arguments)
            self.step(rank, "Start", tag=len(requests), adds=starting)
            requests.append((True, completing))
        elif call.startswith("I"):
            self.step(rank, call, *arguments, adds=starting)
            requests.append((False, completing))
        else:
            self.step(rank, call, *arguments, adds=[*starting, *completing])

    def size(self):
        power = 1 << self.random.randrange(17)
        return self.random.choice([0, power - 1, power, self.random.randint(1, power)])

    def message(self):
        choose = self.random.choice
        comm, source = self.random.randrange(len(PEERS)), self.random.randrange(RANKS)
        target = choose(PEERS[comm][source])
        receive = choose(POSTED_RECEIVES + ["Recv", "Mrecv", "Imrecv"] * (source != target))
        send = choose(SENDS + READY_SENDS * (receive in POSTED_RECEIVES))
        return Message(comm, source, target, next(self.tags), self.size(), send, receive)

    def send(self, m):
        envelope = (m.comm, PEERS[m.comm][m.source].index(m.target), m.tag)
        traffic = [sent(m.source, m.target, m.size)]
        self.operation(m.source, m.send, *envelope, m.size, starting=traffic)

    def receive(self, m):
        peer = PEERS[m.comm][m.target].index(m.source)
        # Any tag is safe only in the common order, where the source's earlier sends are matched.
        any_tag = [(peer, ANY)] * (m.receive not in POSTED_RECEIVES)
        envelope = (m.comm, *self.random.choice([(peer, m.tag), (ANY, m.tag), *any_tag]))
        if m.receive in ("Mrecv", "Imrecv"):
            self.step(m.target, "Mprobe", *envelope)
        room = self.random.choice([m.size, MAX_BYTES])
        self.operation(m.target, m.receive, *envelope, room, completing=[received(m.size)])

    def add_proc_null(self):
        call = self.random.choice(["Send", "Issend", "Send_init", "Recv", *POSTED_RECEIVES])
        rank, comm = self.random.randrange(RANKS), self.random.randrange(len(PEERS))
        self.operation(rank, call, comm, PROC_NULL, 0, self.size())

    def add_collective(self):
        call = self.random.choice(["Bcast", "Gather", "Alltoall", "Iallreduce"])
        comm, n, pick = self.random.randrange(INTERCOMM), self.size(), self.random.randrange(6)
        for rank, group in enumerate(PEERS[comm]):
            root = pick % len(group)
            is_root, whole = group[root] == rank, n * len(group)
            moved = {
                "Bcast": (n * is_root, n * (not is_root)),
                "Gather": (n, whole * is_root),
                "Alltoall": (whole, whole),
                "Iallreduce": (n, n),
            }[call]
            self.operation(rank, call, comm, root, 0, n, starting=[collective(1, *moved)])

    def complete(self, rank):
        requests, self.requests[rank] = self.requests[rank], []
        call, keep = self.random.choice(ONE_AT_A_TIME + ALL_AT_ONCE), self.random.randrange(2)
        if call.startswith("Test") or call == "Waitsome":
            self.step(rank, "settle")
        for index in range(len(requests) if call in ONE_AT_A_TIME else 1):
            self.step(rank, call, tag=index, size=keep)
        for index, (persistent, traffic) in enumerate(requests):
            self.expected[call] = sum(traffic, self.expected[call])
            if persistent:
                self.step(rank, "Request_free", tag=index)
        self.step(rank, "end")

    def add_round(self):
        messages = [self.message() for _ in range(self.random.randint(1, 12))]
        for message in messages:
            if message.receive in POSTED_RECEIVES:
                self.receive(message)
        if any(message.send in READY_SENDS for message in messages):
            for rank in range(RANKS):
                self.step(rank, "Barrier", adds=[collective(1)])
        for message in messages:
            self.send(message)
            if message.receive not in POSTED_RECEIVES:
                self.receive(message)
        self.add_proc_null()
        self.add_collective()
        for rank in range(RANKS):
            self.complete(rank)


@pytest.mark.skipif(INTEL_MPI, reason="the player's own checks fail there without ranktap")
@pytest.mark.parametrize("seed", range(4))
def test_schedule(work, build, seed):
    schedule = Schedule(seed)
    (work / "schedule.txt").write_text("".join(schedule.lines))
    assert work.mpirun(RANKS, build("test/mpi/exact/schedule.c"), "schedule.txt").messages == []
    run = work.report()
    check_region(run, ("schedule",), schedule.expected)
    check_totals(run, [schedule.expected], ("p2p", "collective", "matrix"))
