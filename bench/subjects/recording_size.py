"""The size of recordings of real jobs, beside a text dump of every rank in every sample."""

import json
from collections.abc import Iterator
from pathlib import Path

from figures import Figure, amount
from support import tools
from support.recordings import Compressor, Line, lines_of, text_of
from workload import RANKS, Job, Site, mpirun, start_job

SECONDS = 10
REFRESH = "0.1"
OUR_LEVEL = 6
RESOURCES = ("ranks.usage", "ranks.process.rss_bytes", "hosts")


def record(job: Job, name: str) -> Path:
    path = job.host.folder / name
    job.host.run(*job.ranktop("record", "--out", path, "--refresh", REFRESH, "--duration", SECONDS)).checked()
    return path


def dump_bytes(job: Job, recording: Path) -> int:
    """As `py-spy dump` would print them, without resource figures, variables or native frames."""
    text = job.host.output(
        job.host.program, "once", "--from", recording, "--repeat", 10**6, "--format", "json"
    )
    size = 0
    for snapshot in map(json.loads, text.splitlines()):
        for rank in snapshot["ranks"]:
            size += len(f"Process {rank['pid']}: {snapshot['job']['command']}\n\n")
            for thread in rank["threads"]:
                size += len(f'Thread {thread["tid"]} (idle): "{thread["name"]}"\n')
                size += sum(
                    len(f"    {f['function']} ({Path(f['file']).name}:{f['line']})\n")
                    for f in thread["frames"]
                )
    return size


def without_resources(lines: list[Line]) -> Iterator[Line]:
    fields: list[str] = []
    for line in lines:
        if line.get("type") == "full":
            fields = []
            line["ranks"] = [{**rank, "usage": None} for rank in line["ranks"]]
        fields += line.get("fields", [])
        for kind in ("set", "add"):
            if kept := [e for e in line.pop(kind, []) if not fields[e[0]].startswith(RESOURCES)]:
                line[kind] = kept
        yield line


def smaller(name: str, job: Job, recording: Path) -> Figure:
    size, dumps = recording.stat().st_size, dump_bytes(job, recording)
    peer = f"{dumps / 1e3:.0f} kB  text dumps"
    return Figure(
        name, f"{size / 1e3:.0f} kB", peer, f"{dumps / size:.0f}x smaller", ">= 20x", dumps >= 20 * size
    )


def measure(site: Site) -> Iterator[Figure]:
    host = site.host
    process = host.start(*mpirun(), tools.python(), host.targets / "stepping_rank.py", host.folder / "never")
    moving = Job(host, process.ready(RANKS), [] if site.lab else ["--pid", process.pid])
    yield smaller("recording of a moving job", moving, record(moving, "moving.zst"))
    process.kill()

    still = start_job(site, mpirun())
    recording = record(still, "still.zst")
    yield smaller("recording of an unchanged job", still, recording)
    lines = list(without_resources(lines_of(recording)))
    added = lines[2:]  # All that follows the header and the first full snapshot.
    samples = sum(line.get("type") in ("full", None) for line in added)
    compressor = Compressor(OUR_LEVEL)
    size = sum(len(compressor.frame(text_of(line))) for line in added)
    yield amount("an unchanged sample, besides resources", size / samples, "B", under=100)
