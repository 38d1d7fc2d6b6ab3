"""What the kernel knows of a blocked thread, against what the target says it will wait on."""

import pytest

from support import tools
from support.waiting import wait_until


def wait_of(here, way, kind, python=None):
    target = here.start(python or tools.python(), here.targets / "blocked.py", way)
    subject, pid = target.ready()[0].split("|")
    seen = []

    def blocked():
        seen.append(here.json("once", "--pid", target.pid)["ranks"][0]["threads"][0]["wait"])
        return seen[-1] and seen[-1]["kind"] == kind

    wait_until(blocked, lambda: f"a wait of the kind {kind}, not {seen[-1]}", timeout=20)
    assert (seen[-1]["subject"], seen[-1]["pid"]) == (subject or None, int(pid) if pid else None)
    return seen[-1]


@pytest.mark.parametrize(
    ("way", "kind", "words"),
    [
        ("stdin", "stdin", "reading stdin"),
        ("full_pipe", "pipe_write", "writing to a full pipe"),
        ("empty_pipe", "pipe_read", "reading an empty pipe"),
        ("fifo", "open", "blocked opening /"),
        ("flock", "file_lock", "my index, held by pid"),
        ("lockf", "file_lock", "my index, held by pid"),
        ("child", "child", "waiting for a child"),
        ("receive", "socket_read", "peer 127.0.0.1:"),
        ("receive_with_timeout", "socket_read", "peer 127.0.0.1:"),
        ("send", "socket_write", "peer 127.0.0.1:"),
        ("accept", "accept", "waiting for a connection at"),
        ("accept_with_timeout", "accept", "waiting for a connection at"),
        ("lock", "lock", "waiting on a lock"),
        ("stopped", "stopped", "stopped"),
    ],
)
def test_waits_are_put_in_words(here, way, kind, words):
    assert words in wait_of(here, way, kind)["text"]


def test_an_old_python_tells_the_kernel_how_long_it_sleeps(here):
    assert wait_of(here, "sleep", "sleep", tools.python("3.8"))["text"] == "sleeping for 3600 s"


def test_a_new_python_tells_the_kernel_when_to_wake_it(here):
    assert 3500 < wait_of(here, "sleep", "sleep", tools.python("3.13"))["seconds_left"] <= 3600


def test_a_child_that_is_no_python_does_not_hide_one_that_is(here):
    script = (
        "import subprocess as s, sys; s.Popen(['sleep', '600']); s.Popen([sys.executable, *sys.argv[1:]])"
    )
    script += "; s.Popen(['sleep', '600']).wait()"
    target = here.start(tools.python(), "-c", script, here.targets / "blocked.py", "lock")
    target.ready()

    def children():
        found = here.json("once", "--pid", target.pid)["ranks"][0]["children"]
        kinds = [[thread["frames"][-1]["kind"] for thread in child["threads"]] for child in found]
        return sorted(kinds) == [["native"], ["native"], ["python"]]

    wait_until(children, "each child's own stack", timeout=20)
