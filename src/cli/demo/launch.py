"""Starts the demo's job, prints a line once it hangs, and cleans up when standard input closes.

Usage: launch.py VIEWER_PID. It runs on Python 3.6 and later.
"""

import contextlib
import ctypes.util
import itertools
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from typing import Dict, List, Optional

SIZE = 4
START_SECONDS = 20
FOLDER = os.path.dirname(os.path.abspath(__file__))
TRAIN = [sys.executable, "-B", os.path.join(FOLDER, "train.py")]
# Inside an allocation or another job, these would send the demo to other hosts or give it a rank.
FOREIGN = ("SLURM", "PBS_", "LSB_", "FLUX_", "PMI", "OMPI_COMM", "TORCHELASTIC", "MASTER_", "LOCAL_", "RANK")

Environment = Dict[str, str]
Processes = List["subprocess.Popen[bytes]"]


def mpi_library(mpirun: str, open_mpi: bool) -> Optional[str]:
    """The library that belongs to the launcher: beside it, or else the system's."""
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(mpirun)))
    names = ["libmpi.so.40"] if open_mpi else ["libmpi.so.12", "libmpich.so.12"]
    for folder, name in itertools.product(["lib", "lib64", "lib/release"], names):
        if os.path.exists(os.path.join(prefix, folder, name)):
            return os.path.join(prefix, folder, name)
    return names[0] if open_mpi else ctypes.util.find_library("mpich")


def start_under_mpi(environment: Environment, output: int) -> Processes:
    mpirun = shutil.which("mpirun") or shutil.which("mpiexec")
    if not mpirun:
        return []
    try:
        version = subprocess.check_output([mpirun, "--version"], stderr=subprocess.STDOUT, timeout=5)
    except (OSError, subprocess.SubprocessError):
        return []
    open_mpi = b"Open MPI" in version or b"OpenRTE" in version
    library = mpi_library(mpirun, open_mpi)
    if not library:
        return []
    options = ["--oversubscribe", "--allow-run-as-root", "--bind-to", "none"] if open_mpi else []
    settings = {"DEMO_MPI_LIBRARY": library, "OMPI_MCA_mpi_yield_when_idle": "1", "TMPDIR": FOLDER}
    settings.update(OMPI_MCA_pml="ob1", OMPI_MCA_btl="^tcp,openib,ofi,uct")
    command = [mpirun, *options, "-n", str(SIZE), *TRAIN]
    return [start(command, {**environment, **settings}, output, [])]


def start_plainly(environment: Environment, output: int) -> Processes:
    sockets: List[List[int]] = [[] for _ in range(SIZE)]
    for pair in itertools.combinations(range(SIZE), 2):
        ends = socket.socketpair()
        sockets[pair[0]].append(ends[0].detach())
        sockets[pair[1]].append(ends[1].detach())
    processes = []
    for rank, own in enumerate(sockets):
        place = {"RANK": str(rank), "WORLD_SIZE": str(SIZE), "MASTER_ADDR": "localhost"}
        place.update(MASTER_PORT=str(os.getpid()), DEMO_SOCKETS=" ".join(map(str, own)))
        processes.append(start(TRAIN, {**environment, **place}, output, own))
    return processes


def start(
    command: List[str], environment: Environment, output: int, keep: List[int]
) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=output, pass_fds=keep)


def wait_for_hang(output: int) -> bool:
    """Whether every rank has reached the step at which the job hangs."""
    deadline = time.monotonic() + START_SECONDS
    printed = b""
    while printed.count(b"at the last step") < SIZE:
        ready = select.select([output, sys.stdin.fileno()], [], [], max(deadline - time.monotonic(), 0))[0]
        if sys.stdin.fileno() in ready:
            raise SystemExit
        more = os.read(output, 4096) if ready else b""
        if not more:
            return False
        printed += more
    time.sleep(0.1)  # Each has a few calls to go before it blocks.
    return True


def end(processes: Processes) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)
        process.kill()


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    os.nice(19)  # MPI ranks spin while they wait, and this may be a shared login node.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}
    environment["DEMO_VIEWER"] = sys.argv[1]
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(shutil.rmtree, FOLDER, ignore_errors=True)
        os.mkfifo(os.path.join(FOLDER, "shard-17"))
        for start_job in (start_under_mpi, start_plainly):
            output, their_end = os.pipe()
            processes = start_job(environment, their_end)
            os.close(their_end)
            try:
                if wait_for_hang(output):
                    print("the job hangs", flush=True)
                    sys.stdin.read()
                    return
            finally:
                end(processes)
        raise SystemExit("its ranks did not come up")


if __name__ == "__main__":
    main()
