"""The scenarios, as the `label:` lines of their programs describe them."""

import re
from dataclasses import dataclass
from pathlib import Path

PROGRAMS = Path(__file__).with_name("programs")
LAUNCHERS = ("openmpi4", "openmpi5", "mpich", "torchrun", "srun")
VERDICTS = ("hung", "busy", "slow", "healthy")

_SETTINGS = {"launcher", "size", "hosts", "verdict", "culprits", "outsider"}
_FLAGS = {"certain", "quick", "late", "stripped", "spins", "partition"}

Ranks = frozenset[int]


@dataclass(frozen=True)
class Scenario:
    source: Path
    launcher: str
    size: int
    hosts: int
    verdict: str
    culprits: tuple[Ranks, ...]  # any one of these is right
    outsider: str | None  # a role of programs/outsider.py
    flags: frozenset[str]
    label: str

    @property
    def name(self) -> str:
        return self.source.stem


def parse_ranks(text: str) -> Ranks:
    """Reads `0-2,5` or `none`."""
    spans = [] if text == "none" else [part.split("-") for part in text.split(",")]
    return frozenset(rank for span in spans for rank in range(int(span[0]), int(span[-1]) + 1))


def read_scenario(source: Path) -> Scenario | None:
    """None for a file without a label."""
    found = re.search(r"(?m)^(?:#|//|!) label: (.*)$", source.read_text())
    if not found:
        return None
    words = found[1].split()
    settings = dict(word.split("=", 1) for word in words if "=" in word)
    flags = frozenset(word for word in words if "=" not in word)
    if unknown := (settings.keys() - _SETTINGS) | (flags - _FLAGS):
        raise ValueError(f"{source}: unknown in its label: {', '.join(sorted(unknown))}")
    if settings.get("launcher") not in LAUNCHERS or settings.get("verdict") not in VERDICTS:
        raise ValueError(f"{source}: its label needs a launcher of {LAUNCHERS} and a verdict of {VERDICTS}")
    size, hosts = int(settings.get("size", 0)), int(settings.get("hosts", 1))
    if size < 1 or hosts not in (1, 2, 3) or size % hosts:
        raise ValueError(f"{source}: its label needs a size that divides evenly over 1 to 3 hosts")
    return Scenario(
        source=source,
        launcher=settings["launcher"],
        size=size,
        hosts=hosts,
        verdict=settings["verdict"],
        culprits=tuple(map(parse_ranks, settings.get("culprits", "none").split("|"))),
        outsider=settings.get("outsider"),
        flags=flags,
        label=found[1],
    )


def all_scenarios() -> list[Scenario]:
    sources = sorted(path for path in PROGRAMS.iterdir() if path.is_file())
    return [scenario for source in sources if (scenario := read_scenario(source))]
