"""Viewers of a cluster share one poll, and outlast each other, Slurm and bad files."""

import json
import os
import re
import signal

import pytest

from support import faults
from support.clusters import hold, look, request_counts
from support.waiting import wait_until


def ids(document):
    return [job["id"] for job in document["jobs"]]


def polls(lab):
    return request_counts(lab).get("RESERVATION_INFO", 0)


def pid_of(started):
    return next(entry.pid for entry in started.tree() if entry.name == "ranktop")


def with_squeue(host, script):
    """An environment in which squeue is this script."""
    host.output("mkdir", "-p", "bin")
    host.output("chmod", "+x", host.write("bin/squeue", f"#!/bin/sh\n{script}\n"))
    return {"PATH": f"{host.folder}/bin:/usr/bin:/bin"}


def test_viewers_on_two_hosts_ask_once(lab):
    job = hold(lab.on("login"), "--gpus=1")
    before = polls(lab)
    many = "for i in $(seq 8); do $0 cluster --refresh 600 --format json >$(hostname).$i & done; wait"
    hosts = [lab.on("login"), lab.on("node01")]
    assert [run.wait() for run in [host.start("sh", "-c", many, host.program) for host in hosts]] == [0, 0]
    assert [ids(json.loads(path.read_text())) for path in lab.home().glob("[ln]*.?")] == [[job]] * 16
    assert polls(lab) == before + 1
    (snapshot,) = (lab.home() / ".cache/ranktop").iterdir()
    assert snapshot.stat().st_mode & 0o777 == 0o600


def test_the_jobs_gpus_are_asked_for_once(lab):
    login = lab.on("login")
    job = hold(login, "--gpus=1")
    for _ in range(2):
        assert any(job in node["gpu_jobs"] for node in look(login, "--debug", "log")["nodes"])
    assert (lab.home() / "log").read_text().count("scontrol show job") == 1


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=lambda blow: blow.name)
def test_another_viewer_takes_over_from_the_publisher(lab, blow):
    login = lab.on("login")
    terminals = [login.terminal(login.program, "cluster", "--refresh", "0.5") for _ in range(2)]
    for terminal in terminals:
        terminal.wait_for("GPUs free")
        terminal.press("D")
    first = wait_until(
        lambda: next((t for t in terminals if "publisher for" in t.screen()), None), "a publisher"
    )
    os.kill(pid_of(first), blow)
    job = hold(login, "--hold", state="PENDING")
    (second,) = set(terminals) - {first}
    screen = second.wait_for(lambda screen: "publisher for" in screen and "1 job," in screen)
    for fact in (
        r"host +login",
        r"publisher +pid \d+ of user1 on login",
        r"time taken +\d+ ms",
        r"Slurm version +\d",
    ):
        assert re.search(fact, screen)
    second.press("D")
    second.wait_for(f"{job} · held by its owner")


@pytest.mark.parametrize("other_host", ["login", "node01"])
def test_a_lease_is_taken_from_a_viewer_that_is_suspended_while_it_asks(lab, other_host):
    login = lab.on("login")
    stuck = with_squeue(login, "touch asked; while [ ! -e go ]; do sleep 0.05; done; echo old >&2; exit 1")
    first = login.start(login.program, "cluster", "--timeout", "60", env=stuck)
    wait_until((lab.home() / "asked").exists, "the first viewer's question")
    os.kill(pid_of(first), signal.SIGSTOP)
    assert not lab.on(other_host).json("cluster")["stale"]
    login.write("go", "")
    os.kill(pid_of(first), signal.SIGCONT)
    for entry in first.tree():
        if entry.name == "nsenter":  # which stops when its child does
            os.kill(entry.pid, signal.SIGCONT)
    assert (first.wait(), first.stderr) == (0, "")
    assert not login.json("cluster")["stale"]


def test_a_site_publisher_serves_all_users_while_it_lives(lab):
    folder = lab.home("root") / "site"
    root, one, two = (lab.on("login", user) for user in ("root", "user1", "user2"))
    job = hold(one)
    publisher = root.start(
        "sh", "-c", 'umask 077; exec "$0" cluster --serve site --refresh 600', root.program
    )
    wait_until(lambda: "serving" in publisher.stderr, "the first snapshot")
    before = polls(lab)
    assert ids(two.json("cluster", "--cache-dir", folder)) == [job]
    assert ids(lab.on("node02").json("cluster", "--site-dir", folder, "--refresh", "0.1")) == [job]
    assert polls(lab) == before
    os.kill(pid_of(publisher), signal.SIGTERM)
    assert publisher.wait() == 0

    brief = root.start(root.program, "cluster", "--serve", "site", "--refresh", "0.2")
    wait_until(lambda: polls(lab) > before + 1, "more snapshots")
    brief.kill()
    second = hold(one)
    wait_until(
        lambda: second in ids(two.json("cluster", "--site-dir", folder, "--refresh", "0.1")),
        "a poll of its own",
    )


def test_a_served_file_is_believed_by_its_owner(lab):
    one, two = lab.on("login"), lab.on("login", "user2")
    publisher = two.start(two.program, "cluster", "--serve", "/tmp/site", "--refresh", "600")
    wait_until(lambda: "serving" in publisher.stderr, "the first snapshot")
    job = hold(one)

    def through(cache, *options):
        outcome = one.ranktop(
            "cluster", "--site-dir", "/tmp/site", "--cache-dir", cache, "--format", "json", *options
        )
        return ids(json.loads(outcome.checked().stdout)), outcome.stderr

    jobs, remark = through("a")
    assert (jobs, "it belongs to user2" in remark) == ([job], True)
    assert through("b", "--publisher", "user2") == ([], "")
    two.output("sh", "-c", "chmod g+w /tmp/site/*")
    assert through("c", "--publisher", "user2")[0] == [job]


@pytest.mark.parametrize(
    "damage",
    [
        "truncate -s -9 $0",
        "echo hello >$0",
        "chown user2 $0",
        "rm $0; mkfifo $0",
        "rm $0; mkdir $0",
        "ln -sf /dev/zero $0",
    ],
)
def test_a_torn_or_foreign_snapshot_is_ignored(lab, damage):
    login = lab.on("login")
    look(login)
    job = hold(login, "--hold", state="PENDING")
    lab.on("login", "root").output("sh", "-c", damage, *(lab.home() / ".cache/ranktop").iterdir())
    assert ids(login.json("cluster")) == [job]


def test_without_a_home_to_write_to_viewers_still_share(lab):
    before = polls(lab)
    for _ in range(2):
        lab.on("login").json("cluster", env={"HOME": "/proc/none"})
    assert polls(lab) == before + 1


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 'slurm_load_jobs error: Unable to contact slurm controller' >&2; exit 1", "Unable to contact"),
        ("echo 'squeue: error: Socket timed out' >&2", "Socket timed out"),
        ("echo JOBID NAME", "cannot be understood"),
        ('/usr/bin/squeue "$@" | head -c 100', "cannot be understood"),
        (None, "squeue is not on PATH"),
    ],
)
def test_a_failing_slurm_gives_an_error_or_the_last_good_snapshot(lab, script, message):
    login = lab.on("login")
    job = hold(login, "--hold", state="PENDING")
    broken = with_squeue(login, script) if script else {"PATH": "/none"}
    outcome = login.ranktop("cluster", env=broken).checked(1)
    assert (message in outcome.stderr, outcome.stdout) == (True, "")

    assert not login.json("cluster")["stale"]
    document = look(login, env=broken)
    assert (document["stale"], ids(document), len(document["nodes"])) == (True, [job], 3)
    assert message in document["error"]
    assert "stale: " in login.ranktop("cluster", "--refresh", "0", env=broken).checked().stdout


def test_the_screen_outlasts_a_controller_that_does_not_answer(lab):
    login = lab.on("login")
    terminal = login.terminal(login.program, "cluster", "--refresh", "0.3", "--timeout", "2")
    terminal.wait_for("16 of 16 GPUs free")
    thaw = faults.freeze_slurm(lab)
    screen = terminal.wait_for("Slurm did not answer squeue")
    assert "stale: " in screen
    assert "node03" in screen
    thaw()
    terminal.wait_for(lambda screen: "stale" not in screen and "node03" in screen)
