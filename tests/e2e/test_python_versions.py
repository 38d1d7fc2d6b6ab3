"""Every interpreter, against its own view of its stacks."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from support import tools
from support.needs import require, require_program
from support.reading import CASES, functions, read, start_case, wait_for_state

every_version = pytest.mark.parametrize("version", tools.PYTHONS)
OWN_VIEW = tools.TARGETS / "own_view.py"


def library_of(version):
    found = sorted(Path(tools.python(version)).parents[1].glob("lib/libpython3.*.so.1.0"))
    return found[0] if found else None


def assert_own_view(here, target):
    expected = json.loads(target.ready()[0])
    rank = read(here, target.pid)
    threads = {thread["name"]: thread for thread in rank["threads"] if thread["name"] != "reporter"}
    assert threads.keys() == expected.keys()
    for name, thread in threads.items():
        frames = [
            [
                frame["function"],
                frame.get("qualified_name") or frame["function"],
                frame["file"],
                frame["line"],
            ]
            for frame in thread["frames"]
        ]
        assert frames == expected[name]["frames"], name
        assert expected[name]["tid"] in (None, thread["tid"])
        assert thread["main"] == (name == "MainThread") == (thread["tid"] == target.pid)
        assert thread["gil"] is False
        assert Path(f"/proc/{target.pid}/task/{thread['tid']}").exists()
    assert len({thread["tid"] for thread in threads.values()}) == len(threads)
    assert rank["threads"][0]["main"]
    return rank


@pytest.fixture
def embed(here):
    """Starts a script in a C program that loads the libpython of a version, or the given copy of it."""
    program = here.folder / "embed"
    here.output(require_program("cc"), tools.TARGETS / "embed_python.c", "-o", program, "-ldl")

    def start(version, *arguments, library=None):
        home = Path(tools.python(version)).parents[1]
        environment = {"PYTHONHOME": home, "LD_LIBRARY_PATH": home / "lib"}
        return here.start(program, library or library_of(version), *arguments, env=environment)

    return start


@every_version
def test_stacks_equal_the_targets_own_view(here, version):
    rank = assert_own_view(here, here.start(tools.python(version), OWN_VIEW))
    release = here.output(tools.python(version), "-c", "import platform; print(platform.python_version())")
    assert rank["python_version"] == release + "t" * version.endswith("t")


def test_the_systems_stripped_python(here):
    assert_own_view(here, here.start(tools.python(), OWN_VIEW))


# conda-forge's 3.15 comes without its shared library.
@pytest.mark.parametrize("version", [version for version in tools.PYTHONS if not version.startswith("3.15")])
def test_shared_libpython(here, embed, version):
    assert_own_view(here, embed(version, OWN_VIEW))


@pytest.mark.parametrize("version", ["3.6", "3.9", "3.13"])
def test_a_stripped_renamed_and_deleted_libpython(here, embed, version):
    copy = here.folder / "engine.so"
    here.output(require_program("strip"), library_of(version), "-o", copy)
    target = embed(version, OWN_VIEW, library=copy)
    target.ready()
    copy.unlink()
    assert_own_view(here, target)


@pytest.mark.parametrize("version", ["3.6", "3.10", "3.13"])
def test_an_unused_second_runtime(here, embed, version):
    copy = shutil.copy(library_of(version), here.folder / "copy.so")
    target = here.start(tools.python(version), CASES, "load_copy", copy)
    target.ready()
    assert functions(read(here, target.pid)["threads"][0])[:2] == ["<module>", "load_copy"]


def test_a_program_started_through_the_dynamic_linker(here):
    maps = Path("/proc/self/maps").read_text().split()
    linker = next(word for word in maps if os.path.basename(word).startswith(("ld-linux", "ld-2")))
    assert_own_view(here, here.start(linker, tools.python(), OWN_VIEW))


@pytest.mark.parametrize("version", [version for version in tools.PYTHONS if not version.endswith("t")])
def test_the_gil_holder(here, version):
    target = start_case(here, "hold_gil", version)
    wait_for_state(target.pid, "S")
    holders = {thread["name"]: thread["gil"] for thread in read(here, target.pid)["threads"]}
    assert holders == {"MainThread": True, "second": False}


@every_version
def test_a_subinterpreter_stands_inside_its_caller(here, version):
    require(here.run(tools.python(version), "-c", "import _testcapi").status == 0, "no _testcapi module")
    (thread,) = read(here, start_case(here, "subinterpreter", version).pid)["threads"]
    assert functions(thread) == ["<module>", "subinterpreter", "<module>", "inside"]


def test_the_layout_table_agrees_with_the_headers(here):
    require_program("cc")
    pythons = [tools.python(version) for version in tools.PYTHONS]
    here.output(sys.executable, tools.CHECKOUT / "scripts/generate_layouts.py", "--check", *pythons)


def test_the_layout_check_notices_a_wrong_offset(here):
    require_program("cc")
    script, table = tools.CHECKOUT / "scripts/generate_layouts.py", here.folder / "layouts.inc"
    here.output(sys.executable, script, "--table", table, tools.python("3.12"))
    table.write_text(table.read_text().replace("120)", "121)"))
    outcome = here.run(sys.executable, script, "--check", "--table", table, tools.python("3.12")).checked(1)
    assert "code_name" in outcome.stderr
