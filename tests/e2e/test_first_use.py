"""What a newcomer types, rightly or wrongly, and the same keys on every screen."""

import re
import shutil

import pytest

from support import tools
from support.jobs import batch_places, rank_command, start_mpi, submit
from support.saved_slurm import large_jobs_text, large_nodes

DEEP = """
import os, time
exec("".join(f"def f{n}(): f{n + 1}()\\n" for n in range(80)))
def f80():
    os.write(1, b"ready\\n"); time.sleep(3600)
f0()
"""


@pytest.fixture
def deep(here):
    process = here.start(tools.python(), here.write("deep.py", DEEP))
    process.ready()
    return process


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("whyy", "there is no command 'whyy'\n         did you mean 'ranktop why'?"),
        ("summarise", "did you mean 'ranktop summarize'?"),
        ("mon", "did you mean 'ranktop monitor'?"),
        ("dump", "did you mean 'ranktop once'?"),
        ("top", "'ranktop' alone opens the live screen"),
        ("--jobs", "did you mean 'ranktop jobs'?"),
        ("help wyh", "did you mean 'ranktop why'?"),
        ("train.py", "'ranktop help' lists the commands"),
        ("why --windw 3", "'ranktop why' has no option --windw\n         did you mean --window?"),
        ("why -window 3", "did you mean --window?"),
        ("why --slurm 3", "did you mean --slurm-job?"),
        ("why --after 3", "it goes with 'watch'"),
        ("why --zzz", "'ranktop why --help' lists the options"),
        ("why train.py", "write --name train.py"),
        ("profile sleep 9", "it starts no job: start yours as usual, then pick it with --name sleep"),
        ("why --window", "--window needs a value\n         --window SECONDS: "),
        ("why --window --json", "--window needs a value"),
        ("why --window 1m30", "like 10m or 1h30m"),
        ("why --window 23h61m", "from 0.2 to 86400"),
        ("once --threads=no", "--threads takes no value"),
        ("once --pid python", "use --name"),
        ("once 1.0 2.0", "more than one job"),
        ("monitor sleep 1", "put -- before a command: ranktop monitor -- sleep"),
        ("why -- sleep 1", "takes no command after --"),
        ("env extra", "'ranktop env --help' lists what it takes"),
    ],
)
def test_a_slip_gets_the_way_on(here, typed, said):
    outcome = here.ranktop(*typed.split()).checked(2)
    assert outcome.stdout == ""
    assert said in outcome.stderr


def test_help_comes_however_it_is_asked_for(here):
    def text(*words):
        return here.ranktop(*words).checked().stdout

    assert text("help", "why") == text("why", "-h") == text("why", "help") == text("--help", "why")
    assert "Usage: ranktop why [OPTION...] [JOB]" in text("why", "--help")
    assert text("help") == text("-h")
    assert "start here" in text("help")
    assert "--no-verdict" in text("--help")
    assert text("version") == text("-V") == text("--version")


def test_help_fits_a_narrow_terminal_and_keeps_its_examples_whole(here):
    terminal = here.terminal("sh", "-c", '"$0" help watch; sleep 600', here.program, columns=80, rows=100)
    screen = terminal.wait_for("status of the command")
    words = set(here.ranktop("help", "watch").stdout.split())
    assert set(screen.split()) <= words
    assert "  ranktop watch --after 5m -- mpirun -n 64 python train.py\n" in screen


def test_options_answer_to_their_synonyms(here, deep):
    here.ranktop(
        "record", "-p", deep.pid, "-o", "a.jsonl.zst", "--interval=0.1", "--duration", "0s300ms"
    ).checked()
    here.ranktop("profile", "a.jsonl.zst", "--out", "a.folded").checked()
    assert "f80" in (here.folder / "a.folded").read_text()
    assert here.ranktop("--json", "once", "a.jsonl.zst", "--rank", "0").checked().stdout.startswith("{")


def test_a_number_alone_is_a_pid_where_there_is_no_slurm(here, deep):
    assert here.json("once", deep.pid, env={"PATH": "/nowhere"})["ranks"][0]["pid"] == deep.pid


def test_a_job_is_named_by_its_id_alone(lab):
    login = lab.on("login")
    job = submit(login, "srun " + " ".join(map(str, rank_command(login, "SLURM_PROCID"))), "-n2")
    batch_places(login, job, 2)
    start_mpi(login, "mpich", 3)
    for listed in login.json("jobs")["jobs"]:
        assert len(login.json("once", listed["id"])["ranks"]) == listed["size"]
    sleeper = login.run("sh", "-c", '"$0" why $$; exit', login.program).checked(2)
    assert "could be a Slurm job or your process" in sleeper.stderr


def test_a_job_that_answers_late_is_offered_too(lab):
    login = lab.on("login")
    job = submit(login, "srun " + " ".join(map(str, rank_command(login, "SLURM_PROCID"))), "-n1")
    batch_places(login, job, 1)
    start_mpi(login, "mpich", 2)
    for name in ("ssh", "srun"):
        login.output(
            "chmod", "+x", login.write(name, f'#!/bin/sh\nsleep 2; exec {shutil.which(name)} "$@"\n')
        )
    path = f"{login.folder}:/usr/bin:/bin"
    login.terminal(login.program, "--timeout", "30", env={"PATH": path}).wait_for("2 jobs")


def test_watch_tells_a_person_what_it_waits_for(lab):
    login = lab.on("login")
    terminal = login.terminal(login.program, "watch", "--after", "5m")
    terminal.wait_for("no job of yours is running yet; waiting up to 10m")
    start_mpi(login, "mpich", 2)
    terminal.wait_for("watching the job; 5m")


def test_ctrl_c_ends_a_long_window_with_a_verdict(here, deep):
    script = 'trap : INT; "$0" why --window 1m --pid $1; echo status=$?; sleep 600'
    terminal = here.terminal("sh", "-c", script, here.program, deep.pid)
    terminal.wait_for(re.compile(r"observing the job: (9|\d\d) of"))
    terminal.press("C-c")
    screen = terminal.wait_for("status=130")
    assert screen.startswith("HUNG")
    assert "^C" not in screen


def test_check_says_that_one_rank_tests_no_network(here):
    assert "mpirun ranktop check" in here.ranktop("check").stderr


def try_common_keys(terminal, first, last, word):
    """`first` and `last` are in sight only at the two ends of the screen's list, and `word` finds `last`."""
    for keys, seen, unseen in (
        (["End"], last, first),
        (["PageUp"] * 12, first, last),
        (["C-f"] * 12, last, first),
        (["k"] * 100, first, last),
        (["G"], last, first),
        (["C-b"] * 12, first, last),
    ):
        terminal.press(*keys)
        terminal.wait_for(lambda screen, seen=seen, unseen=unseen: seen in screen and unseen not in screen)
    terminal.type(f"/{word}\r")
    terminal.wait_for(last)
    terminal.press("?")
    terminal.wait_for(
        re.compile(r"(?s)\? +open or close this page.* q +quit.* / +search.* Esc +close a page")
    )
    terminal.press("Escape")
    terminal.wait_for(lambda screen: last in screen and "close this page" not in screen)
    terminal.press("q")
    assert terminal.wait_for_exit() == 0


@pytest.mark.parametrize("screen", ["live", "review"])
def test_the_common_keys_on_stacks(here, deep, screen):
    words = ["--pid", deep.pid]
    if screen == "review":
        here.ranktop("record", *words, "--duration", "0.1", "--out", "a.jsonl.zst").checked()
        words = ["review", "a.jsonl.zst"]
    terminal = here.terminal(here.program, *words, "--no-verdict", columns=80, rows=24)
    terminal.wait_for("f80 ")
    terminal.press("f")
    try_common_keys(terminal, "f1 ", "f79 ", "f79")


def test_the_common_keys_on_the_cluster(here):
    files = here.write("nodes", large_nodes(40)), here.write("jobs", large_jobs_text(60, 40))
    terminal = here.terminal(here.program, "cluster", "--from", *files, "--sort", "id", columns=80, rows=24)
    terminal.wait_for("run-1 ")
    terminal.press("v")
    try_common_keys(terminal, "run-1 ", "run-60 ", "run-60")
