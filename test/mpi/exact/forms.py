"""What forms.h makes one rank do for one collective."""

from harness import MPI_VERSION
from tally import calls, collective

UNIT_BYTES = 8


def in_all_forms(name, units_sent, units_received):
    def moving(count):
        sizes = (count * UNIT_BYTES * units for units in (units_sent, units_received))
        return calls(count, collective(count, *sizes))

    immediate = "I" + name.lower()
    if MPI_VERSION < 4:
        return {name: moving(1), immediate: moving(1), "Wait": calls(1)}

    widths = [""] if name == "Barrier" else ["", "_c"]
    case = {
        "Start": moving(len(widths)),
        "Startall": moving(len(widths)),
        "Wait": calls(3 * len(widths)),
        "Request_free": calls(len(widths)),
    }
    for width in widths:
        case[name + width] = case[immediate + width] = moving(1)
        case[f"{name}_init{width}"] = calls(1)
    return case
