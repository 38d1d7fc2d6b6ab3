"""A training job in miniature. One rank's next shard never arrives, and the others wait for it."""

import os
import sys
from typing import Iterator

from collectives import World, join_world

STEP_THAT_HANGS = 17
RANK_THAT_HANGS = 2


class Dataset:
    def __init__(self, folder: str, rank: int) -> None:
        self.folder = folder
        self.rank = rank

    def path_of(self, step: int) -> str:
        if (step, self.rank) == (STEP_THAT_HANGS, RANK_THAT_HANGS):
            # A pipe that nobody writes to, in the part of a file server that has stopped answering.
            return os.path.join(self.folder, f"shard-{step}")
        return __file__

    def __getitem__(self, step: int) -> bytes:
        with open(self.path_of(step), "rb") as shard:
            return shard.read()


def batches(dataset: Dataset) -> Iterator[bytes]:
    for step in range(1000):
        if step == STEP_THAT_HANGS:
            os.write(sys.stdout.fileno(), b"at the last step\n")
        yield dataset[step]


def average_gradients(world: World, gradient: float) -> float:
    return world.all_reduce(gradient) / world.size


def train_step(world: World, weight: float, batch: bytes) -> float:
    gradient = weight - len(batch)
    return weight - 0.1 * average_gradients(world, gradient)


def train(world: World, dataset: Dataset) -> None:
    weight = 0.0
    for batch in batches(dataset):
        weight = train_step(world, weight, batch)


def main() -> None:
    world = join_world()
    train(world, Dataset(os.path.dirname(__file__), world.rank))


if __name__ == "__main__":
    main()
