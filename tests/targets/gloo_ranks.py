"""Forks as many gloo ranks as the first argument says, after one import of PyTorch. They form pairs, in
which each waits to receive from the other. With "spin", rank 0 does that in a second thread, while its first
runs and reports each time that it was stopped."""

import os
import resource
import sys
import threading
import time

import torch
import torch.distributed as dist


def say(text):
    os.write(1, f"{text}\n".encode())


def report_pauses():
    """A pause is time in which the thread neither ran nor waited for a CPU."""
    schedstat = os.open("/proc/thread-self/schedstat", os.O_RDONLY)

    def stops():
        return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw

    def queued():
        return int(os.pread(schedstat, 128, 0).split()[1])

    def look():
        while True:
            before = stops(), queued()
            now = time.monotonic_ns()
            if before == (stops(), queued()):
                return before[0], now - before[1]

    earlier = look()
    while True:
        latest = look()
        if latest[0] != earlier[0]:
            say(f"pause {(latest[1] - earlier[1]) / 1e9}")
            latest = look()
        earlier = latest


def receive(rank):
    store = dist.FileStore(f"store-{os.getppid()}-{rank // 2}", 2)
    dist.init_process_group("gloo", store=store, rank=rank % 2, world_size=2)
    say(f"ready {rank} {os.getpid()}")
    if rank == 0 and sys.argv[2:] == ["spin"]:
        threading.Thread(target=dist.recv, args=(torch.zeros(1), 1)).start()
        report_pauses()
    dist.recv(torch.zeros(1), src=1 - rank % 2)


os.environ["GLOO_SOCKET_IFNAME"] = "lo"
for number in range(int(sys.argv[1])):
    if os.fork() == 0:
        receive(number)
os.wait()
