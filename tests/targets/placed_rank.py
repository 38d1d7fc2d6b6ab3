"""A rank that says where it is, then sleeps. Usage: placed_rank.py RANK_VARIABLE [WORD...]

With the word "workers" it first starts what ranks start: a forked loader, a spawned one and a shell command.
"""

import multiprocessing
import os
import socket
import subprocess
import sys
import time


def load_data():
    time.sleep(3600)


def start_workers():
    for method in ("fork", "spawn"):
        multiprocessing.get_context(method).Process(target=load_data).start()
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(3600)"])


def report_and_wait(rank):
    os.write(1, f"ready {rank} {socket.gethostname()} {os.getpid()}\n".encode())
    time.sleep(3600)


if __name__ == "__main__":
    if "workers" in sys.argv:
        start_workers()
    report_and_wait(os.environ[sys.argv[1]])
