"""Blocks in one way, in the present folder. Usage: blocked.py WAY. It prints what it will wait on."""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import threading
import time


def ready(subject="", pid=""):
    os.write(1, f"ready {subject}|{pid}\n".encode())


def connected_pair():
    server = socket.socket()
    server.bind(("127.0.0.1", 0))
    server.listen()
    client = socket.create_connection(server.getsockname())
    ready("127.0.0.1:{}".format(server.getsockname()[1]))
    return server, client


def stdin():
    ready()
    input()


def full_pipe():
    ready("stderr")
    os.dup2(os.pipe()[1], 2)
    os.write(2, b"x" * 10_000_000)


def empty_pipe():
    ready()
    os.read(os.pipe()[0], 1)


def fifo():
    os.mkfifo("shard-17")
    ready(os.path.abspath("shard-17"))
    with open("shard-17"):
        pass


def held_lock(take):
    path = os.path.abspath("my index")
    taken, tell = os.pipe()
    holder = os.fork()
    with open(path, "w") as file:
        if holder:
            os.read(taken, 1)
            ready(path, holder)
        take(file, fcntl.LOCK_EX)
        os.write(tell, b"x")
        time.sleep(3600)


def flock():
    held_lock(fcntl.flock)


def lockf():
    held_lock(fcntl.lockf)


def child():
    process = subprocess.Popen(["sleep", "3600"])
    ready(pid=process.pid)
    process.wait()


def receive():
    _server, client = connected_pair()
    client.recv(1)


def receive_with_timeout():
    _server, client = connected_pair()
    client.settimeout(3600)
    client.recv(1)


def send():
    _server, client = connected_pair()
    client.sendall(b"x" * 100_000_000)


def accept():
    server, _client = connected_pair()
    server.accept()
    server.accept()


def accept_with_timeout():
    server, _client = connected_pair()
    server.settimeout(3600)
    server.accept()
    server.accept()


def sleep():
    ready()
    time.sleep(3600)


def lock():
    ready()
    threading.Event().wait()


def stopped():
    ready()
    os.kill(os.getpid(), signal.SIGSTOP)


globals()[sys.argv[1]]()
