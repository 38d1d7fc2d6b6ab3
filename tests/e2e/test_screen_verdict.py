"""The live screen's banner, its table of what ranks use, recording by key, and reviews."""

import json
import re
import shlex
from pathlib import Path

import pytest

from support import tools
from support.waiting import wait_until

# While the file `hang` exists, it wants a line from its stdin.
JOB = """\
import os, sys, time

def ask():
    return sys.stdin.readline()

def train():
    step = 0
    os.write(1, b"ready\\n")
    while True:
        step += 1
        time.sleep(0.02)
        if os.path.exists("hang"):
            ask()

train()
"""

USER = """\
import os, sys, time

kept = []
os.write(1, b"ready\\n")
while True:
    time.sleep(0.1)
    if sys.argv[1] == "leak":
        kept.append(b"x" * 500_000)
"""


def start(here, source, *roles):
    """The processes, and the options that choose them."""
    script = here.write("train.py", source)
    ranks = [here.start(tools.python(), script, role) for role in roles]
    for rank in ranks:
        rank.ready()
    return ranks, [f"--pid={rank.pid}" for rank in ranks]


def sample_number(screen):
    found = re.search(r"sample (\d+) of (\d+)", screen)
    return (int(found[1]), int(found[2])) if found else (0, 0)


def test_the_demo_names_its_culprit_and_shows_why(here):
    terminal = here.terminal(here.program, "demo", env={"TMPDIR": here.folder}, columns=80, rows=24)
    screen = terminal.wait_for(re.compile(r"HUNG.*\n.*rank 2|HUNG.*rank 2"))
    assert re.search(r"╭─ ■ 2 .*\n.*culprit", screen)
    assert "libc" not in screen, "native frames were read for the verdict alone"
    terminal.press("w")
    screen = terminal.wait_for("↓ wait for rank 2")
    assert "shard-17" in screen
    terminal.press("Escape")
    terminal.wait_for("parts from")
    terminal.press("W")
    terminal.wait_for(lambda screen: "HUNG" not in screen and "◆ 2" in screen)


def test_a_hang_is_recorded_and_found_again(here):
    (rank,), choice = start(here, JOB, "")
    live = here.terminal(here.program, *choice, "--out", "night.jsonl.zst", "--refresh", "0.25")
    live.wait_for("train")
    live.press("r")
    live.wait_for("REC")
    live.wait_for("HEALTHY")

    review = here.terminal(here.program, "review", "night.jsonl.zst", "--refresh", "0.1")
    review.wait_for("latest")
    (here.folder / "hang").touch()
    live.wait_for("HUNG")
    review.wait_for(re.compile(r"HUNG(.|\n)*since \d\d:"))

    (here.folder / "hang").unlink()
    rank.send("go on\n")
    live.wait_for("HEALTHY")
    review.wait_for("HEALTHY")
    live.press("q")
    assert live.wait_for_exit() == 0
    assert "ranktop review night.jsonl.zst" in live.screen()

    review.press("H")
    hang, _ = sample_number(review.wait_for(lambda screen: "HUNG" in screen and "ask" in screen))
    review.press("Left")
    assert "HUNG" not in review.wait_for(
        lambda screen: sample_number(screen)[0] < hang and "ask" not in screen
    )
    review.press("v")
    review.wait_for("step = ")
    review.press("4")
    review.wait_for(re.compile(r"\d%.* MiB"))
    review.press("Home")
    review.wait_for("TOO EARLY")
    review.press("q")
    assert review.wait_for_exit() == 0


def test_a_recording_that_cannot_be_made_is_reported(here):
    _, choice = start(here, JOB, "")
    notes = here.write("notes.txt", "mine\n")
    terminal = here.terminal(here.program, *choice, "--out", notes, "--no-verdict")
    assert "OBSERVING" not in terminal.wait_for("sleep")
    terminal.press("r")
    assert "REC" not in terminal.wait_for("not recording")
    assert notes.read_text() == "mine\n"


def test_a_recording_ends_with_its_job(here):
    (rank,), choice = start(here, JOB, "")
    terminal = here.terminal(here.program, *choice)
    terminal.wait_for("sleep")
    terminal.press("r")
    terminal.wait_for("REC")
    rank.kill()
    assert "REC" not in terminal.wait_for("job ended")
    (recording,) = here.folder.glob("ranktop-*.jsonl.zst")
    here.terminal(here.program, "--from", recording).wait_for(re.compile(r"job ended(.|\n)*sample \d"))


@pytest.mark.parametrize("options", [["--no-stop"], []])
def test_no_stop_holds_for_the_verdict(here, options):
    (rank,), choice = start(here, "print('ready', flush=True)\nwhile True: pass\n", "")

    def stops():
        status = Path(f"/proc/{rank.pid}/status").read_text()
        return re.search(r"(?m)^voluntary_ctxt_switches:\s*(\d+)", status)[1]

    wait_until(lambda: "<module>" in here.ranktop("once", *choice, "--no-stop").stdout, "the loop")
    before = stops()
    here.terminal(here.program, *choice, *options).wait_for(re.compile("HUNG|HEALTHY|BUSY|UNKNOWN"))
    assert (stops() == before) == bool(options)


def test_the_table_marks_a_leak(here):
    _, choice = start(here, USER, "", "", "leak", "")
    terminal = here.terminal(here.program, *choice, "--no-verdict", "--refresh", "0.25", columns=80, rows=24)
    terminal.wait_for("4 ranks")
    terminal.press("4", ">", ">", ">")
    terminal.wait_for(re.compile(r"RAM↓.*\n.*all.*\n.* 2 .*MiB↗"))
    terminal.press("o")
    terminal.wait_for("rank 2 · RAM grows by")


def test_a_recording_of_mpiptop(here):
    def event(time, *functions):
        dump = 'Process 1: python a.py\n\nThread 1 (idle): "MainThread"\n    {} (a.py:7)\n    main (a.py:9)\n'
        ranks = {
            str(rank): {"host": "n1", "pid": rank + 1, "py_spy": dump.format(function)}
            for rank, function in enumerate(functions)
        }
        return {"type": "event", "data": {"t": 1_700_000_000 + time, "ranks": ranks}}

    ranks = [{"rank": rank, "host": "n1"} for rank in range(3)]
    lines = [
        {"type": "metadata", "data": {"version": 1, "refresh": 1, "ranks": ranks, "record_on_change": True}},
        event(0, "load", "load", "load"),
        event(10, "forward", "load", "forward"),
        event(600, "save", "save", "save"),
    ]
    path = here.write("session.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    terminal = here.terminal(here.program, "review", path, env={"TZ": "UTC"})
    terminal.wait_for("save")
    terminal.press("[")
    assert "1 apart" in terminal.wait_for("forward")
    terminal.press("T", "22:13:21", "Enter")
    terminal.wait_for(lambda screen: "2023-11-14 22:13:20" in screen and "forward" not in screen)
    assert "save" in here.ranktop("review", path).checked().stdout


def test_review_refuses_what_is_no_recording(here):
    notes = here.write("notes.txt", "mine\n")
    terminal = here.terminal(
        "sh", "-c", shlex.join([str(here.program), "review", str(notes)]) + "; echo status=$?"
    )
    assert "notes.txt" in terminal.wait_for("status=1")
    assert "one recording" in here.ranktop("review").checked(2).stderr
    assert "one recording" in here.ranktop("review", notes, notes).checked(2).stderr
