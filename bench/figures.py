"""What a subject measures, and the table that shows it."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None  # None where there is no target


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{2 if seconds < 0.001 else 1 if seconds < 0.1 else 0}f} ms"


def speed_up(name: str, seconds: float, peer: str, peer_seconds: float, at_least: float | None) -> Figure:
    ratio = peer_seconds / seconds
    target, met = (f">= {at_least:g}x", ratio >= at_least) if at_least else ("", None)
    return Figure(
        name,
        milliseconds(seconds),
        f"{milliseconds(peer_seconds)}  {peer}",
        f"{ratio:.1f}x faster",
        target,
        met,
    )


def overhead(name: str, seconds: float, floor: str, floor_seconds: float, at_most: float | None) -> Figure:
    ratio = seconds / floor_seconds
    target, met = (f"<= {at_most:g}x", ratio <= at_most) if at_most else ("", None)
    return Figure(
        name,
        milliseconds(seconds),
        f"{milliseconds(floor_seconds)}  {floor}",
        f"{ratio:.2f}x as long",
        target,
        met,
    )


def amount(name: str, value: float, unit: str, under: float) -> Figure:
    return Figure(name, f"{value:.2f} {unit}", target=f"< {under:g} {unit}", met=value < under)


def table(figures: Iterable[Figure]) -> str:
    verdicts = {True: "met", False: "NOT MET", None: ""}
    rows = [("figure", "ranktop", "peer", "ratio", "target", "")]
    rows += [(f.name, f.value, f.peer, f.ratio, f.target, verdicts[f.met]) for f in figures]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
