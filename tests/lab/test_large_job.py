"""Every command on a simulated job that is large enough to take the paths of the largest."""

import json

import pytest

from support.simulated import CHOICE, simulate

HOSTS = 260
PATIENT = (*CHOICE, "--timeout", "60")
LONGEST_LINE = 400


@pytest.fixture
def login(lab):
    return lab.on("login")


def check_readable(text, most_lines):
    lines = text.splitlines()
    assert 0 < len(lines) <= most_lines
    assert len(longest := max(lines, key=len)) <= LONGEST_LINE, longest


@pytest.mark.parametrize(
    ("program", "course", "verdict", "cause"),
    [
        ("torch", "hung", "hung", "stdin"),
        ("mpi", "deadlock", "hung", "cycle"),
        ("torch", "moving", "healthy", None),
    ],
)
def test_the_verdict_is_right(login, program, course, verdict, cause):
    job = simulate(login, HOSTS, program, course)
    why = login.json("why", *PATIENT, "--window", "2", env=job.env, status=3 if verdict == "hung" else 0)
    culprits = {"hung": [job.culprit], "deadlock": list(range(job.size)), "moving": []}[course]
    assert (why["verdict"], why["cause"], why["culprits"]) == (verdict, cause, culprits)


def test_every_rank_arrives_with_its_own_values(login):
    job = simulate(login, HOSTS, "torch", "hung", workers=1)
    chosen = [0, job.culprit, job.size - 1]
    ranks = login.json("once", *PATIENT, "--locals", "--ranks", ",".join(map(str, chosen)), env=job.env)[
        "ranks"
    ]
    assert [(rank["rank"], rank["host"]) for rank in ranks] == [(n, f"sim{n // 8:06}") for n in chosen]
    for rank in ranks:
        numbers = {variable["name"]: variable["number"] for variable in rank["threads"][0]["variables"]}
        assert (numbers["rank"], numbers["local_rank"]) == (rank["rank"], rank["rank"] % 8)
        assert (len(rank["threads"]), len(rank["children"])) == (4, 1)


def test_text_stays_readable_where_ranks_are_scattered(login):
    job = simulate(login, HOSTS, "torch", "moving")
    check_readable(login.ranktop("jobs", *PATIENT, env=job.env).checked().stdout, 3)
    check_readable(login.ranktop("once", *PATIENT, env=job.env).checked().stdout, 1000)
    profile = login.ranktop("profile", *PATIENT, "--duration", "0.5", "--output", "job.svg", env=job.env)
    check_readable(profile.checked().stdout, 80)


def test_a_watch_saves_a_hang_that_can_be_judged_again(login):
    job = simulate(login, HOSTS, "mpi", "hung")
    watch = login.ranktop("watch", *PATIENT, "--after", "1", "--refresh", "0.33", env=job.env).checked(3)
    check_readable(watch.stdout, 40)
    (recording,) = login.folder.glob("ranktop-4242*.jsonl.zst")
    (verdict,) = login.folder.glob("ranktop-4242*.json")
    assert json.loads(verdict.read_text())["culprits"] == [job.culprit]
    assert login.json("why", "--from", recording, status=3)["culprits"] == [job.culprit]


def test_the_screen_names_the_culprit_and_follows_keys(login):
    job = simulate(login, HOSTS, "torch", "hung")
    terminal = login.terminal(login.program, *PATIENT, env=job.env, columns=160, rows=50)
    terminal.wait_for(lambda screen: "HUNG" in screen and f"rank {job.culprit} (" in screen)
    terminal.press("b")
    terminal.wait_for("builtin_input")
    terminal.press("4")
    terminal.wait_for("71 GiB")
    terminal.press("q")
    assert terminal.wait_for_exit() == 0
