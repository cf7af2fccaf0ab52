"""Profiles as Caliper's own Python reader shows them."""

import caliperreader


def read_records(path):
    reader = caliperreader.CaliperReader()
    reader.read(str(path))
    return reader, reader.records


def read_globals(path):
    return caliperreader.read_caliper_globals(str(path))


def read_columns(path, rank=None):
    """{path: {alias: number}}, with () for the record without a path."""
    reader, records = read_records(path)
    return {
        tuple(record.get("path", ())): {
            reader.attribute(name).get("attribute.alias"): float(value)
            for name, value in record.items()
            if name != "path" and reader.attribute(name).get("attribute.alias")
        }
        for record in records
        if record.get("spot.channel") != "timeseries"
        and record.get("mpi.rank") == (None if rank is None else str(rank))
    }


def read_timeseries(path):
    """{loop: [(first iteration, iterations, seconds, iterations a second)]}"""
    loops = {}
    for record in read_records(path)[1]:
        if record.get("spot.channel") == "timeseries":
            loops.setdefault(record["loop"], []).append(
                (
                    int(record["block"]),
                    int(record["max#sum#loop.iterations"]),
                    float(record["max#scale#time.duration.ns"]),
                    float(record["avg#ratio#loop.iterations/time.duration.ns"]),
                )
            )
    return loops
