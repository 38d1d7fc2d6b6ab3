"""Native stacks of ranks that are blocked inside PyTorch: time, the agent's memory, and a thread's pause."""

import statistics
from collections.abc import Iterator

from figures import Figure, amount, speed_up
from subjects.footprint import peak_megabytes
from support import tools
from support.process import Process
from workload import PATIENCE_SECONDS, RANKS, SAMPLED_RANKS, Command, Job, Site, check_native_snapshot, race

WAIT = "gloo::transport::tcp::UnboundBuffer::waitRecv"


def start_ranks(site: Site, count: int, *arguments: str) -> tuple[Process, list[str]]:
    """The parent, and the ranks' pids in order."""
    parent = site.host.start(tools.torch_python(), site.host.targets / "gloo_ranks.py", count, *arguments)
    pids = {int(rank): pid for rank, pid in map(str.split, parent.ready(count, PATIENCE_SECONDS))}
    return parent, [pids[rank] for rank in range(count)]


def job_of(site: Site, pids: list[str]) -> Job:
    return Job(site.host, pids, [word for pid in pids for word in ("--pid", pid)])


def median_pause(site: Site, parent: Process, command: Command, rounds: int) -> float:
    """Each round counts with the sum of the pauses that the rank reported in it."""
    pauses = []
    for _ in range(rounds):
        known = parent.stdout.count("pause")
        site.host.run(*command).checked()
        pauses.append(
            sum(float(line.split()[1]) for line in parent.wait_for_lines("pause", known + 1)[known:])
        )
    return statistics.median(pauses)


def running_thread(site: Site) -> Iterator[Figure]:
    parent, pids = start_ranks(site, 2, "spin")
    job = job_of(site, pids[:1])
    pause = median_pause(site, parent, job.ranktop("once", "--native"), 21)
    peer_pause = median_pause(site, parent, job.py_spy_loop("--native")[0], 3)
    yield speed_up("median pause, beside the peer", pause, "py-spy", peer_pause, at_least=100)
    yield amount("median pause of a running thread", pause * 1000, "ms", under=0.2)
    parent.kill()


def blocked_ranks(site: Site) -> Iterator[Figure]:
    _, pids = start_ranks(site, RANKS)
    job = job_of(site, pids)
    once = job.ranktop("once", "--native", "--format", "json")
    ours, peer = race(site.host, 5, [once], job.py_spy_loop("--native")[:SAMPLED_RANKS])
    check_native_snapshot(ours.output, WAIT, RANKS)
    loop = f"py-spy on {SAMPLED_RANKS} ranks, scaled"
    yield speed_up("cold native once, PyTorch", ours.seconds, loop, peer.seconds * RANKS / SAMPLED_RANKS, 100)

    terminal = site.host.terminal(*job.ranktop("--native"))
    terminal.wait_for(lambda screen: f"0-{RANKS - 1}" in screen and "Work::wait" in screen)
    (agent,) = (entry.pid for entry in terminal.tree() if entry.name == "ranktop-agent")
    yield amount("peak memory, agent, native PyTorch", peak_megabytes(agent), "MB", under=150)


def measure(site: Site) -> Iterator[Figure]:
    yield from running_thread(site)
    yield from blocked_ranks(site)
