"""Kills viewers and agents at random moments while they profile a real job, and checks what that leaves."""

import os
import random
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from support import faults, jobs, process_table, tools
from support.host import Word
from support.lab import NODES, Lab
from support.process import Process
from support.process_table import Entry
from support.viewers import program_of
from support.waiting import wait_until

LIBRARIES = ["mpi", "gloo"]  # reached by ssh and by srun

_NODES = NODES[:2]
_PATIENCE_SECONDS = 300  # PyTorch starts slowly on a busy machine.
_SIGNALS = [signal.SIGKILL, signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGHUP]
_TRIES_TO_CATCH_A_HOLD = 300


@dataclass
class Tally:
    kills: int = 0
    of_agents: int = 0
    while_sampling: int = 0
    while_holding: int = 0  # a thread of the job's, with ptrace


def kill_at_random(lab: Lab, library: str, count: int, seed: int) -> Tally:
    """Raises AssertionError or TimeoutError if the job comes to harm, or anything of ranktop's remains."""
    login = lab.on("login")
    job = login.start(*_job_command(lab, library))
    job.ready(len(_NODES), _PATIENCE_SECONDS)
    killer = _Killer(lab, random.Random(seed))
    while killer.tally.kills < count:
        killer.run_round()
        print(f"  {library}: {killer.tally}", end="\r", file=sys.stderr)
    assert "ranktop" not in login.output("squeue", "--steps")

    login.write("end", "")
    assert job.wait(_PATIENCE_SECONDS) == 0, job
    # The first round was run before any viewer, and each rank lists the distinct digests of all its rounds.
    results = [line.split()[1:] for line in job.wait_for_lines("result", len(_NODES))]
    assert results == [results[0][:1]] * len(_NODES), results
    (login.folder / "end").unlink()
    return killer.tally


def is_held(rank: Entry) -> bool:
    """Whether any thread is stopped or traced."""
    texts = [_read(thread / "status") for thread in Path(f"/proc/{rank.pid}/task").iterdir()]
    return any(
        text and ("TracerPid:\t0\n" not in text or "stop" in text.split("State:")[1][:20]) for text in texts
    )


def is_sampling(agent: Entry) -> bool:
    """Only the profiler's threads ask for exact timers."""
    try:
        threads = os.listdir(f"/proc/{agent.pid}/task")
    except OSError:
        return False
    return any(_read(Path(f"/proc/{tid}/timerslack_ns")) == "1\n" for tid in threads)


def _read(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""


def _job_command(lab: Lab, library: str) -> list[Word]:
    script = lab.on("login").targets / "summing_rank.py"
    if library == "gloo":
        return [*jobs.launcher("srun", len(_NODES)), tools.torch_python(), script, library]
    mpi = tools.mpi("openmpi4")
    return [*mpi.command(len(_NODES), "-H", ",".join(_NODES), mpi.python, script, library)]


class _Killer:
    def __init__(self, lab: Lab, chance: random.Random) -> None:
        self.tally = Tally()
        self._lab, self._chance = lab, chance
        self._login = lab.on("login")
        # Hosts run the first from the shared file, and are sent the agent of the second.
        self._programs = [self._login.program, lab.on_with_private_viewer().program]
        self._output = self._login.write("job.folded", "")
        self._of_the_job = self._everything()
        self._ranks = {n: next(e for e in lab.processes(n) if e.name.startswith("python")) for n in _NODES}
        self._files = lab.loose_files()
        self._start_up_seconds = 0.0

    def run_round(self) -> None:
        """Starts a viewer, perhaps kills its agents, and kills it."""
        native = ["--native"] if self._chance.random() < 0.8 else []
        options = ["--duration", "0", "--rate", "1000", "--timeout", "50", *native]
        command = self._login.command(
            self._chance.choice(self._programs), "profile", *options, "--output", self._output
        )
        with Process(command, self._login.folder) as process:
            viewer, began = program_of(process), time.monotonic()
            if self._start_up_seconds and self._chance.random() < 0.3:
                time.sleep(self._chance.uniform(0, self._start_up_seconds))
                agents = [agent for node in _NODES for agent in faults.agents(self._lab, node)]
            else:
                by_node = {node: self._sampling_agent(node, process) for node in _NODES}
                self._start_up_seconds = time.monotonic() - began
                for node in self._chance.sample(_NODES, self._chance.choice([0, 1, 2, 2])):
                    self._kill_agent(by_node[node], self._ranks[node], bool(native))
                agents = list(by_node.values())
                time.sleep(self._chance.uniform(0, 0.2))
            assert viewer.alive(), process
            self.tally.kills += 1
            self.tally.while_sampling += any(map(is_sampling, agents))
            viewer.signal(self._chance.choice(_SIGNALS))
            # Before the `with` ends, which would kill whatever the viewer has left.
            self._check_nothing_remains()

    def _sampling_agent(self, node: str, viewer: Process) -> Entry:
        (agent,) = wait_until(lambda: faults.agents(self._lab, node), lambda: f"an agent of {viewer}")
        wait_until(lambda: is_sampling(agent), lambda: f"sampling on {node} by {viewer}")
        return agent

    def _kill_agent(self, agent: Entry, rank: Entry, may_hold: bool) -> None:
        time.sleep(self._chance.uniform(0, 0.2))
        if may_hold and self._chance.random() < 0.6:
            self.tally.while_holding += self._catch_holding(agent, rank)
        self.tally.kills += 1
        self.tally.of_agents += 1
        self.tally.while_sampling += is_sampling(agent)
        process_table.kill_all([agent])
        self._check_runs_on(rank)

    def _catch_holding(self, agent: Entry, rank: Entry) -> bool:
        """A hold lasts microseconds, so the agent is stopped at random moments until one falls within it."""
        status = Path(f"/proc/{rank.pid}/status")
        for _ in range(_TRIES_TO_CATCH_A_HOLD):
            agent.signal(signal.SIGSTOP)
            time.sleep(0.002)
            if "TracerPid:\t0\n" not in status.read_text():
                return True
            agent.signal(signal.SIGCONT)
            time.sleep(random.uniform(0.001, 0.005))  # not seeded, or the tries would shift all later choices
        return False

    def _check_runs_on(self, rank: Entry) -> None:
        assert rank.alive(), f"{rank} has died after {self.tally}"
        wait_until(lambda: not is_held(rank), f"{rank} to run on after {self.tally}")

    def _check_nothing_remains(self) -> None:
        def left() -> set[Entry]:
            return self._everything() - self._of_the_job

        wait_until(lambda: not left(), lambda: f"the end of {left()} after {self.tally}")
        for rank in self._ranks.values():
            self._check_runs_on(rank)
        files = self._lab.loose_files() - self._files
        assert not files, f"{files} remain after {self.tally}"

    def _everything(self) -> set[Entry]:
        return self._lab.processes("login", *_NODES)
