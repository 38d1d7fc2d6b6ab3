"""The live screen as a user meets it: the whole program, on a real terminal."""

import os
import re
import shlex
import signal

import pytest

from support import tools
from support.waiting import wait_until

RANK = """\
import os, sys, threading, time

def beside():
    time.sleep(3600)

def exchange():
    os.write(1, b"ready\\n"); time.sleep(3600)

def load_batch():
    os.write(1, b"ready\\n"); time.sleep(3601)

def train():
    threading.Thread(target=beside, name="prefetcher", daemon=True).start()
    if sys.argv[1] == "odd":
        load_batch()
    exchange()

train()
"""


@pytest.fixture
def ranks(here):
    """Four processes, of which number 2 is somewhere else."""
    script = here.write("train.py", RANK)
    started = [here.start(tools.python(), script, role) for role in ("usual", "usual", "odd", "usual")]
    for rank in started:
        rank.ready()
    return started


@pytest.fixture
def command(here, ranks):
    """Without a verdict, which would change the marks and the selection after three seconds."""
    return [str(here.program), "--no-verdict", *(f"--pid={rank.pid}" for rank in ranks)]


def opened(terminal):
    terminal.wait_for(lambda screen: "load_batch" in screen and "exchange" in screen)
    return terminal


def click_on(terminal, words):
    lines = terminal.wait_for(words).splitlines()
    y, line = next((y, line) for y, line in enumerate(lines) if words in line)
    terminal.type(f"\x1b[<0;{line.index(words) + 1};{y + 1}M")


def modes(here, terminal):
    flags = [terminal.variable(name) for name in ("alternate_on", "cursor_flag", "mouse_any_flag")]
    return flags, here.output("stty", "-g", "-F", terminal.variable("pane_tty"))


def test_groups_keys_and_views(here, ranks, command):
    terminal = opened(here.terminal(*command, columns=80, rows=24))
    for words in ("● 0-1,3", "◆ 2", "parts from 2", "time.sleep(3601)"):
        terminal.wait_for(words)
    terminal.press("t")
    terminal.wait_for("thread prefetcher")
    terminal.press("t", "d")
    terminal.wait_for(re.compile(rf"pid +{ranks[2].pid}"))
    terminal.press("d", "Up")
    terminal.wait_for("train.py:15 in train")
    terminal.press("2")
    terminal.wait_for("╰─ ◆ 2")
    terminal.press("c", "0,3", "Enter")
    terminal.wait_for(re.compile("rank 0 .* rank 3 "))
    terminal.press("?")
    terminal.wait_for("open or close this page")
    terminal.press("PageDown")
    terminal.wait_for("suspended asyncio tasks")
    terminal.press("Escape")
    terminal.wait_for("rank 3")
    terminal.press("q")
    assert terminal.wait_for_exit() == 0


def test_space_refreshes_and_the_end_of_the_job_shows(here, ranks, command):
    terminal = opened(here.terminal(*command, "--refresh", "3600"))
    for rank in ranks:
        rank.kill()
    terminal.press("Space")
    terminal.wait_for("job ended")


def test_mouse(here, command):
    terminal = opened(here.terminal(*command, columns=300))
    assert terminal.variable("mouse_sgr_flag") == "1"
    click_on(terminal, "<module>")
    terminal.wait_for("train.py:18 in <module>")
    click_on(terminal, "threads")
    terminal.wait_for("thread prefetcher")


def test_resizing(here, command):
    terminal = opened(here.terminal(*command))
    for columns, rows in ((30, 8), (2, 1), (200, 60), (80, 24)):
        terminal.resize(columns, rows)
        if columns > 2:
            terminal.wait_for(re.compile(rf"(?m)^╰.{{{columns - 2}}}╯$"))
    assert "q quit" in opened(terminal).screen().splitlines()[23]


@pytest.mark.parametrize(
    "env", [{"LC_ALL": "C"}, {"LC_ALL": "C", "TERM": "vt100"}, {"LC_ALL": "C", "TERM": "no-such-terminal"}]
)
def test_plain_and_unknown_terminals(here, command, env):
    screen = opened(here.terminal(*command, env=env)).wait_for("* 2")
    assert screen.isascii()


@pytest.mark.parametrize(
    ("term", "palette"), [("xterm", False), ("screen-256color", True), ("unknown", True)]
)
def test_terminfo_says_how_many_colours_there_are(here, command, term, palette):
    screen = opened(here.terminal(*command, env={"TERM": term})).screen(colours=True)
    assert ("38;5;" in screen) == palette


def test_a_utf8_locale_that_is_not_installed(here, command):
    here.terminal(*command, env={"LC_ALL": "xx_XX.UTF-8"}).wait_for("◆ 2")


@pytest.mark.parametrize("declined", ["", "1"])
def test_no_color(here, command, declined):
    screen = opened(here.terminal(*command, env={"NO_COLOR": declined})).screen(colours=True)
    assert ("38;5;" in screen) == (not declined)


@pytest.mark.parametrize("ending", ["q", "C-c", "C-z", signal.SIGTERM, signal.SIGSEGV, signal.SIGABRT])
def test_the_terminal_is_given_back(here, command, ending):
    # dash, unlike bash, does not repair the modes that a program leaves behind.
    terminal = here.terminal("sh", "-i", env={"PS1": "prompt> ", "ENV": ""})
    terminal.wait_for("prompt>")
    before = modes(here, terminal)
    script = here.write("start", f"ulimit -c 0; echo $$ >pid; exec {shlex.join(command)}\n")
    terminal.type(f"sh {script}\n")
    opened(terminal)
    assert modes(here, terminal) != before

    if isinstance(ending, str):
        terminal.press(ending)
    else:
        os.kill(int((here.folder / "pid").read_text()), ending)
    terminal.wait_for(lambda screen: screen.count("prompt>") == 2)
    assert modes(here, terminal) == before

    if ending == "C-z":
        terminal.type("fg\n")
        opened(terminal).press("t")
        terminal.wait_for("thread prefetcher")


def test_it_ends_when_its_terminal_goes_away(here, command):
    terminal = opened(here.terminal("sh", "-c", f"trap '' HUP; {shlex.join(command)}"))
    processes = terminal.tree()
    terminal.tmux("kill-server")
    wait_until(lambda: not any(process.alive() for process in processes), "the end of ranktop")


def test_the_picker_opens_the_chosen_job(lab):
    login = lab.on("login")
    script = login.write("train.py", RANK)
    for size, role in ((2, "usual"), (3, "odd")):
        login.start(*tools.mpi("mpich").command(size, tools.python(), script, role)).ready(size)
    terminal = login.terminal(login.program, columns=200)
    terminal.wait_for("2 jobs")
    click_on(terminal, "train.py odd")
    terminal.wait_for(lambda screen: "3 ranks" in screen and "load_batch" in screen)


def test_a_suspended_screen_can_be_killed(here, command):
    terminal = here.terminal("sh", "-i", env={"PS1": "prompt> ", "ENV": ""})
    terminal.wait_for("prompt>")
    terminal.type(shlex.join(command) + "\n")
    opened(terminal).press("C-z")
    terminal.wait_for(lambda screen: screen.count("prompt>") == 2)
    terminal.type("kill %1; bg; wait %1; echo status=$?\n")
    status = re.search(r"status=(\d+)", terminal.wait_for(re.compile(r"status=\d+")))[1]
    assert int(status) in (0, 128 + signal.SIGTERM)
