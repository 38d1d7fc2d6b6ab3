"""Answers, how they compare with a label, and the rule that ranktop is measured against."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from scenarios.labels import Ranks, Scenario, parse_ranks


@dataclass(frozen=True)
class Answer:
    verdict: str
    culprits: Ranks = frozenset()
    certain: bool = False

    def __str__(self) -> str:
        return f"{self.verdict} {sorted(self.culprits)}{' certain' if self.certain else ''}"

    def right(self, scenario: Scenario) -> bool:
        return self.verdict == scenario.verdict and self.culprits in scenario.culprits

    def false_alarm(self, scenario: Scenario) -> bool:
        return self.verdict == "hung" and scenario.verdict != "hung"

    def wrongly_certain(self, scenario: Scenario) -> bool:
        """Certain of what is false, or of what the evidence cannot prove."""
        return self.certain and not (self.right(scenario) and "certain" in scenario.flags)


NO_ANSWER = Answer("none")


def answer_of(why: Any) -> Answer:
    return Answer(why["verdict"], frozenset(why["culprits"]), why["confidence"] == "certain")


def odd_one_out(before: Any, after: Any) -> Answer:
    """Equal stacks in two snapshots mean a hang, and all but the largest group are blamed; on a tie, all."""
    groups = _ranks_by_stack(after)
    if groups != _ranks_by_stack(before):
        return Answer("healthy")
    largest, *others = sorted(groups.values(), key=len, reverse=True)
    blamed = [largest, *others] if others and len(others[0]) == len(largest) else others
    return Answer("hung", frozenset(rank for group in blamed for rank in group))


def _ranks_by_stack(snapshot: Any) -> dict[object, set[int]]:
    groups: dict[object, set[int]] = defaultdict(set)
    for group in snapshot["groups"]:
        stack = tuple((frame["function"], frame["file"], frame["line"]) for frame in group["frames"])
        groups[stack] |= parse_ranks(group["ranks"])
    return groups
