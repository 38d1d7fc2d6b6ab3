"""Readers for the files that `ranktop profile` writes. Each asserts what its format's specification asks."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Functions = tuple[str, ...]  # outermost first


def function_of(frame: str) -> str:
    return frame.rpartition(" (")[0] or frame


def read_folded(path: Path) -> Counter[Functions]:
    lines = [line.rpartition(" ") for line in path.read_text().split("\n")[:-1]]
    assert len({stack for stack, _, _ in lines}) == len(lines), "a stack has two lines"
    counts: Counter[Functions] = Counter()
    for stack, _, count in lines:
        counts[tuple(map(function_of, stack.split(";")))] += int(count)
    return counts


def share(counts: Counter[Functions], function: str) -> float:
    return sum(count for stack, count in counts.items() if function in stack) / counts.total()


def impossible_chains(counts: Counter[Functions]) -> Counter[Functions]:
    """The stacks of tests/targets/two_chains.py that mix its chains, skip a level or lack their root."""
    chains = [("<module>", "main", *(f"{chain}{level}" for level in range(10))) for chain in "ab"]
    possible = {chain[:depth] for chain in chains for depth in range(2, len(chain) + 1)}
    return Counter({stack: count for stack, count in counts.items() if stack not in possible})


def read_speedscope(path: Path) -> dict[str, dict[Functions, float]]:
    """The seconds of each stack, by the name of the profile."""
    document = json.loads(path.read_text())
    assert document["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    frames = document["shared"]["frames"]
    for frame in frames:
        assert all(
            isinstance(value, {"name": str, "file": str, "line": int}[key]) for key, value in frame.items()
        )
    profiles: dict[str, dict[Functions, float]] = {}
    for profile in document["profiles"]:
        assert (profile["type"], profile["unit"], profile["startValue"]) == ("sampled", "seconds", 0)
        assert abs(profile["endValue"] - sum(profile["weights"])) < 1e-6
        seconds = profiles[profile["name"]] = defaultdict(float)
        for sample, weight in zip(profile["samples"], profile["weights"], strict=True):
            seconds[tuple(function_of(frames[index]["name"]) for index in sample)] += weight
    return profiles


@dataclass(frozen=True)
class Slice:
    function: str
    depth: int
    start: float  # in seconds
    end: float


Edge = tuple[float, str | None]  # where a slice of that name begins, or the innermost ends


def _slices(edges: list[Edge]) -> list[Slice]:
    assert [time for time, _ in edges] == sorted(time for time, _ in edges)
    begun, slices = [], []
    for time, name in edges:
        if name is not None:
            begun.append((time, function_of(name)))
        else:
            start, function = begun.pop()
            slices.append(Slice(function, len(begun), start, time))
    assert not begun
    return slices


def read_json_trace(path: Path) -> dict[tuple[str, str], list[Slice]]:
    """The slices, by the names of the process and the thread."""
    names: dict[object, str] = {}
    edges: dict[tuple[int, int], list[Edge]] = defaultdict(list)
    for event in json.loads(path.read_text())["traceEvents"]:
        thread = event["pid"], event["tid"]
        if event["ph"] != "M":
            edges[thread].append((event["ts"] / 1e6, {"B": event.get("name", ""), "E": None}[event["ph"]]))
        elif re.fullmatch("(process|thread)_name", event["name"]):
            names[thread if event["name"] == "thread_name" else event["pid"]] = event["args"]["name"]
    return {(names[thread[0]], names[thread]): _slices(found) for thread, found in edges.items()}


def _fields(message: bytes) -> list[tuple[int, Any]]:
    """The numbers and values in a message of Protocol Buffers."""
    fields, at = [], 0

    def varint() -> int:
        nonlocal at
        start = at
        while message[at] & 0x80:
            at += 1
        at += 1
        return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(message[start:at]))

    while at < len(message):
        (field, kind), number = divmod(varint(), 8), varint()
        assert kind in (0, 2)
        fields.append((field, message[at : at + number] if kind == 2 else number))
        at += number if kind == 2 else 0
    assert at == len(message)
    return fields


def read_perfetto(path: Path) -> dict[tuple[str, ...], list[Slice]]:
    """The slices, by the names of their track's ancestors and of the track. See perfetto_trace.proto."""
    tracks: dict[int | None, tuple[str, ...]] = {None: ()}
    names: dict[int, str] = {}
    edges: dict[int, list[Edge]] = defaultdict(list)
    for field, content in _fields(path.read_bytes()):
        packet = dict(_fields(content))
        assert (field, packet[10]) == (1, 1), "not a packet of the one sequence"
        if 12 in packet:  # interned_data
            assert packet[13] & 1, "SEQ_INCREMENTAL_STATE_CLEARED"
            entries = [dict(_fields(entry)) for kind, entry in _fields(packet[12]) if kind == 2]
            names = {entry[1]: entry[2].decode() for entry in entries}
        elif 60 in packet:  # track_descriptor
            track = dict(_fields(packet[60]))
            tracks[track[1]] = (*tracks[track.get(5)], track[2].decode())
        else:
            event = dict(_fields(packet[11]))
            assert packet[13] & 2, "SEQ_NEEDS_INCREMENTAL_STATE"
            assert event[9] in (1, 2), "neither TYPE_SLICE_BEGIN nor TYPE_SLICE_END"
            edges[event[11]].append((packet[8] / 1e9, names[event[10]] if event[9] == 1 else None))
    return {tracks[uuid]: _slices(found) for uuid, found in edges.items()}
