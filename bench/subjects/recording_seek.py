"""Opening and seeking in a made-up day of 1,000 moving ranks, one sample a second.

The baseline is a full read by `summarize`. That takes minutes, so it is timed on half an hour and scaled up.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, amount, speed_up
from support import tools
from support.host import Word
from support.needs import require
from support.recordings import HEADER, START, Compressor, Line, change_lines, full_line, text_of
from workload import Site, race

RANKS = 1000
DAY = 86_400
PART = 1800
SEGMENT = 50  # The samples from one full snapshot to the next, as ranktop spaces them for such a job.
PEAK_MEMORY = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def index_line(start: int, size: int) -> Line:
    steps = SEGMENT - 1
    return {
        "type": "index",
        "bytes": size,
        "rank_count": RANKS,
        "time": start,
        "after_ms": [0] + [1000] * steps,
        "changed": [False] + [True] * steps,
        "apart": [0] + [RANKS // 10] * steps,
        "verdict": ["healthy"] * SEGMENT,
    }


def write_recording(path: Path, seconds: int) -> None:
    """Every segment holds the same changes, at its own times."""
    compressor = Compressor(level=-1)
    lines = [full_line(RANKS), *change_lines(RANKS, SEGMENT - 1)]
    pieces = [text_of(line).split(b"%d" % line["time"], 1) for line in lines]
    with path.open("wb") as file:
        file.write(compressor.frame(text_of(HEADER)))
        for start in range(START, START + seconds, SEGMENT):
            frames = [compressor.frame((b"%d" % (start + n)).join(piece)) for n, piece in enumerate(pieces)]
            size = file.write(b"".join(frames))
            file.write(compressor.frame(text_of(index_line(start, size))))
    path.chmod(0o644)


def measure(site: Site) -> Iterator[Figure]:
    host = site.host
    require(shutil.disk_usage(host.folder).free > 2e9, "a day's recording needs 2 GB of disk")
    day, part = host.folder / "day.zst", host.folder / "part.zst"
    host.cleanup.callback(day.unlink)
    write_recording(day, DAY)
    write_recording(part, PART)

    # The last sample of a segment is the dearest to reach.
    second = DAY // 2 + SEGMENT - 1
    last: list[Word] = [host.program, "once", "--from", day, "--ranks", 0, "--format", "json"]
    seek = [*last, "--at", f"+{second}"]
    opened, sought = race(host, 5, [last], [seek])
    (read,) = race(host, 1, [[host.program, "summarize", part, "--format", "json"]])
    assert json.loads(opened.output)["time"] == START + DAY - 1
    assert json.loads(sought.output)["time"] == START + second
    assert json.loads(read.output)["event_count"] == PART

    whole = read.seconds * DAY / PART
    yield speed_up("open a day of 1,000 ranks", opened.seconds, "full read, scaled", whole, at_least=50)
    yield speed_up("open it and seek", sought.seconds, "full read, scaled", whole, at_least=50)
    kibibytes = int(host.output(tools.python(), "-c", PEAK_MEMORY, *seek))
    yield amount("peak memory of that seek", kibibytes * 1024 / 1e6, "MB", under=200)
