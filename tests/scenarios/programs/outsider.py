"""Processes that are no part of the job, but that it depends on. The argument names the role."""

import fcntl
import signal
import socket
import sys
import time

from stage import ready

ADDRESS = ("127.0.0.1", 8642)


def lock_holder():
    with open("cache.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        ready()
        signal.pause()


def take_request():
    with socket.create_server(ADDRESS) as server:
        ready()
        client, _ = server.accept()
    client.recv(4096)
    return client


def silent_server():
    with take_request():
        signal.pause()


def slow_server():
    with take_request() as client:
        client.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 900000000\r\n\r\n")
        while True:
            client.sendall(bytes(8192))
            time.sleep(0.1)


{role.__name__: role for role in (lock_holder, silent_server, slow_server)}[sys.argv[1]]()
