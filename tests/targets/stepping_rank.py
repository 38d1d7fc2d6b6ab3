"""Takes steps under 40 frames. Once the file in argv[1] exists it hangs, on stdin if argv[2] is "ask"."""

import os
import sys
import threading
import time

FRAMES = 40


def forward(step):
    loss = 1 / (step + os.getpid())
    time.sleep(0.13)
    return loss


def backward(step):
    time.sleep(0.08)


def ask():
    password = "hunter2"
    return sys.stdin.readline() == password


def wait_for_peer():
    threading.Event().wait()


def train():
    os.write(1, f"ready {os.getpid()}\n".encode())
    step = 0
    while not os.path.exists(sys.argv[1]):
        step += 1
        forward(step)
        backward(step)
    if sys.argv[2:] == ["ask"]:
        ask()
    wait_for_peer()


def descend(levels):
    if levels > 1:
        descend(levels - 1)
    else:
        train()


descend(FRAMES - 3)
