"""How often `why` is right on the model-labelled jobs of tests/scenarios, beside the odd-one-out rule."""

import sys
from collections.abc import Iterator

from figures import Figure, overhead
from scenarios.labels import all_scenarios
from scenarios.trial import Extras, Trial, run_all
from support.needs import require
from workload import Site

TARGET_SHARE = 0.95
PEER = "odd one out"


def share_right(name: str, trials: list[Trial], at_least: float | None) -> Figure:
    def share(count: int) -> str:
        return f"{count} of {len(trials)} ({count / len(trials):.0%})"

    ours = sum(trial.answer.right(trial.scenario) for trial in trials)
    theirs = sum(trial.baseline.right(trial.scenario) for trial in trials)
    target, met = (f">= {at_least:.0%}", ours / len(trials) >= at_least) if at_least else ("", None)
    return Figure(name, share(ours), f"{share(theirs)}  {PEER}", target=target, met=met)


def never(name: str, count: int, peer: str = "") -> Figure:
    return Figure(name, str(count), peer, target="0", met=count == 0)


def measure(site: Site) -> Iterator[Figure]:
    require(site.lab, "the lab needs root")
    trials = list(run_all(all_scenarios(), 2, Extras()))
    for trial in trials:
        if trial.failure:
            raise AssertionError(f"{trial.scenario.name}: {trial.failure}")
        if not trial.passed:
            print(f"  {trial.scenario.name}: {trial.answer}, against {trial.scenario.label}", file=sys.stderr)

    yield share_right("why: verdict and culprits right", trials, TARGET_SHARE)
    if late := [trial for trial in trials if "late" in trial.scenario.flags]:
        yield share_right("why: of those written after the rules", late, None)

    working = [trial for trial in trials if trial.scenario.verdict != "hung"]
    ours = sum(trial.answer.false_alarm(trial.scenario) for trial in working)
    theirs = sum(trial.baseline.false_alarm(trial.scenario) for trial in working)
    yield never(f"why: of {len(working)} working jobs, called hung", ours, f"{theirs}  {PEER}")
    yield never("why: wrongly certain", sum(trial.answer.wrongly_certain(trial.scenario) for trial in trials))

    longest = max(trial.seconds_beyond_window for trial in trials)
    snapshot = max(trial.snapshot_seconds for trial in trials)
    yield overhead("why: longest beyond its window", longest, "longest full snapshot", snapshot, at_most=1)
