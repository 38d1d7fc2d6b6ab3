"""A rank. Rank 1 ends up holding the lock on its memory map for ever, as on a mount that hangs.

Usage: locked_map.py FOLDER, where FOLDER is a file system that may be frozen.
"""

import ctypes
import mmap
import os
import subprocess
import sys
import threading
import time

from placed_rank import report_and_wait

rank = os.environ["OMPI_COMM_WORLD_RANK"]
if rank == "1":
    libc = ctypes.CDLL(None)
    with open(os.path.join(sys.argv[1], "data"), "w+b") as file:
        file.truncate(4096)
        mapping = mmap.mmap(file.fileno(), 4096)
    address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(mapping)))
    subprocess.check_call(["fsfreeze", "--freeze", sys.argv[1]])
    writer = threading.Thread(target=libc.memset, args=(address, 1, 1))
    writer.start()
    with open(f"/proc/self/task/{writer.native_id}/stat") as stat:
        while os.pread(stat.fileno(), 100, 0).split()[2] != b"D":
            time.sleep(0.01)
    os.write(1, f"ready 1 {os.uname().nodename} {os.getpid()}\n".encode())
    libc.mprotect(address, 4096, mmap.PROT_READ)
report_and_wait(rank)
