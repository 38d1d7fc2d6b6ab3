# The first stage sends its skip connection first, but the last stage wants the middle one's output first.
# label: launcher=srun size=3 verdict=hung culprits=0-2 certain
import torch
import torch.distributed as dist
from stage import join_gloo, ready

activations = torch.zeros(128)


def encoder():
    dist.send(activations, dst=2)
    dist.send(activations, dst=1)


def bottleneck():
    dist.recv(activations, src=0)
    dist.send(activations, dst=2)


def decoder():
    dist.recv(activations, src=1)
    dist.recv(activations, src=0)


run_stage = [encoder, bottleneck, decoder][join_gloo()]
ready()
run_stage()
