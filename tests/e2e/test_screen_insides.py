"""Native frames, variables, tasks, waits and children, as the whole program shows them."""

import re

import pytest

from support import tools
from support.waiting import wait_until

SIZE = 3

BARRIER_C = """\
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    dprintf(1, "ready %d %d\\n", rank, getpid());
    if (rank == 1) pause();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""

BARRIER_PYTHON = """\
import os, signal
from mpi4py import MPI

os.write(1, f"ready {MPI.COMM_WORLD.rank} {os.getpid()}\\n".encode())
if MPI.COMM_WORLD.rank == 1:
    signal.pause()
MPI.COMM_WORLD.Barrier()
"""

# mpi4py is built for one MPI library, and none of ours is for MPICH.
BARRIER_CTYPES = """\
import ctypes, os, signal

mpi, world, rank = ctypes.CDLL("libmpich.so.12", ctypes.RTLD_GLOBAL), 0x44000000, os.environ["PMI_RANK"]
mpi.MPI_Init(None, None)
os.write(1, f"ready {rank} {os.getpid()}\\n".encode())
if rank == "1":
    signal.pause()
mpi.MPI_Barrier(world)
"""

TRAIN = """\
import asyncio, os, sys, time

async def prefetch():
    await asyncio.sleep(3600)

def worker_loop():
    time.sleep(3600)

async def train(step):
    token = "hunter" + str(step // 1000 + 1)
    tasks = [asyncio.create_task(prefetch()) for _ in range(3)]
    await asyncio.sleep(0)
    os.write(1, b"ready\\n"); sys.stdin.readline()

if os.fork() == 0:
    worker_loop()
asyncio.run(train(int(sys.argv[1])))
"""


def start_waiters(here, mpi, language):
    """The options that choose the ranks of a job, of which rank 1 never comes to the barrier."""
    library = tools.mpi(mpi)
    if language == "python":
        program = [
            library.python,
            here.write("barrier.py", BARRIER_CTYPES if mpi == "mpich" else BARRIER_PYTHON),
        ]
    else:
        program = [here.folder / "barrier"]
        source = here.write("barrier.c", BARRIER_C)
        here.output(library.compiler, "-g", source, "-o", *program, env={"OMPI_CC": "cc"})
    reports = here.start(*library.command(SIZE, *program)).ready(SIZE)
    return [f"--pid={report.split()[1]}" for report in sorted(reports)]


@pytest.mark.parametrize("language", ["c", "python"])
@pytest.mark.parametrize("mpi", tools.MPIS)
def test_spinning_waiters_form_one_group(here, mpi, language):
    options = [*start_waiters(here, mpi, language), "--native"]

    def groups():
        found = here.json("once", *options)["groups"]
        return [(group["ranks"], group["frames"] and group["frames"][-1]["function"]) for group in found]

    def have_arrived():
        return re.search("0,2.*MPI_Barrier", str(groups()[0]))

    wait_until(have_arrived, lambda: f"ranks 0 and 2 in the barrier: {groups()}")
    for _ in range(5):
        assert have_arrived()
    text = here.ranktop("once", *options).checked().stdout
    assert "frames below are left out" in text
    assert re.search(r"> \S*Barrier\(", text), "the line of source"


def test_keys_take_a_new_look_at_once(here):
    script = here.write("train.py", TRAIN)
    ranks = [here.start(tools.python(), script, step) for step in ("1041", "1041", "1040")]
    for rank in ranks:
        rank.ready()
    pids = [f"--pid={rank.pid}" for rank in ranks]
    terminal = here.terminal(here.program, *pids, "--refresh", "3600", rows=60)
    terminal.wait_for("3 children")
    terminal.wait_for("worker_loop")
    terminal.wait_for("» reading stdin")
    terminal.press("v")
    assert "hunter2" not in terminal.wait_for("step = 1041 on 0-1, 1040 on 2")
    terminal.press("S")
    terminal.wait_for("hunter2")
    terminal.press("v", "a")
    assert "hunter2" not in terminal.wait_for("9 tasks")
    terminal.press("a", "b")
    terminal.wait_for(re.compile(r"· \S*read +(libc|read\.c)"))
