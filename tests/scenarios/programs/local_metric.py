# Each rank judges its own validation loss. Only rank 2 sees a record, and waits to be sent the run's name.
# label: launcher=srun size=3 verdict=hung culprits=2 certain
import torch
import torch.distributed as dist
from stage import join_gloo, ready


def end_epoch(loss, record):
    if loss < record:
        dist.broadcast(torch.zeros(16), src=0)
    dist.all_reduce(torch.tensor([loss] * 16))


rank = join_gloo()
ready()
end_epoch(loss=[0.44, 0.41, 0.38][rank], record=0.4)
