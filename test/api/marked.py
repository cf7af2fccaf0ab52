"""Uses each module of pycaliper. With an argument, it imports mpi4py "before" or "after" that."""

import argparse
import contextlib
import importlib
import sys

order = sys.argv[1:]
if order == ["before"]:
    importlib.import_module("mpi4py.MPI")
pycaliper = importlib.import_module("pycaliper")
marks, types = pycaliper.instrumentation, pycaliper.types


@pycaliper.annotate_function()
def fails():
    raise ValueError


manager = pycaliper.config_manager.ConfigManager()
manager.add_option_spec({"name": "cells", "query": {"local": "select max(max#n) as Cells"}})
manager.add("spot(output=own.cali,cells)")
assert not manager.error(), manager
manager.start()

parser = argparse.ArgumentParser()
parser.add_argument("-P", help="".join(manager.get_config_docstrings()))
assert "runtime-report" in parser.format_help()

marks.set_global_byname("large", 2**40)
marks.set_global_byname("text", "größe")
flags = types.CALI_ATTR_ASVALUE | types.CALI_ATTR_AGGREGATABLE
marks.Attribute("n", types.CALI_TYPE_INT, flags).set(12)
assert marks.Attribute.find_attribute("n").properties == flags

stage = pycaliper.annotation.Annotation("stage", types.CALI_ATTR_NESTED).begin("solve")
loop = pycaliper.loop.Loop("steps")
for step in range(3):
    loop.start_iteration(step)
    with contextlib.suppress(ValueError):
        fails()
    loop.end_iteration()
loop.end()
stage.end()

if order:
    world = importlib.import_module("mpi4py.MPI").COMM_WORLD
    marks.begin_region("exchange")
    world.Barrier()
    marks.end_region("exchange")
else:
    manager.flush()
