"""Suspended asyncio tasks on every interpreter, against the target's own view of them."""

import json

import pytest

from support import tools
from support.reading import functions, read, start_case

CASES = tools.TARGETS / "task_cases.py"


def start(here, case, version=None):
    target = here.start(tools.python(version), CASES, case)
    return target, json.loads(target.ready()[0])


def tasks_of(here, target):
    return read(here, target.pid, "--tasks").get("tasks", [])


@pytest.mark.parametrize("version", tools.PYTHONS)
def test_tasks_equal_the_targets_own_view(here, version):
    target, view = start(here, "varied", version)
    tasks = tasks_of(here, target)
    found = [
        [task["name"], [[frame["function"], frame["line"]] for frame in task["frames"]]] for task in tasks
    ]
    assert sorted(found) == sorted(view)
    for task in tasks:
        assert (task.get("gap") or "") == ("" if task["frames"] else "its coroutine is not written in Python")


@pytest.mark.parametrize("version", tools.PYTHONS)
def test_tasks_in_async_generators_that_nothing_has_looked_at(here, version):
    tasks = tasks_of(here, start(here, "streaming", version)[0])
    assert sorted(map(functions, tasks)) == [["close_early", "stream", "leaf"], ["consume", "stream", "leaf"]]


def test_tasks_are_read_only_on_request(here):
    assert not read(here, start(here, "varied")[0].pid).get("tasks")


def test_a_process_without_asyncio_has_none(here):
    assert tasks_of(here, start_case(here, "pair")) == []


@pytest.mark.parametrize("version", ["3.12", "3.14"])
def test_thousands_of_tasks_are_cut_visibly(here, version):
    *tasks, note = tasks_of(here, start(here, "crowd", version)[0])
    assert [functions(task) for task in tasks] == [["leaf"]] * 1000
    numbers = [int(task["name"].removeprefix("Task-")) for task in tasks]
    assert numbers == sorted(set(numbers))
    # The running task is among the rest, unless it was passed over.
    assert note["gap"] in [f"{count} more not read: there are too many tasks" for count in (4000, 4001)]


def test_a_long_chain_is_cut_visibly(here):
    (task,) = tasks_of(here, start(here, "deep")[0])
    assert functions(task) == ["nested"] * 256
    assert "inner frames are missing" in task["gap"]


@pytest.mark.parametrize("version", ["3.8", "3.12", "3.14t"])
def test_moving_tasks_have_a_stack_that_existed_or_a_gap(here, version):
    target, _ = start(here, "busy", version)
    pause = ["sleep", "__sleep0"]
    possible = [
        *(["alternate"], ["alternate", "left", "ping", *pause], ["alternate", "right", "pong", *pause]),
        *(["busy"], ["left"], ["left", "ping", *pause]),
    ]
    for _ in range(15):
        tasks = tasks_of(here, target)
        assert tasks
        for task in tasks:
            assert functions(task) in possible or (not task["frames"] and task["gap"]), task
