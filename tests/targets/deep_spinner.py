"""Computes under 40 frames of 40 functions. At each SIGUSR1 it prints what the scheduler has given it so far:
`clocks`, then the seconds on the wall, on a CPU and waiting for one, and how many turns it has had."""

import os
import signal
import time

FRAMES = 40


def tell(*_):
    wall, cpu = time.monotonic(), time.process_time()
    with open("/proc/self/schedstat") as file:
        _, waited, turns = map(int, file.read().split())
    os.write(1, f"clocks {wall} {cpu} {waited / 1e9} {turns}\n".encode())


def level39():
    os.write(1, f"ready {os.getpid()}\n".encode())
    count = 0
    while True:
        count = (count + 1) % 1000


signal.signal(signal.SIGUSR1, tell)
for level in range(1, FRAMES - 1):
    exec(f"def level{level}():\n    level{level + 1}()")
globals()["level1"]()
