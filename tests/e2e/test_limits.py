"""Input past a limit of docs/reference/limits.md is refused cheaply, and large input below it is read."""

import json
import os
import subprocess

import pytest

from support import saved_slurm
from support.needs import require_program

HEADER = '{"type":"header","format":"ranktop-recording","version":1}\n'
DEEP = "[" * 100_000


def capped(host, *arguments, megabytes=400, seconds=10, env=None):
    """Past either cap the kernel ends it. CPU time does not depend on what else the machine does."""
    caps = f'ulimit -v {megabytes << 10} && ulimit -t {seconds} && exec "$@"'
    return host.run("sh", "-c", caps, "sh", host.program, *arguments, env=env, timeout=120)


def refusal(host, *arguments, status=1, **caps):
    outcome = capped(host, *arguments, **caps).checked(status)
    assert outcome.stdout == ""
    assert len(outcome.stderr) < 600
    return outcome.stderr


def saved(host, content):
    path = host.folder / "input"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def frame(line):
    command = [require_program("zstd"), "-q", "--check", f"--stream-size={len(line)}"]
    return subprocess.run(command, input=line.encode(), capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("option", "value", "cause", "remedy"),
    [
        ("--hosts", "n[1-9999999999]", "more than 131072 hosts", "name only"),
        ("--hosts", "r[1-9999]n[1-9999]s[1-9999]", "more than 131072 hosts", "name only"),
        ("--hosts", ",".join(["n[1-100000]"] * 9000), "more than 131072 hosts", "name only"),
        ("--hosts", "n" + "[1]" * 30_000, "too long", "write hosts like"),
        ("--hosts", DEEP, "not closed", "write hosts like"),
        ("--ranks", "0-9999999999", "below 4194304", "write ranks like"),
        ("--ranks", "9" * 100_000, "below 4194304", "write ranks like"),
    ],
    ids=range(7),
)
def test_options(here, option, value, cause, remedy):
    said = refusal(here, "once", option, value, status=2, seconds=2)
    assert cause in said
    assert remedy in said


READERS = {
    "hostfile": ["once", "--hostfile"],
    "rankfile": ["once", "--rankfile"],
    "recording": ["once", "--from"],
    "slurm": ["cluster", "--from"],
    "probe": ["probe", "--diff"],
    "config": ["cluster", "--from", "absent", "--config"],
}

PAST_LIMITS = {
    "range": ("hostfile", lambda: "n[1-9999999999]\n", "more than 131072 hosts"),
    "repeats": ("hostfile", lambda: "n:[1-100000]\n" * 100_000, "more than 131072 hosts"),
    "hosts": ("hostfile", lambda: "".join(f"n{i}\n" for i in range(131_073)), "line 131073: more than"),
    "lines": ("hostfile", lambda: "n\n" * 9_000_000, "more than 4194304 lines"),
    "line": ("hostfile", lambda: "n," * 9_000_000, "longer than 16 MB"),
    "rank": ("rankfile", lambda: "rank 2000000000=a slot=0\n", "below 4194304"),
    "nested recording": ("recording", lambda: DEEP, "not a recording"),
    "nested queue": ("slurm", lambda: '{"jobs": [{"a":' + DEEP + "]" * 100_000 + "}]}", "nested over 64"),
    "record": ("slurm", lambda: "JobId=1 JobName=" + "x" * (17 << 20), "longer than 16 MB"),
    "job's nodes": ("slurm", lambda: saved_slurm.job_text(1, NodeList="n[1-9999999999]"), "more than"),
    "GPUs": ("slurm", lambda: saved_slurm.node_text("n1", "gpu:2000000000"), "more than 1024 GPUs"),
    "no Slurm": ("slurm", lambda: "y\n" * 200_000, "neither Slurm's JSON"),
    "nested report": ("probe", lambda: DEEP, "nested over 64"),
    "values": ("probe", lambda: "[" + "0," * 9_000_000 + "0]", "more than 8 million values"),
    "sections": ("config", lambda: "[group a]\n" * 101, "more than 100 sections"),
}


@pytest.mark.parametrize("case", PAST_LIMITS)
def test_files(here, case):
    reader, content, cause = PAST_LIMITS[case]
    assert cause in refusal(here, *READERS[reader], saved(here, content()))


@pytest.mark.parametrize("reader", READERS)
def test_endless_and_huge_files(here, reader):
    causes = {"recording": ("not a regular file", "too large"), "slurm": ("not text", "not text")}
    endless, huge = causes.get(reader, ("larger than", "larger than"))
    assert endless in refusal(here, *READERS[reader], "/dev/zero")
    os.truncate(saved(here, ""), 1 << 36)
    assert huge in refusal(here, *READERS[reader], "input")


def test_a_pipe_is_read_however_slow_unless_nothing_writes_to_it(here):
    os.mkfifo(here.folder / "pipe")
    waiting = {name: here.start(here.program, *words, "pipe") for name, words in READERS.items()}
    slow = here.start(
        "sh", "-c", '(sleep 2.5; echo "a slots=x") | "$0" once --hostfile /dev/stdin', here.program
    )
    for name, process in waiting.items():
        assert process.wait() in (1, 2)
        assert ("not a regular file" if name == "recording" else "nothing writes to") in process.stderr
    slow.wait()
    assert "line 1: 'slots=x'" in slow.stderr


def test_decompression_bombs(here):
    assert "too large" in refusal(
        here, "once", "--from", saved(here, frame(HEADER) + frame(" " * (40 << 20)))
    )
    stream = saved(here, frame(HEADER + "\n" * (40 << 20)))
    assert "too large" in refusal(here, "once", "--from", stream)
    # Each frame alone is allowed. Together they are 30 GB.
    frames = frame(HEADER) + frame('{"type":"later"' + " " * (15 << 20) + "}\n") * 2000
    assert "too large" in refusal(here, "once", "--from", saved(here, frames))


@pytest.mark.parametrize("name", ["WORLD_SIZE", "LOCAL_WORLD_SIZE", "RANK"])
def test_variables(here, name):
    variables = {"RANK": 0, "WORLD_SIZE": 2, name: 2_000_000_000}
    assert name in refusal(here, "env", env=variables, seconds=2)
    rank = here.start("sh", "-c", "echo ready; read line", env=variables)
    rank.ready()
    shown = capped(here, "once", "--pid", rank.pid, "--format", "json", megabytes=2000).checked()
    assert len(json.loads(shown.stdout)["ranks"]) == 1


def test_a_million_ranks_on_100_000_hosts_are_read_to_the_last_line(here):
    lines = (f"rank {rank}=node{rank // 10:06}.cluster.example slot=0:0-15\n" for rank in range(1_000_000))
    rankfile = saved(here, "".join(lines) + "rank 7=a\n")
    assert "line 1000001: rank 7 is on line 8" in refusal(here, "once", "--rankfile", rankfile, megabytes=600)
    hostfile = saved(here, " ".join(f"node{host}" for host in range(100_000)) + ",\n-a\n")
    assert "line 2: not a host name" in refusal(here, "once", "--hostfile", hostfile)


def test_a_million_ranks_in_one_sample(here):
    ranks = ",".join(f'{{"rank":{rank},"host":"n{rank // 10}","process":{{}}}}' for rank in range(1_000_000))
    path = saved(here, frame(HEADER) + frame(f'{{"type":"full","version":1,"time":1,"ranks":[{ranks}]}}\n'))
    shown = capped(
        here, "once", "--from", path, "--ranks", "999999", "--format", "json", megabytes=2000, seconds=30
    )
    assert [rank["host"] for rank in json.loads(shown.checked().stdout)["ranks"]] == ["n99999"]
    assert "out of memory" in refusal(here, "once", "--from", path, megabytes=100)
