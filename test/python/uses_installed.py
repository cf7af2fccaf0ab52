import importlib
import sys

from tiny_mpi import mpi, start

sys.path.insert(0, sys.argv[2])
installed = importlib.import_module("installed")

start()
getattr(installed, sys.argv[3])()
mpi.MPI_Finalize()
