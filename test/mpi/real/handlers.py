"""Uses Python's signals, threads and children while MPI runs, and prints what it finds."""

import faulthandler
import hashlib
import signal
import subprocess
import threading
import time

from mpi4py import MPI

found = [signal.getsignal(number) for number in sorted(signal.valid_signals())]
faulthandler.enable()
for number in (signal.SIGURG, signal.SIGPROF, signal.SIGTERM):
    found.append(signal.signal(number, lambda number, _: found.append(number)))

worker = threading.Thread(target=hashlib.pbkdf2_hmac, args=("sha256", b"a", b"b", 500000))
worker.start()
found.append(sum(i * i for i in range(2000000)))
worker.join()

time.sleep(0.1)
signal.raise_signal(signal.SIGTERM)
found.append(subprocess.run(["sh", "-c", "kill -TERM $$"]).returncode)
everyones = MPI.COMM_WORLD.gather(repr(found))
if MPI.COMM_WORLD.rank == 0:
    print(everyones)
