"""The demo starts a real job, shows it, and leaves nothing."""

import json
import os
import signal
from pathlib import Path

import pytest

from support import process_table, tools
from support.needs import require_program
from support.waiting import wait_until


def path_with(folder, **programs):
    """A PATH on which only these programs are."""
    (folder / "bin").mkdir()
    for name, target in programs.items():
        (folder / "bin" / name).symlink_to(target)
    return {"PATH": folder / "bin", "TMPDIR": folder}


def left_behind(folder):
    def command_of(entry):
        try:
            return Path(f"/proc/{entry.pid}/cmdline").read_text()
        except OSError:
            return ""

    running = [entry for entry in process_table.everything() if f"{folder}/ranktop-demo" in command_of(entry)]
    return [*running, *folder.glob("ranktop-demo*")]


@pytest.mark.parametrize(
    ("mpi", "launcher"),
    [(None, "env"), ("broken", "env"), ("openmpi4", "openmpi"), ("openmpi5", "openmpi"), ("mpich", "hydra")],
)
def test_without_a_terminal_it_prints_and_cleans_up(here, mpi, launcher):
    if mpi == "openmpi5":
        environment = {"PATH": f"{Path(tools.mpi(mpi).python).parent}:{os.defpath}", "TMPDIR": here.folder}
    elif mpi in tools.MPIS:
        programs = {"python3": tools.python(), "mpirun": tools.mpi(mpi).launcher[0]}
        if mpi == "mpich":
            programs["hydra_pmi_proxy"] = require_program("hydra_pmi_proxy")
        environment = path_with(here.folder, **programs)
        environment["PATH"] = f"{environment['PATH']}:{os.defpath}"
    else:
        programs = {"mpirun": "/bin/false"} if mpi == "broken" else {}
        environment = path_with(here.folder, python3=tools.python(), **programs)
    document = json.loads(here.ranktop("demo", "--format", "json", env=environment).checked().stdout)
    assert document["job"]["launcher"] == launcher
    ends = {group["ranks"]: group["frames"][-1]["function"] for group in document["groups"]}
    assert ends == {"0-1,3": "all_reduce", "2": "__getitem__"}
    assert left_behind(here.folder) == []


def test_it_runs_on_the_oldest_python(here):
    environment = path_with(here.folder, python3=tools.python("3.6"))
    assert "__getitem__" in here.ranktop("demo", env=environment).checked().stdout


def test_nothing_stays_when_ranktop_is_killed(here):
    terminal = here.terminal(
        "sh", "-c", 'echo $$ >pid; exec "$0" demo', here.program, env={"TMPDIR": here.folder}
    )
    terminal.wait_for("__getitem__")
    assert left_behind(here.folder)
    os.kill(int((here.folder / "pid").read_text()), signal.SIGKILL)
    wait_until(lambda: not left_behind(here.folder), "the demo's job and folder to go")


def test_without_python_it_says_what_to_install(here):
    assert "python3" in here.ranktop("demo", env=path_with(here.folder)).checked(1).stderr
