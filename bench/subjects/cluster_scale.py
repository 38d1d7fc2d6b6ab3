"""Reading and drawing 50,000 jobs on 2,000 nodes, against a tenth of that, from both kinds of saved file."""

from collections.abc import Iterator
from pathlib import Path

from figures import Figure, amount, overhead
from subjects.footprint import peak_megabytes
from support.saved_slurm import large_jobs_text, large_nodes, write_large_jobs_json
from workload import Command, Site, race

JOBS, NODES = 50_000, 2_000


def command_for(folder: Path, program: Path, kind: str, part: int) -> Command:
    nodes, jobs = folder / f"nodes-{part}", folder / f"jobs-{part}.{kind}"
    nodes.write_text(large_nodes(NODES // part))
    if kind == "json":
        write_large_jobs_json(jobs, JOBS // part, NODES // part)
    else:
        jobs.write_text(large_jobs_text(JOBS // part, NODES // part))
    return [program, "cluster", "--from", nodes, jobs]


def measure(site: Site) -> Iterator[Figure]:
    host = site.host
    for kind, rounds in (("text", 7), ("json", 3)):
        whole, tenth = (command_for(host.folder, host.program, kind, part) for part in (1, 10))
        large, small = race(host, rounds, [whole], [tenth])
        if (drawn := large.output.count(" run-")) != JOBS:
            raise AssertionError(f"{drawn} of {JOBS} jobs were drawn")
        yield overhead(f"cluster of 50,000 jobs, {kind}", large.seconds, "a tenth", small.seconds, at_most=12)

        terminal = host.terminal(*whole, columns=200, rows=60)
        terminal.wait_for("38000 pending")
        (viewer,) = (entry.pid for entry in terminal.tree() if entry.name == "ranktop")
        yield amount(f"peak memory of its screen, {kind}", peak_megabytes(viewer), "MB", under=200)
