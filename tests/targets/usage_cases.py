"""Processes that use a known amount of something. Usage: usage_cases.py CASE [ARGUMENT...]"""

import os
import signal
import sys
import threading
import time

MEGABYTE = 1000 * 1000


def ready(*words):
    print("ready", *words, flush=True)


def rest():
    while True:
        time.sleep(60)


def burn(seconds):
    end = time.process_time() + float(seconds)
    while time.process_time() < end:
        pass


def in_child(work):
    pid = os.fork()
    if pid == 0:
        work()
        os._exit(0)
    return pid


def idle(*_):
    ready(os.getpid())
    rest()


def family():
    """Three processes that share 100 MB, with five threads between them."""
    shared = b"x" * (100 * MEGABYTE)
    children = [in_child(rest) for _ in range(2)]
    for _ in range(2):
        threading.Thread(target=rest, daemon=True).start()
    ready(os.getpid(), *children, len(shared))
    rest()


def brief_children(count, seconds):
    """After a line of input, children burn so much CPU each, in turn."""
    ready()
    input()
    for _ in range(int(count)):
        os.waitpid(in_child(lambda: burn(seconds)), 0)
    print("done", flush=True)
    rest()


def orphan(seconds):
    """A grandchild burns CPU once its parent has ended, which that does after a line of input."""

    def grandchild(parent):
        while os.getppid() == parent:
            time.sleep(0.01)
        burn(seconds)
        print("done", flush=True)
        rest()

    def child():
        parent = os.getpid()
        in_child(lambda: grandchild(parent))
        ready()
        input()

    os.waitpid(in_child(child), 0)
    rest()


def writer(path, megabytes):
    ready()
    input()
    with open(path, "wb") as file:
        file.write(os.urandom(int(megabytes) * MEGABYTE))
        os.fsync(file.fileno())
    with open("/proc/self/io") as counters:
        print("done", dict(line.split() for line in counters)["write_bytes:"], flush=True)
    rest()


def work(seconds, megabytes, status):
    held = b"x" * (int(megabytes) * MEGABYTE)
    burn(seconds)
    print("worked", len(held), flush=True)
    sys.exit(int(status))


def spin():
    ready(os.getpid())
    burn(600)


def heavy_rank(variable, heavy):
    """One rank holds 120 MB more than the others."""
    held = b"x" * (120 * MEGABYTE if os.environ[variable] == heavy else 0)
    ready(len(held))
    rest()


def holder(path):
    with open(path, "w"):
        ready(os.getpid())
        rest()


def signal_counter():
    """Ends, with the number of SIGINTs as its status, at SIGTERM or a line of input."""
    interrupts = []

    def count(*_):
        interrupts.append(1)
        print("interrupt", len(interrupts), flush=True)

    signal.signal(signal.SIGINT, count)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(len(interrupts)))
    ready()
    input()
    sys.exit(len(interrupts))


globals()[sys.argv[1]](*sys.argv[2:])
