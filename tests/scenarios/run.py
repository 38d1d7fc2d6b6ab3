#!/usr/bin/python3
"""Scores `ranktop why` on the scenarios. Live runs need root, for the lab. Exits with 1 on any miss."""

import argparse
import sys
import textwrap
from fnmatch import fnmatch
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scenarios.labels import Scenario, all_scenarios
from scenarios.scoring import NO_ANSWER, Answer
from scenarios.trial import Extras, Trial, run_all, run_recorded
from support import tools
from support.needs import Unavailable


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "choice", nargs="*", help="a name, a pattern such as 'slow_*', or a label's verdict, launcher or flag"
    )
    add("-j", "--jobs", type=int, choices=range(1, 9), default=2, metavar="N", help="at a time (default 2)")
    add("--list", action="store_true", help="print the labels, and run nothing")
    add("--text", action="store_true", help="also print the text form of each answer")
    add("--stacks", action="store_true", help="also print each job's stacks and variables")
    store = parser.add_mutually_exclusive_group().add_argument
    store("--record", type=Path, metavar="DIR", help="also save each job as DIR/NAME.rec")
    store("--from", type=Path, metavar="DIR", dest="saved", help="score those recordings, and start no job")
    return parser


def matches(scenario: Scenario, word: str) -> bool:
    return fnmatch(scenario.name, word) or word in {scenario.verdict, scenario.launcher, *scenario.flags}


def show(trial: Trial, stacks: bool) -> None:
    line = f"{'ok' if trial.passed else 'MISS':4}  {trial.scenario.name:22}  {trial.answer!s:26}"
    if trial.baseline != NO_ANSWER:
        line += f"  {trial.seconds_beyond_window:+.2f} s  odd one out: {trial.baseline}"
    print(line.rstrip())
    for detail in ("" if trial.passed else str(trial), trial.text, trial.stacks if stacks else ""):
        if detail:
            print(textwrap.indent(detail.rstrip(), " " * 6))
    sys.stdout.flush()


def tally(name: str, answers: list[tuple[Answer, Scenario]]) -> str:
    right, alarms, certain = (
        sum(test(*pair) for pair in answers)
        for test in (Answer.right, Answer.false_alarm, Answer.wrongly_certain)
    )
    return f"{name}: {right} of {len(answers)} right, {alarms} working called hung, {certain} wrongly certain"


def main() -> int:
    parser = make_parser()
    options, known = parser.parse_args(), all_scenarios()
    if unknown := [word for word in options.choice if not any(matches(s, word) for s in known)]:
        parser.error(f"no scenario matches {', '.join(unknown)}; see --list")
    chosen = [s for s in known if any(matches(s, word) for word in options.choice or ["*"])]
    if options.list:
        print("\n".join(f"{scenario.name:22}  {scenario.label}" for scenario in chosen))
        return 0
    if not tools.RANKTOP.exists():
        parser.error(f"{tools.RANKTOP} does not exist; run ./dev build, or set RANKTOP")

    extras, trials = Extras(options.text, options.record), []
    recorded = (run_recorded(scenario, options.saved.resolve(), extras) for scenario in chosen)
    for trial in recorded if options.saved else run_all(chosen, options.jobs, extras):
        show(trial, options.stacks)
        trials.append(trial)
    print("\n" + tally("ranktop", [(trial.answer, trial.scenario) for trial in trials]))
    if not options.saved:
        print(tally("odd one out", [(trial.baseline, trial.scenario) for trial in trials]))
    if missed := [trial.scenario.name for trial in trials if not trial.passed]:
        print("missed:", *missed)
    return 1 if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Unavailable as reason:
        sys.exit(f"cannot run: {reason}")
