"""Variables on every interpreter, against the target's own view of them."""

import json
import math

import pytest

from support import tools
from support.reading import functions, read, wait_for_state

every_version = pytest.mark.parametrize("version", tools.PYTHONS)
CASES = tools.TARGETS / "variable_cases.py"


def start(here, python, case):
    """The target at rest, and its own view."""
    target = here.start(python, CASES, case)
    view = json.loads(target.ready()[0])
    wait_for_state(target.pid, "S")
    return target, view


def main_thread(here, python, case, *options):
    target, view = start(here, python, case)
    return read(here, target.pid, "--locals", *options)["threads"][0], view


def values(thread, function, scope=None):
    frame = functions(thread).index(function)
    return {
        variable["name"]: variable["value"]
        for variable in thread["variables"]
        if variable["frame"] == frame and scope in (None, variable["scope"])
    }


def assert_own_view(thread, view):
    found = values(thread, "<module>", "module")
    assert view
    assert {name: found.get(name) for name in view} == view


@every_version
def test_values_are_written_as_python_writes_them(here, version):
    thread, view = main_thread(here, tools.python(version), "reprs", "--strings")
    assert_own_view(thread, view)
    for variable in (variable for variable in thread["variables"] if variable["name"] in view):
        is_number = variable["type"] in ("int", "float", "Steps") and math.isfinite(float(variable["value"]))
        expected = float(variable["value"]) if is_number else {"Level": 3}.get(variable["type"])
        assert variable.get("number") == expected, variable


@every_version
def test_large_and_odd_values_are_summarised(here, version):
    thread, view = main_thread(here, tools.python(version), "summaries", "--strings")
    assert [values(thread, "<module>")[name] for name in view] == [
        "<negative int of 5001 bits>",
        "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, ... (1000000 items)]",
        "{" + "".join(f"{key}: None, " for key in range(10)) + "... (1000000 items)}",
        "[[[[... (1 item)]]]]",
        "OrderedDict({'b': 2, 'a': 1})",
        "<float>",
        f"'{'x' * 80}'... (length 1000000)",
    ]


@every_version
def test_each_kind_of_scope(here, version):
    thread, _ = main_thread(here, tools.python(version), "scopes")
    assert values(thread, "<module>") == {"LIMIT": "1041", "RATE": "0.003"}
    assert values(thread, "outer", "argument") == {
        "captured": "1",
        "plain": "2",
        "flag": "False",
        "extra": "(3, 4)",
        "options": "{<str of length 5>: 9}",
    }
    assert values(thread, "outer", "local") == {
        "shared": "5",
        "generator": "<function>",
        "body": "<function>",
    }
    assert values(thread, "generator", "argument") == {"limit": "3"}
    # From 3.12 a comprehension runs in the frame of its function.
    comprehension = "<listcomp>" if "<listcomp>" in functions(thread) else "generator"
    assert values(thread, comprehension, "local") == {
        "index": "0",
        "item": "7",
        "shared": "5",
        "captured": "1",
        "body": "<function>",
    }
    assert values(thread, "Body")["width"] == "6"


@every_version
def test_counters_in_attributes(here, version):
    thread, _ = main_thread(here, tools.python(version), "attributes")
    assert values(thread, "attributes")["trainer.state.loss"] == "0.5"
    found = values(thread, "fit")
    assert {name: value for name, value in found.items() if not name.startswith("wide.")} == {
        "self": "<Trainer>",
        "self.global_step": "1041",
        "self.state.loss": "0.5",
        "self.progress.epoch": "3",
        "other": "<Plain>",
        "other.step": "7",
        "wide": "<Plain>",
    }
    assert [name for name in found if name.startswith("wide.")] == [
        *(f"wide.n{index}" for index in range(40)),
        "wide...",
    ]


def test_strings_appear_only_on_request(here):
    target, _ = start(here, tools.python(), "secrets")
    rank = read(here, target.pid, "--locals")
    assert "hunter2" not in json.dumps(rank["threads"][0]["variables"])
    assert values(rank["threads"][0], "secrets") == {
        "token": "<str of length 7>",
        "nested": "{<str of length 7>: [<str of length 7>, <bytes of length 7>], "
        "<str of length 8>: (<bytearray of length 7>,)}",
        "member": "<Login.ROOT: <str of length 7>>",
    }
    assert (
        values(read(here, target.pid, "--locals", "--strings")["threads"][0], "secrets")["token"]
        == "'hunter2'"
    )
    assert not read(here, target.pid)["threads"][0].get("variables")


def test_a_module_is_shown_at_its_outermost_frame_unless_it_is_a_library(here):
    here.write(
        "model.py", "import time\nWIDTH = 8\ndef wait(): print('ready', flush=True); time.sleep(3600)\n"
    )
    script = "import contextlib, model\nSTEP = 1\nwith contextlib.ExitStack() as s: s.callback(model.wait)"
    target = here.start(tools.python(), "-c", script)
    target.ready()
    (thread,) = read(here, target.pid, "--locals")["threads"]
    assert functions(thread) == ["<module>", "__exit__", "_exit_wrapper", "wait"]
    shown = [(v["frame"], v["name"]) for v in thread["variables"] if v["scope"] == "module"]
    assert shown == [(0, "STEP"), (0, "s"), (3, "WIDTH")]


def test_a_deep_stack_is_read_at_both_ends(here):
    thread, _ = main_thread(here, tools.python(), "deep")
    levels = {v["frame"] - 1: int(v["value"]) for v in thread["variables"] if v["name"] == "level"}
    assert levels == {level: level for level in [*range(49), *range(4951, 5000)]}
    assert [v["value"] for v in thread["variables"] if v["name"] == "..."] == ["4902 frames not read"]


def test_a_crowded_module_is_cut_visibly(here):
    thread, _ = main_thread(here, tools.python(), "crowded")
    found = values(thread, "<module>")
    unread = int(found.pop("...").removesuffix(" names not read"))
    assert unread + sum(name.startswith("v") for name in found) == 100000


@pytest.mark.parametrize("version", ["3.8", "3.12", "3.14t"])
def test_values_that_another_thread_replaces_are_true_or_unknown(here, version):
    target, _ = start(here, tools.python(version), "churn")
    for _ in range(25):
        thread = read(here, target.pid, "--locals")["threads"][0]
        found = values(thread, "<module>") | values(thread, "churn")
        assert found["LIMIT"] == "1041"
        for name in ("RATE", "box.count", "pair"):
            if found.get(name, "<unknown>") == "<unknown>":
                continue
            value = json.loads(found[name])
            numbers = value if name == "pair" else [value]
            assert all(number in range(1000, 2002, 2) for number in numbers), found


def test_numpy_arrays_and_scalars(here):
    assert_own_view(*main_thread(here, tools.torch_python(), "numpy_values"))


def test_tensors(here):
    assert_own_view(*main_thread(here, tools.torch_python(), "tensors"))
