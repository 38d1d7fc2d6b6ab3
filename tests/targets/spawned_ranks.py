"""Starts its ranks itself. Usage: spawned_ranks.py HOW PER_NODE [NODES NODE]

HOW is "torch" (torch.multiprocessing.spawn; ranks set no RANK), "torch-variables", "spawn" or "fork".
"""

import multiprocessing
import os
import subprocess
import sys

from placed_rank import load_data, report_and_wait

HOW = sys.argv[1]
PER_NODE, NODES, NODE = map(int, [*sys.argv[2:], 1, 0][:3])


def work(index):
    rank = NODE * PER_NODE + index
    os.environ.update(MASTER_ADDR="node01" if NODES > 1 else "localhost", MASTER_PORT="29600")
    if HOW != "torch":
        os.environ.update(RANK=str(rank), WORLD_SIZE=str(PER_NODE * NODES))
    multiprocessing.get_context("fork").Process(target=load_data).start()
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(3600)"])
    report_and_wait(rank)


if __name__ == "__main__" and HOW.startswith("torch"):
    import torch.multiprocessing

    torch.multiprocessing.spawn(work, nprocs=PER_NODE)
elif __name__ == "__main__":
    # Last rank first, so that the order of pids is no guide.
    for index in reversed(range(PER_NODE)):
        multiprocessing.get_context(HOW).Process(target=work, args=(index,)).start()
