# Rank 1 finds its output already there and exits with success, before the others have met it.
# label: launcher=torchrun size=3 verdict=hung culprits=1 certain
import os
import sys

from stage import join_gloo, ready

if os.environ["RANK"] == "1":
    ready()
    sys.exit()

import torch.distributed as dist

ready()
join_gloo()
dist.barrier()
