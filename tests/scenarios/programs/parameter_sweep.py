# Tasks on three hosts that never talk to each other. Each waits for a device, then appends a result.
# label: launcher=srun size=3 hosts=3 verdict=healthy
import os
import time

from stage import ready


def evaluate(seed):
    time.sleep(0.3)
    return seed * 7 % 13


ready()
with open(f"scores-{os.environ['SLURM_PROCID']}.csv", "w") as scores:
    for seed in range(10**9):
        print(seed, evaluate(seed), sep=",", file=scores, flush=True)
