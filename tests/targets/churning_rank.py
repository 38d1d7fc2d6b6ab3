"""Wanders among some hundred stacks. Its threads and children come and go, and odd ranks do not last.

The arguments are the variable with its rank, and the seconds that an odd rank lives. It then runs itself
again with exec, or exits for its wrapper to restart it.
"""

import os
import random
import sys
import threading
import time

RANK = int(os.environ[sys.argv[1]])
LIFETIME = float(sys.argv[2])
PAUSE = min(0.2, LIFETIME / 4)


def load(depth):
    wander(depth)


def forward(depth):
    wander(depth)


def backward(depth):
    wander(depth)


def wander(depth):
    if depth == 0:
        time.sleep(PAUSE * random.random())
    else:
        random.choice([load, forward, backward])(depth - 1)


def take_step():
    child = os.fork()
    if child == 0:
        wander(3)
        os._exit(0)
    helper = threading.Thread(target=wander, args=(2,))
    helper.start()
    for _ in range(5):
        wander(random.randrange(2, 5))
    helper.join()
    os.waitpid(child, 0)


os.write(1, f"ready {RANK} {os.uname().nodename} {os.getpid()}\n".encode())
end = time.monotonic() + LIFETIME
while RANK % 2 == 0 or time.monotonic() < end:
    take_step()
if random.random() < 0.5:
    os.execv(sys.executable, [sys.executable, *sys.argv])
