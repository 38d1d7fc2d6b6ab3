"""A whole interpreter that imports `ranktop.dist` and asks for its rank, against one that imports torch's."""

from collections.abc import Iterator

from figures import Figure, speed_up
from support import dist, tools
from workload import Site, race


def measure(site: Site) -> Iterator[Figure]:
    python = [
        "env",
        f"PYTHONPATH={dist.package(site.host)}",
        "PMI_RANK=5",
        "PMI_SIZE=8",
        tools.torch_python(),
        "-c",
    ]
    ours, peer = race(
        site.host,
        5,
        [[*python, "import ranktop.dist; print(ranktop.dist.get_rank())"]],
        [[*python, "import torch.distributed"]],
    )
    if ours.output != "5\n":
        raise AssertionError(f"expected rank 5, and got {ours.output!r}")
    yield speed_up(
        "import and get_rank()", ours.seconds, "import torch.distributed", peer.seconds, at_least=10
    )
