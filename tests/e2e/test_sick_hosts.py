"""A fault of a host, its link or Slurm is a labelled hole, raises no alarm, and heals by itself."""

import json
import re
import shlex
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from support import faults, jobs, process_table
from support.gateways import route_through_gateways
from support.jobs import found, places, states
from support.lab import NODES
from support.viewers import LastingCommands, Viewer, interrupt
from support.waiting import wait_until

TIMEOUT = ["--timeout", "7"]
FOR_EVER = 1e6

by_each_route = pytest.mark.parametrize("route", jobs.ROUTES)


def start_working(lab, route):
    login = lab.on("login")
    rank = jobs.churning_command(login, jobs.ROUTES[route], FOR_EVER)
    return places(login.start(*jobs.launcher(route, 3), *rank), 3)


def cut_off_and_frozen(lab):
    return [faults.cut_link(lab, "node02"), faults.freeze_host(lab, "node03")]


def slow_and_lossy(lab):
    return [faults.spoil_link(lab, "node02", delay_seconds=5), faults.spoil_link(lab, "node03", loss=0.97)]


def killed_with_no_way_back(lab):
    repairs = [faults.stop_slurm(lab), faults.stop_sshd(lab, "node02"), faults.freeze_sshd(lab, "node03")]
    return repairs + [faults.kill_agents(lab, node) for node in ("node02", "node03")]


@by_each_route
@pytest.mark.parametrize("fault", [cut_off_and_frozen, slow_and_lossy, killed_with_no_way_back])
def test_every_command_shows_the_hole_and_heals(lab, route, fault):
    login = lab.on("login")
    start_working(lab, route)
    commands = LastingCommands(login, 3, *TIMEOUT)
    commands.wait_for_holes(0)
    wait_until(lambda: all(len(faults.agents(lab, node)) == 5 for node in NODES), "each command's agents")
    steady = set(faults.agents(lab, "node01"))

    repairs = fault(lab)
    commands.wait_for_holes(2)
    for repair in repairs:
        repair()
    commands.wait_for_holes(0)

    assert set(faults.agents(lab, "node01")) == steady
    assert (commands.watch.running, commands.watch.stdout) == (True, "")
    assert re.search(r"cannot reach node\[?0", commands.monitor.stderr)
    assert interrupt(commands.profile) == 0
    assert all(rank["samples"] > 0 for rank in json.loads(commands.profile.stdout)["ranks"])
    assert "out of reach for part of the time" in commands.profile.stderr


def gateway_cut_off(lab):
    return [faults.cut_link(lab, "node01")]


def gateway_killed(lab):
    repair = faults.stop_sshd(lab, "node01")
    process_table.kill_all(
        [entry for entry in lab.processes("node01") if "ClusterShell" in command_of(entry)]
    )
    return [repair]


def command_of(entry):
    with suppress(OSError):
        return Path(f"/proc/{entry.pid}/cmdline").read_text()
    return ""


@pytest.mark.parametrize(
    "fault", [cut_off_and_frozen, slow_and_lossy, killed_with_no_way_back, gateway_cut_off, gateway_killed]
)
def test_hosts_behind_a_gateway_of_clustershell_are_holes_and_heal(lab, fault):
    ranks = start_working(lab, "ssh")
    route_through_gateways(lab, 1)
    viewer = Viewer(lab.on("login"), "--clush", *TIMEOUT)
    viewer.sees("every rank", lambda document: found(document) == ranks)
    repairs = fault(lab)
    document = viewer.sees("two holes", lambda document: states(document)[1:] == ["unreachable"] * 2)
    assert all("cannot reach" in rank["error"] for rank in document["ranks"][1:])
    for repair in repairs:
        repair()
    viewer.sees("every rank again", lambda document: found(document) == ranks)
    interrupt(viewer.process)
    wait_until(lambda: not any(faults.agents(lab, node) for node in NODES), "the agents to exit")


@by_each_route
def test_hosts_that_are_lost_from_the_start_make_no_verdict_and_join_later(lab, route):
    login = lab.on("login")
    ranks = start_working(lab, route)
    repairs = cut_off_and_frozen(lab)
    viewer = Viewer(login, *TIMEOUT)
    verdict = login.json("why", "--window", "1", *TIMEOUT)
    assert (verdict["verdict"] in ("healthy", "unknown"), verdict["culprits"]) == (True, [])
    assert verdict["confidence"] != "certain"
    viewer.sees("two holes", lambda document: states(document) == ["read", "unreachable", "unreachable"])
    for repair in repairs:
        repair()
    viewer.sees("every rank", lambda document: found(document) == ranks)
    interrupt(viewer.process)
    wait_until(lambda: "ranktop" not in login.output("squeue", "--steps"), "the end of the steps that failed")


@by_each_route
def test_a_link_that_is_merely_poor_costs_no_rank(lab, route):
    ranks = start_working(lab, route)
    faults.spoil_link(lab, "node02", delay_seconds=0.05)
    faults.spoil_link(lab, "node03", loss=0.05)
    assert found(lab.on("login").json("once", "--timeout", "50")) == ranks


@by_each_route
def test_an_agent_that_never_answers_again_is_replaced(lab, route):
    ranks = start_working(lab, route)
    viewer = Viewer(lab.on("login"), "--timeout", "2")
    viewer.sees("every rank", lambda document: found(document) == ranks)
    (stuck,) = faults.agents(lab, "node02")
    thaw = faults.freeze_agents(lab, "node02")
    viewer.sees("a hole", lambda document: "no answer" in (document["ranks"][1]["error"] or ""))
    viewer.sees("every rank again", lambda document: found(document) == ranks)
    thaw()
    wait_until(lambda: not stuck.alive(), "the old agent to exit")


def submit_two_steps(lab):
    """The second starts once the pipe `gate` is written to."""
    login = lab.on("login")
    login.output("mkfifo", "gate")
    rank = shlex.join(map(str, jobs.rank_command(login, "SLURM_PROCID")))
    job = jobs.submit(login, f"srun -n1 {rank}; cat gate; srun -n2 {rank}", "-n2", "-w", "node01")
    return job, jobs.batch_places(login, job, 1)[0][1]


def test_the_controller_may_be_away_between_two_steps(lab):
    login = lab.on("login")
    job, first_rank = submit_two_steps(lab)
    record = login.start(login.program, "record", "--slurm-job", job, "--out", "job.jsonl.zst", *TIMEOUT)
    wait_until(lambda: "recording 1 rank" in record.stderr, lambda: f"the start of {record}")

    restart = faults.stop_slurm(lab)
    lab.on("node01").output("kill", first_rank)
    watch = login.start(login.program, "watch", "--slurm-job", job, "--metrics", "job.prom", *TIMEOUT)
    wait_until(lambda: "will ask again" in watch.stderr, lambda: f"a word on Slurm from {watch}")
    restart()
    # With or without ranktop, Slurm puts a step off for a minute if its node has yet to report back, or the
    # last step's end has.
    wait_until(
        lambda: f"{job}.0" not in login.output("squeue", "--steps"), "Slurm to see the first step's end", 120
    )
    probe = ("srun", f"--jobid={job}", "--overlap", "--immediate=1", "-n1", "true")
    wait_until(lambda: login.run(*probe).status == 0, "the node to take steps")
    login.write("gate", "")

    ranks = jobs.batch_places(login, job, 3)
    wait_until(lambda: found(login.json("once", "--from", "job.jsonl.zst")) == ranks, lambda: str(record))
    metrics = login.folder / "job.prom"
    wait_until(lambda: 'state="sleeping"} 2' in metrics.read_text(), lambda: f"the ranks in {watch}")


def test_the_time_for_which_a_watch_was_suspended_with_its_job_is_no_hang(lab):
    node, metrics = lab.on("node01"), lab.home() / "job.prom"
    node.start(*jobs.mpi_command(node, "mpich", 1)).ready()
    watch = node.start(
        node.program, "watch", "--after", "3", "--refresh", "0.1", "--metrics", metrics, "--format", "json"
    )
    wait_until(lambda: metrics.exists() and "ranktop_ranks" in metrics.read_text(), "the first look")
    thaw = faults.freeze_host(lab, "node01")
    time.sleep(3)  # The fault itself: all of --after passes meanwhile.
    thawed = time.monotonic()
    thaw()
    (verdict,) = watch.wait_for_lines("hung")
    assert json.loads(verdict)["observed_seconds"] < time.monotonic() - thawed


@by_each_route
def test_clocks_that_differ_or_are_set_change_no_duration(lab, route):
    login = lab.on("login")
    follows_skew = faults.build_skewed_clock(lab)
    skew = partial(faults.skew_clock, lab)
    skew("node01", 86400)
    skew("node02", -86400)
    ranks = places(login.start(*jobs.launcher(route, 2), *jobs.rank_command(login, jobs.ROUTES[route])), 2)
    began = time.monotonic()
    watch = login.start(
        login.program,
        "watch",
        "--after",
        "10m",
        "--refresh",
        "0.1",
        "--metrics",
        "job.prom",
        env=follows_skew,
    )
    viewer = Viewer(login, env=follows_skew)
    for host, seconds in [("login", 3600), ("node01", -3600), ("login", -3600)]:
        still = viewer.sees("every rank", lambda document: found(document) == ranks)["ranks"][0][
            "still_seconds"
        ]
        skew(host, seconds)
        later = viewer.sees(
            "time pass", lambda document, then=still: document["ranks"][0]["still_seconds"] > then + 0.7
        )
        assert all(rank["still_seconds"] < time.monotonic() - began for rank in later["ranks"])
    assert (watch.running, watch.stdout) == (True, "")

    profile = login.json("profile", "--duration", "1", "--output", "job.trace.json", env=follows_skew)
    assert all(rank["samples"] > 0 for rank in profile["ranks"])
    events = json.loads((login.folder / "job.trace.json").read_text())["traceEvents"]
    times = [event["ts"] / 1e6 for event in events if event["ph"] != "M"]
    assert max(times) - min(times) < time.monotonic() - began
