"""Writes small profiles as Caliper's spot config would."""

import re

STATISTICS = ("min", "max", "avg", "sum")


def escape(value):
    return re.sub(r"([\\,=])", r"\\\1", str(value))


def write_spot(path, seconds, ranks=2, metadata=None):
    """A file in spot's form, with one top-level region for each name in `seconds`."""
    lines = [
        "__rec=node,id=12,attr=10,data=276,parent=3",
        "__rec=node,id=13,attr=8,data=region,parent=12",
        "__rec=node,id=14,attr=10,data=2113,parent=5",
        "__rec=node,id=15,attr=10,data=512,parent=1",
        "__rec=node,id=16,attr=8,data=mpi.world.size,parent=15",
        f"__rec=node,id=17,attr=16,data={ranks}",
    ]
    for number, name in enumerate([*STATISTICS, "avg.count"], 20):
        lines.append(
            f"__rec=node,id={number},attr=8,data={name}#inclusive#sum#time.duration,parent=14"
        )
    for number, (name, time) in enumerate(seconds.items(), 30):
        lines.append(f"__rec=node,id={number},attr=13,data={escape(name)}")
        lines.append(
            f"__rec=ctx,ref={number},attr=20=21=22=23=24,"
            f"data={time}={time}={time}={ranks * time}={ranks}"
        )
    references = "17"
    if metadata:
        lines.append("__rec=node,id=10000,attr=10,data=512,parent=3")
    for number, (key, value) in enumerate((metadata or {}).items(), 10001):
        lines.append(f"__rec=node,id={2 * number},attr=8,data={escape(key)},parent=10000")
        lines.append(f"__rec=node,id={2 * number + 1},attr={2 * number},data={escape(value)}")
        references += f"={2 * number + 1}"
    path.write_text("\n".join([*lines, f"__rec=globals,ref={references}\n"]))
