"""Makes 1,000 writes, and prints what count_copies.c has counted."""

import ctypes
import os

ctypes.CDLL(None).cali_begin_region(b"writes")
file = os.open("small.dat", os.O_WRONLY | os.O_CREAT)
for _ in range(1000):
    os.write(file, b"x")
ctypes.CDLL(None).cali_end_region(b"writes")
print(ctypes.c_long.in_dll(ctypes.CDLL(None), "copies").value)
