# The script expects three ranks and two were started. Those two are innocent; rank 2 does not exist.
# label: launcher=srun size=2 verdict=hung culprits=none|2
import os

import torch.distributed as dist
from stage import ready

GPUS_IN_CONFIG = 3

ready()
dist.init_process_group("gloo", rank=int(os.environ["SLURM_PROCID"]), world_size=GPUS_IN_CONFIG)
