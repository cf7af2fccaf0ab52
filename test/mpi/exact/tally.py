"""Expected and reported numbers in one flat form, which adds up and compares readably.

A tally is a Counter with keys such as "calls" and "p2p.bytes_sent". A case is a dict from an MPI
function, without "MPI_", to its tally; "Comm_dup/Send" is a Send made inside Comm_dup.
"""

from collections import Counter

from harness import INTEL_MPI, MPI_VERSION, OPEN_MPI, regions

KINDS = ("p2p", "collective", "one_sided", "file_io")
# These MPIs complete a persistent receive that is only asked about, so which call does so varies.
ASKING_COMPLETES = INTEL_MPI or (MPI_VERSION >= 5 and not OPEN_MPI)
# The programs poll and check themselves with these, so only their traffic is compared.
UNCOUNTED = {"Request_get_status", "Get_count", "Test_cancelled", "Error_class"}


def total(tallies):
    return sum(tallies, Counter())


def calls(count, *traffic):
    return total([Counter(calls=count), *traffic])


def sent(source, target, *sizes):
    """One message of each size, in bytes, between two world ranks."""
    tally = Counter()
    for size in sizes:
        low = 1 << size.bit_length() >> 1
        tally.update(
            {
                "p2p.messages_sent": 1,
                "p2p.bytes_sent": size,
                f"p2p.sizes.{low}-{max(2 * low - 1, 0)}": 1,
                f"matrix.{source}>{target}.messages": 1,
                f"matrix.{source}>{target}.bytes": size,
            }
        )
    return +tally


def swapped(*sizes):
    """Ranks 0 and 1 send each other one message of each size."""
    return sent(0, 1, *sizes) + sent(1, 0, *sizes)


def received(*sizes):
    return +Counter({"p2p.messages_received": len(sizes), "p2p.bytes_received": sum(sizes)})


def _operations(kind, count, bytes_sent, bytes_received):
    values = {"calls": count, "bytes_sent": bytes_sent, "bytes_received": bytes_received}
    return +Counter({f"{kind}.{key}": value for key, value in values.items()})


def collective(count, bytes_sent=0, bytes_received=0):
    return _operations("collective", count, bytes_sent, bytes_received)


def one_sided(count, bytes_sent=0, bytes_received=0):
    return _operations("one_sided", count, bytes_sent, bytes_received)


def barriers(count):
    return calls(count, collective(count))


def written(size):
    return Counter({"file_io.bytes_written": size})


def read(size):
    return Counter({"file_io.bytes_read": size})


def only(tally, *prefixes):
    return {key: value for key, value in tally.items() if key.startswith(prefixes)}


def traffic(node):
    """The tally of a run, region or function in the JSON report, without its calls."""
    tally = Counter()
    for kind in KINDS:
        for key, value in node.get(kind, {}).items():
            if key == "sizes":
                tally.update({f"p2p.sizes.{c['min']}-{c['max']}": c["messages"] for c in value})
            else:
                tally[f"{kind}.{key}"] = value
    for cell in node.get("matrix", []):
        for key in ("messages", "bytes"):
            tally[f"matrix.{cell['from']}>{cell['to']}.{key}"] += cell[key]
    return +tally


def check_region(run, path, case):
    """The region holds just the case's calls, and each node has its inclusive traffic."""
    nodes = regions(run)
    reported = {"region": dict(traffic(nodes[path]))}
    for node_path, node in nodes.items():
        if node_path[: len(path)] == path and node_path != path:
            name = "/".join(part.removeprefix("MPI_") for part in node_path[len(path) :])
            if name not in UNCOUNTED or traffic(node):
                reported[name] = {"calls": node["calls"], **traffic(node)}

    expected = {"region": only(total(case.values()), *KINDS)}
    for name, tally in case.items():
        inside = total(inner for key, inner in case.items() if key.startswith(name + "/"))
        expected[name] = {"calls": tally["calls"], **only(tally + inside, *KINDS)}

    if ASKING_COMPLETES and reported.pop("Request_get_status", None):
        for tallies in (reported, expected):
            for name in (name for name in tallies if name.startswith(("Wait", "Test"))):
                tallies[name] = tallies[name]["calls"]
    assert reported == expected


def check_totals(run, cases, kinds):
    """The run and each MPI function have the cases' traffic of these kinds, and no more."""
    functions = {}
    for case in cases:
        for name, tally in case.items():
            functions.setdefault("MPI_" + name.split("/")[-1], Counter()).update(tally)
    assert only(traffic(run), *kinds) == only(total(functions.values()), *kinds)

    kinds = [kind for kind in kinds if kind != "matrix"]
    for name in functions.keys() | run["mpi"].keys():
        if ASKING_COMPLETES and name.startswith(("MPI_Wait", "MPI_Test", "MPI_Request_get_status")):
            continue
        assert only(traffic(run["mpi"][name]), *kinds) == only(functions.get(name, {}), *kinds), (
            name
        )
