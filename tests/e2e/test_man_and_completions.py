"""The man page and the completions agree with --help, in the real man and the real shells."""

import re
import shlex

import pytest

from support.needs import require_program
from support.waiting import wait_until

SHELLS = {
    "bash": ("bash --norc --noprofile", "source <(ranktop completions bash)"),
    "bash-completion": (
        "bash --norc --noprofile",
        "source /usr/share/bash-completion/bash_completion; source <(ranktop completions bash)",
    ),
    "zsh": ("zsh -f", "ranktop completions zsh >_ranktop; fpath+=($PWD); autoload compinit; compinit -u -D"),
    "zsh-sourced": ("zsh -f", "autoload compinit; compinit -u -D; source <(ranktop completions zsh)"),
    "fish": ("fish --no-config", "set fish_autosuggestion_enabled 0; ranktop completions fish | source"),
}
# What is typed before Tab, and what then stands on the line.
COMPLETIONS = {
    "ranktop summ": "ranktop summarize",
    "ranktop why --win": "ranktop why --window",
    "ranktop once --format j": "ranktop once --format json",
    "ranktop probe --format=m": "ranktop probe --format=markdown",
    "ranktop profile --mode g": "ranktop profile --mode gil",
    "ranktop --name run why --win": "ranktop --name run why --window",
    "ranktop once --from nig": "ranktop once --from night\\ 1.zst",
    "ranktop review nig": "ranktop review night\\ 1.zst",
    "ranktop watch --out rep": "ranktop watch --out reports/",
    "ranktop cluster --user roo": "ranktop cluster --user root",
    "ranktop completions z": "ranktop completions zsh",
    "ranktop run -- sha256s": "ranktop run -- sha256sum",
    "ranktop exec sha256s": "ranktop exec sha256sum",
    "ranktop watch --after 5m -- cat nig": "ranktop watch --after 5m -- cat night\\ 1.zst",
}


def flags_in(text):
    return set(re.findall(r"(?m)^ +(?:-h, *)?(--[a-z][a-z-]*)", text))


@pytest.fixture
def helps(here):
    """Each command's help, by name."""
    top = here.ranktop("--help").checked().stdout
    names = re.findall(r"(?m)^\s+'([a-z]+)'\)$", here.ranktop("completions", "bash").checked().stdout)
    assert {"once", "why", "cluster"} < set(names)
    assert all(re.search(rf"(?m)^ +{name}\b", top) for name in names)
    return {"": top} | {name: here.ranktop(name, "--help").checked().stdout for name in names}


def test_the_man_page_has_every_flag_and_no_warning(here, helps):
    page = here.write("ranktop.1", here.ranktop("manual").checked().stdout)
    settings = {"MANWIDTH": 80, "LC_ALL": "C.UTF-8"}
    shown = here.run(require_program("man"), "--warnings=w", "-l", page, env=settings).checked()
    assert shown.stderr == ""
    choosing = flags_in(shown.stdout.partition("\nCHOOSING A JOB")[2].partition("\nOPTIONS")[0])
    sections = dict(re.findall(r"(?ms)^   ranktop ?([a-z]*) \[OPTION(.*?)(?=^ {0,3}\S)", shown.stdout))
    assert sections.keys() == helps.keys()
    for name, text in sections.items():
        listed = flags_in(text) | (choosing if "CHOOSING" in text else set())
        assert listed | {"--help", "--version"} >= flags_in(helps[name]), name


def test_on_a_terminal_the_manual_is_shown_by_man(here):
    require_program("man")
    terminal = here.terminal(here.program, "manual", env={"MANPAGER": "head -12"})
    assert "\\-" not in terminal.wait_for("ranktop - top for distributed jobs")


def test_fish_offers_every_flag(here, helps):
    script = here.write("ranktop.fish", here.ranktop("completions", "fish").checked().stdout)
    for name, text in helps.items():
        asks = f"source {script}; complete -C 'ranktop {name} --'"
        offered = here.output(require_program("fish"), "--no-config", "-c", asks, env={"HOME": here.folder})
        assert {line.split()[0] for line in offered.splitlines()} >= flags_in(text), name


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(here, shell):
    command, setup = SHELLS[shell]
    require_program(command.split()[0])
    (here.folder / "reports").mkdir()
    for name in ("night 1.zst", "report.html"):
        here.write(name, "")
    settings = {"PATH": f"{here.program.parent}:/usr/bin:/bin", "HOME": here.folder, "PS1": "> "}
    terminal = here.terminal(*shlex.split(command), env=settings, columns=200)
    terminal.type(f"{setup}; echo is''ready\n")
    terminal.wait_for("isready")
    for typed, expected in COMPLETIONS.items():
        terminal.type(f"{typed}\t")
        wait_until(lambda line=expected: line in terminal.screen().rstrip().splitlines()[-1], terminal.screen)
        terminal.press("C-u")
        terminal.wait_for(lambda screen: "ranktop " not in screen.rstrip().splitlines()[-1])


@pytest.mark.parametrize("words", [[], ["csh"]])
def test_completions_needs_a_known_shell(here, words):
    assert "fish" in here.ranktop("completions", *words).checked(2).stderr
