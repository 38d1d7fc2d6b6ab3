"""A rank that sets variables and loads libraries as it runs. Usage: settled_rank.py [RANK:ACTION]...

An action is NAME=VALUE, or the path of a library. The rank * stands for all.
"""

import ctypes
import os
import sys
import time

rank = os.environ.get("SLURM_PROCID") or os.environ.get("PMI_RANK", "0")
for argument in sys.argv[1:]:
    who, _, action = argument.partition(":")
    if who not in ("*", rank):
        continue
    if "=" in action:
        name, _, value = action.partition("=")
        os.environ[name] = value.format(rank=rank, host=os.uname().nodename)
    else:
        ctypes.CDLL(action)
os.write(1, f"ready {os.getpid()}\n".encode())
time.sleep(3600)
