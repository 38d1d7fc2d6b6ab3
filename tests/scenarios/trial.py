"""Putting a scenario, live or recorded, to `ranktop why` and to the baseline."""

import json
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from queue import SimpleQueue

from scenarios import launch
from scenarios.labels import Scenario
from scenarios.scoring import NO_ANSWER, Answer, answer_of, odd_one_out
from support import tools
from support.host import Host, Outcome, Word
from support.lab import Lab, running_lab

WINDOW_SECONDS = 3
_WHY: list[Word] = ["why", "--window", WINDOW_SECONDS]


@dataclass(frozen=True)
class Extras:
    text: bool = False  # also ask for the text form, which takes a window of its own
    recordings: Path | None = None  # where to save NAME.rec


@dataclass
class Trial:
    scenario: Scenario
    answer: Answer = NO_ANSWER
    baseline: Answer = NO_ANSWER
    document: str = ""  # the JSON of `why`
    text: str = ""
    stacks: str = ""
    failure: str = ""  # why the trial could not be completed
    seconds_beyond_window: float = 0
    snapshot_seconds: float = 0  # of a `once` with native frames and variables

    @property
    def passed(self) -> bool:
        right = self.answer.right(self.scenario) and not self.answer.wrongly_certain(self.scenario)
        return right and not self.failure

    def __str__(self) -> str:
        document = json.dumps(json.loads(self.document), indent=1) if self.document else ""
        return "\n".join(filter(None, [f"label: {self.scenario.label}", self.failure, document]))


def run_live(lab: Lab, scenario: Scenario, extras: Extras) -> Trial:
    """Leaves the job running, until the lab's clean-up."""
    trial, login = Trial(scenario), lab.on("login")
    try:
        launchers = launch.start(lab, scenario)
        before = login.json("once")
        why, seconds = _timed(login, *_WHY, "--format", "json")
        trial.seconds_beyond_window = seconds - WINDOW_SECONDS
        trial.baseline = odd_one_out(before, login.json("once"))
        stacks, trial.snapshot_seconds = _timed(login, "once", "--native", "--locals")
        trial.stacks = stacks.stdout
        if extras.recordings:
            _record(login, extras.recordings / f"{scenario.name}.rec")
        if extras.text:
            trial.text = login.ranktop(*_WHY).stdout
        if ended := [launcher for launcher in launchers if not launcher.running]:
            raise AssertionError(f"the job ended: {ended[0]}")
        _take_answer(trial, why)
    except (AssertionError, TimeoutError) as error:
        trial.failure = str(error)
    return trial


def run_all(scenarios: Sequence[Scenario], at_once: int, extras: Extras) -> Iterator[Trial]:
    """The trials in order. Those that run at the same time have a lab each."""
    with ExitStack() as cleanup:
        idle: SimpleQueue[Lab] = SimpleQueue()
        for _ in range(min(at_once, len(scenarios))):
            idle.put(cleanup.enter_context(running_lab()))

        def run(scenario: Scenario) -> Trial:
            lab = idle.get()
            try:
                with lab.borrowed():
                    return run_live(lab, scenario, extras)
            finally:
                idle.put(lab)

        pool = ThreadPoolExecutor(at_once)
        cleanup.callback(pool.shutdown, cancel_futures=True)
        yield from pool.map(run, scenarios)


def run_recorded(scenario: Scenario, recordings: Path, extras: Extras) -> Trial:
    """Starts no job, and has no baseline."""
    trial, source = Trial(scenario), ["--from", str(recordings / f"{scenario.name}.rec")]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        here = Host(cleanup, Path(folder), tools.RANKTOP, tools.TARGETS)
        try:
            _take_answer(trial, here.ranktop(*_WHY, *source, "--format", "json"))
        except (AssertionError, TimeoutError) as error:
            trial.failure = str(error)
        if extras.text:
            trial.text = here.ranktop(*_WHY, *source).stdout
    return trial


def _take_answer(trial: Trial, why: Outcome) -> None:
    try:
        trial.answer = answer_of(json.loads(why.stdout))
    except (ValueError, KeyError) as error:
        raise AssertionError(f"no verdict; exit {why.status}\n{why.stdout}{why.stderr}") from error
    trial.document = why.stdout
    if trial.answer.verdict != "unknown":
        why.checked(3 if trial.answer.verdict == "hung" else 0)


def _timed(host: Host, *arguments: Word) -> tuple[Outcome, float]:
    """Timed on the host, so that the way into the lab does not count."""
    outcome = host.run("bash", "-c", 'TIMEFORMAT=" %R"; time "$@"', "-", host.program, *arguments)
    return outcome, float(outcome.stderr.split()[-1])


def _record(host: Host, destination: Path) -> None:
    path = host.folder / destination.name
    host.ranktop("record", "--duration", WINDOW_SECONDS, "--refresh", "0.12", "--out", path).checked()
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, destination)
