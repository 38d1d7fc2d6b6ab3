"""Recordings of jobs too large to run, written from docs/reference/recording-format.md and not by ranktop."""

import ctypes
import ctypes.util
import functools
import json
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.needs import require, require_program

Line = dict[str, Any]

HEADER: Line = {"type": "header", "format": "ranktop-recording", "version": 1}
START = 1_800_000_000
OUTER_FRAMES = 39
PLACES = ["load_batch", "forward", "backward", "all_reduce", "optimize"]
_ZSTD_CHECKSUM_FLAG = 201
_ZSTD_LEVEL = 100


def text_of(line: Line) -> bytes:
    return json.dumps(line, separators=(",", ":")).encode() + b"\n"


def lines_of(recording: Path) -> list[Line]:
    """As the `zstd` program gives them. The last frame may be incomplete."""
    text = subprocess.run([require_program("zstd"), "-dcq", recording], capture_output=True).stdout
    return [json.loads(line) for line in text.split(b"\n")[:-1]]


class Compressor:
    """Makes a checksummed frame of each line."""

    def __init__(self, level: int) -> None:
        name = ctypes.util.find_library("zstd")
        require(name, "libzstd is not installed")
        zstd = ctypes.CDLL(name)
        zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
        context = ctypes.c_void_p(zstd.ZSTD_createCCtx())
        zstd.ZSTD_CCtx_setParameter(context, _ZSTD_CHECKSUM_FLAG, 1)
        zstd.ZSTD_CCtx_setParameter(context, _ZSTD_LEVEL, level)
        zstd.ZSTD_compress2.restype = ctypes.c_size_t
        self._compress = functools.partial(zstd.ZSTD_compress2, context)

    def frame(self, text: bytes) -> bytes:
        room = ctypes.create_string_buffer(len(text) + len(text) // 128 + 128)
        size = self._compress(room, ctypes.c_size_t(len(room)), text, ctypes.c_size_t(len(text)))
        return ctypes.string_at(room, size)


def _rank(number: int) -> Line:
    pid = 1000 + number % 8
    thread = {"tid": pid, "name": "MainThread", "main": True, "stack": 0}
    counters = {"pid": pid, "threads": [{"tid": pid}]}
    return {
        "rank": number,
        "host": f"node{number // 8:04}",
        "process": {"pid": pid, "state": "sleeping", "python_version": "3.12.1", "threads": [thread]},
        "usage": {"rss_bytes": (2000 + number % 50) << 20, "thread_count": 1, "processes": [counters]},
    }


def full_line(size: int, name: str = "layer") -> Line:
    """All ranks are at the first of PLACES. `name` goes into every text that comes from a job."""
    functions = [f"{name}{depth}" for depth in range(OUTER_FRAMES)] + PLACES
    file = f"/job/{name}.py"
    return {
        "type": "full",
        "version": 1,
        "time": START,
        "apart": 0,
        "verdict": "healthy",
        "job": {"id": "77", "launcher": "srun", "size": size, "command": f"python {file}"},
        "extras": {"usage": True, "evidence": True},
        "ranks": [_rank(number) for number in range(size)],
        "frames": [{"function": f, "file": file, "line": line + 1} for line, f in enumerate(functions)],
        "stacks": [{"frames": [*range(OUTER_FRAMES), OUTER_FRAMES + place]} for place in range(len(PLACES))],
        "sources": [
            {"place": {"file": file, "line": line + 1}, "line": {"text": f"{name}.{f}()"}}
            for line, f in enumerate(functions[OUTER_FRAMES:], OUTER_FRAMES)
        ],
    }


def change_lines(size: int, moving: int, hung: int = 0, culprit: int = 0) -> Iterator[Line]:
    """A second apart. All ranks move; then the culprit reads stdin and the others stand in all_reduce."""
    pick = random.Random(1)
    everyone = f"0-{size - 1}"
    counters = [
        "at_ms",
        "cpu_ms",
        "processes.0.cpu_ms",
        "processes.0.threads.0.cpu_us",
        "processes.0.threads.0.runs",
    ]
    fields = ["ranks.process.threads.0.stack", "ranks.still_ms", "ranks.process.threads.0.wait"]
    for n in range(1, moving + hung + 1):
        line: Line = {"n": n, "time": START + n, "set": [], "add": [[3, everyone, 1000]]}
        if n == 1:
            line["fields"] = fields + [f"ranks.usage.{name}" for name in counters]
        if n <= moving:
            stacks = [(n + (pick.random() < 0.1)) % len(PLACES) for _ in range(size)]
            micros = [pick.randrange(900_000, 1_000_000) for _ in range(size)]
            millis = [value // 1000 for value in micros]
            runs = [pick.randrange(20, 40) for _ in range(size)]
            line |= {"changed": True, "apart": size // 10, "set": [[0, everyone, *stacks], [1, everyone, 0]]}
            line["add"] += [
                [4 + i, everyone, *values] for i, values in enumerate([millis, millis, micros, runs])
            ]
        elif n == moving + 1:
            stacks = [0 if rank == culprit else PLACES.index("all_reduce") for rank in range(size)]
            edits = [[0, everyone, *stacks], [1, everyone, 0], [2, str(culprit), {"kind": "stdin_read"}]]
            line |= {"changed": True, "apart": 1, "set": edits}
        elif n == moving + 4:
            line["verdict"] = "hung"
        yield line


def write_plain(path: Path, *lines: Line) -> Path:
    """Without compression, which ranktop reads too."""
    path.write_bytes(b"".join(map(text_of, [HEADER, *lines])))
    return path
