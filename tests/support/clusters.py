"""Putting work on the lab's Slurm, and reading what `ranktop cluster` makes of it."""

import re
from typing import Any

from support.host import Environment, Host, Word
from support.lab import Lab
from support.waiting import wait_until


def hold(host: Host, *options: Word, state: str = "RUNNING") -> str:
    """Submits a job that sleeps, waits until squeue shows a part of it in that state, and returns its id."""
    job = host.output("sbatch", "--parsable", "--output=/dev/null", *options, "--wrap", "exec sleep 900")
    wait_until(
        lambda: state in host.output("squeue", "-h", "-o", "%T", "-j", job), f"job {job} to be {state}"
    )
    return job


def look(host: Host, *options: Word, env: Environment | None = None) -> Any:
    """The cluster as Slurm has it now."""
    return host.json("cluster", "--refresh", "0", *options, env=env)


def by(key: str, items: list[Any]) -> dict[str, Any]:
    return {item[key]: item for item in items}


def gpus_of(node: Any) -> list[tuple[str | None, int, int | None]]:
    return [(gpus["type"], gpus["total"], gpus["used"]) for gpus in node["gpus"]]


def request_counts(lab: Lab) -> dict[str, int]:
    """How often the controller has been asked for each kind of information, from sdiag."""
    found = re.findall(r"REQUEST_(\w+_INFO\w*)\s+\(\s*\d+\) count:(\d+)", lab.as_root("login", "sdiag"))
    return {kind: int(count) for kind, count in found if kind != "STATS_INFO"}
