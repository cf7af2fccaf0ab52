"""mpi4py on two ranks. It loads MPI long after the process starts, and finalizes at exit."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
peer = 1 - world.rank
incoming = array("d", 100 * [0])

request = world.Irecv(incoming, MPI.ANY_SOURCE)
world.Ssend(array("d", (3 + world.rank) * [1.5]), peer)
request.Wait()
world.Allreduce(MPI.IN_PLACE, incoming)
assert incoming[2] == 3

# An object travels as its pickle, and is received through a matched probe.
MPI.pickle.PROTOCOL = 4
if world.rank == 0:
    world.send("text", 1)
else:
    assert world.recv(source=0) == "text"
