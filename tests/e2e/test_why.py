"""The answer of `ranktop why` as a person and a program get it. test_scenarios.py checks more verdicts."""

import re

import pytest

from support import faults, tools
from support.waiting import wait_until

RAISES = """
import os, sys, threading
def parse(text):
    return int(text)
def tidy_up():
    os.write(1, b"ready\\n")
    sys.stdin.read()
if sys.argv[1] == "uncaught":
    threading.Thread(target=lambda: (threading.main_thread().join(), tidy_up())).start()
    parse("<b>")
try:
    parse("<b>")
finally:
    tidy_up()
"""

LOCKED_TWICE = """
import os, threading
guard = threading.Lock()
def count():
    with guard: return 1
os.write(1, b"ready\\n")
with guard: count()
"""

LOCKS = """
import os, threading, time
first, second = threading.Lock(), threading.Lock()
both = threading.Barrier(2)
def flush():
    with second:
        both.wait()
        with first:
            pass
threading.Thread(target=flush, name="flusher").start()
with first:
    both.wait()
    os.write(1, b"ready\\n")
    with second:
        pass
"""


def start_stalled(lab, *options):
    login, mpi = lab.on("login"), tools.mpi("openmpi4")
    login.output("mkfifo", "gate")
    login.write("stall", "")
    login.start(*mpi.command(3, *options, mpi.python, login.targets / "stalling_rank.py")).ready(3)
    return login


def test_the_answer_names_the_rank_the_line_and_what_to_do(lab):
    login = start_stalled(lab, "-H", "node01,node02,node03")
    lines = login.ranktop("why", "--window", "1.5").checked(3).stdout.splitlines()
    assert lines[0].startswith("HUNG (likely): nothing advanced in ")
    assert "; rank 1 (node02, pid " in lines[0]
    assert lines[0].endswith(") holds up 2 ranks.")
    assert [" ".join(line.split()) for line in [*lines[1:4], lines[-1]]] == [
        f"rank 1 is blocked opening {login.folder}/gate",
        'stalling_rank.py:13 in load: with open("gate") as gate:',
        "ranks 0,2 wait in allreduce, at stalling_rank.py:22",
        f"next check {login.folder} on node02",
    ]


def test_a_recording_gives_the_verdict_of_the_live_job(lab):
    login = start_stalled(lab)
    live = login.json("why", "--window", "1.5", status=3)
    assert (live["schema"], live["cause"], live["culprits"]) == (1, "file", [1])
    assert (live["where"]["function"], live["where"]["line"]) == ("load", 13)
    assert [(finding["ranks"], finding["waits_for"]) for finding in live["findings"]] == [
        ("1", []),
        ("0,2", [0]),
    ]

    login.ranktop("record", "--duration", "1", "--refresh", "0.1", "--out", "job.rec").checked()
    replayed = login.json("why", "--from", "job.rec", status=3)
    keys = ["verdict", "confidence", "cause", "culprits", "where", "findings", "next"]
    assert [replayed[key] for key in keys] == [live[key] for key in keys]


def test_an_unreachable_host_gets_no_guess(lab):
    login = start_stalled(lab, "-H", "node01,node02,node03")
    faults.stop_sshd(lab, "node02")
    answer = login.json("why", "--window", "1")
    assert (answer["verdict"], answer["confidence"], answer["culprits"]) == ("unknown", "likely", [])
    assert "rank 1" in answer["summary"]
    assert any("node02" in line for line in answer["evidence"])


def test_it_judges_without_stopping_a_thread(lab):
    answer = start_stalled(lab).json("why", "--window", "1.5", "--no-stop", status=3)
    assert answer["culprits"] == [1]


@pytest.mark.parametrize("version", tools.PYTHONS)
def test_the_exception_in_hand_is_read_on_every_python(here, version):
    job = here.start(tools.python(version), here.write("raises.py", RAISES), "handled")
    job.ready()
    raised = here.json("once", "--evidence", "--pid", job.pid)["ranks"][0]["raised"]
    assert (raised["type"], raised["uncaught"]) == ("ValueError", False)
    assert raised["message"].endswith("'<b>'")
    assert [(frame["function"], frame["line"]) for frame in raised["frames"]] == [
        ("<module>", 12),
        ("parse", 4),
    ]


def test_a_rank_that_raised_and_cannot_exit_shows_its_exception(here):
    job = here.start(tools.python(), here.write("raises.py", RAISES), "uncaught")
    job.ready()
    answer = here.json("why", "--window", "0.6", "--pid", job.pid, status=3)
    assert (answer["cause"], answer["where"]["function"]) == ("raised", "parse")
    assert "ValueError: invalid literal" in answer["summary"]


def test_two_threads_that_need_each_others_locks(here):
    job = here.start(tools.python(), here.write("locks.py", LOCKS))
    job.ready()
    answer = here.json("why", "--window", "0.6", "--pid", job.pid, status=3)
    assert answer["cause"] == "thread_deadlock"
    assert "its thread flusher" in answer["summary"]


def test_a_lock_that_is_taken_twice_on_lines_with_their_bodies(here):
    job = here.start(tools.python(), here.write("twice.py", LOCKED_TWICE))
    job.ready()
    answer = here.json("why", "--window", "0.6", "--pid", job.pid, status=3)
    assert "waits for a lock that it holds itself" in answer["summary"]


def test_a_suggested_command_looks_at_the_same_job(here):
    job = here.start(tools.python(), "-c", "import time; print('ready', flush=True); time.sleep(100)")
    job.ready()
    answer = here.json("why", "--window", "0.6", "--pid", job.pid, status=3)
    suggested = re.findall(r"'ranktop (.*?)'", " ".join([answer["next"] or "", *answer["evidence"]]))
    assert suggested
    assert all(command.endswith(f" --pid {job.pid}") for command in suggested)


@pytest.mark.parametrize("window", ["0", "-1", "soon", "nan"])
def test_a_bad_window_is_refused(here, window):
    assert "--window" in here.ranktop("why", f"--window={window}", "--pid", 1).checked(2).stderr


def test_it_mentions_how_a_culprits_host_differs(lab):
    login, mpi = lab.on("login"), tools.mpi("openmpi4")
    login.output("mkfifo", "gate")
    login.write("stall", "")
    odd = '[ "$(hostname)" != node02 ] || export NCCL_IB_DISABLE=1; exec "$@"'
    rank = ["sh", "-c", odd, "sh", mpi.python, login.targets / "stalling_rank.py"]
    login.start(*mpi.command(3, "-H", "node01,node02,node03", *rank)).ready(3)
    evidence = login.json("why", "--window", "1.5", status=3)["evidence"]
    assert any("node02" in line and "NCCL_IB_DISABLE" in line for line in evidence), evidence


def test_a_launcher_is_hung_only_once_it_rests(lab):
    login = lab.on("login")
    # It stands for an import of PyTorch that takes long.
    login.write(
        "sitecustomize.py", "import os\nprint('ready', flush=True)\nwhile not os.path.exists('go'): pass\n"
    )
    torchrun = [tools.torchrun(), "--nnodes=2", "--nproc-per-node=2", "--master-addr=login"]
    login.start("env", "PYTHONPATH=.", *torchrun, login.targets / "torch_rank.py").ready()
    answer = login.json("why", "--window", "0.5", status=1)
    assert (answer["verdict"], answer["summary"]) == (
        "unknown",
        "the job's launcher has started no rank yet.",
    )

    login.write("go", "")
    wait_until(lambda: login.ranktop("why", "--window", "1").status == 3, "a hang at the rendezvous", 90)
