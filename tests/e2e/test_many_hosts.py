"""Jobs on more hosts than a few: each engine, turns to log in, progress, launch trees, and the open files."""

import itertools
import json

import pytest

from support import faults, tools
from support.gateways import route_through_gateways
from support.jobs import found, places, rank_command, start_mpi, states
from support.lab import running_lab
from support.needs import require_program
from support.waiting import wait_until

NODES = 12


@pytest.fixture(scope="module")
def lasting_lab():
    with running_lab(nodes=NODES) as lab:
        yield lab


@pytest.fixture
def job(lab):
    return start_mpi(lab.on("login"), "mpich", NODES, "-hosts", ",".join(lab.nodes))


def rsh_that_first_runs(login, script):
    return ["--rsh", f"sh {login.write('rsh', script + '; exec ssh $1 sh')}"]


def limited(host, limits, *arguments):
    return ["prlimit", f"--nofile={limits}", host.program, *arguments]


def test_one_srun_serves_nodes_that_get_the_agent_in_three_ways(lab):
    login = lab.on("login")
    ranks = places(login.start("srun", f"-N{NODES}", *rank_command(login, "SLURM_PROCID")), NODES)
    for node in lab.nodes[:8]:
        faults.cover(lab, node, login.program)
    for node in lab.nodes[:4]:
        faults.cover(lab, node, require_program("zstd"))
    login.write(".ssh/config", "ProxyCommand false\n")
    assert found(login.json("once", "--timeout", "30")) == ranks


def test_clush_goes_through_its_gateways(lab, job):
    gateway_of = route_through_gateways(lab, 2)
    logs = {leaf: lab.folder / f"log/{leaf}.sshd" for leaf in gateway_of}
    for log in logs.values():
        log.write_text("")
    assert found(lab.on_with_private_viewer().json("once", "--clush", "--timeout", "30")) == job
    for leaf, gateway in gateway_of.items():
        logins = [line.split()[5] for line in logs[leaf].read_text().splitlines() if "Accepted" in line]
        assert logins == [f"10.77.0.{10 + lab.hosts.index(gateway)}"]
    wait_until(lambda: "ranktop-agent" not in {e.name for e in lab.processes(*lab.hosts)}, "agents to exit")

    faults.stop_sshd(lab, "node07")
    document = lab.on("login").json("once", "--clush", "--timeout", "30")
    assert found(document) == {rank: place for rank, place in job.items() if place[0] != "node07"}
    assert "node07: the connection was refused" in document["ranks"][6]["error"]


def test_logins_are_bounded_and_each_has_the_timeout_from_its_turn(lab, job):
    login = lab.on("login")
    rsh = rsh_that_first_runs(login, "echo 1 >>logins; sleep 1.4; echo -1 >>logins")
    assert found(login.json("once", *rsh, "--fanout", "2", "--timeout", "8")) == job
    assert max(itertools.accumulate(map(int, (login.folder / "logins").read_text().split()))) == 2


def test_a_slow_transfer_to_many_hosts_is_not_taken_for_silence(lab):
    login = lab.on_with_private_viewer()
    ranks = places(login.start("srun", "-N2", "-w", "node[01-02]", *rank_command(login, "SLURM_PROCID")), 2)
    faults.cover(lab, "node02", require_program("zstd"))
    login.output("cp", require_program("head"), "head")
    faults.cover(lab, "node02", require_program("head"), f'sleep 0.5; exec {login.folder}/head "$@"')
    assert found(login.json("once", "--fanout", "1", "--timeout", "5")) == ranks


def test_results_and_a_bar_show_while_hosts_are_still_to_answer(lab, job):
    login = lab.on("login")
    rsh = rsh_that_first_runs(login, "case $1 in node1?) until [ -e open ]; do sleep 0.2; done; esac")
    once = login.terminal(login.program, "once", *rsh, "--timeout", "100")
    once.wait_for("[###############-----] 10 of 13 hosts; waiting for node[10-12]")
    live = login.terminal(login.program, *rsh, "--timeout", "100")
    live.wait_for(lambda screen: all(text in screen for text in ("10 of 13 hosts", "report_and_wait", "0-8")))
    login.write("open", "")
    once.wait_for("0-11")
    live.wait_for(lambda screen: "0-11" in screen and "of 13 hosts" not in screen)


@pytest.mark.parametrize(
    ("mpi", "tree"),
    [("openmpi4", ["--mca", "routed_radix", "2"]), ("openmpi5", ["--prtemca", "rml_base_radix", "2"])],
)
def test_a_job_that_was_spawned_as_a_tree_is_found_whole(lab, mpi, tree):
    login = lab.on("login")
    ranks = start_mpi(login, mpi, NODES, *tree, "-H", ",".join(lab.nodes))
    assert sum(entry.name == "ssh" for entry in lab.processes("login")) <= 2
    for host in ("login", lab.nodes[-1]):
        assert found(lab.on(host).json("once", "--timeout", "30")) == ranks


def test_torchrun_on_many_hosts_is_found_whole(lab):
    nodes = lab.nodes[:6]
    rendezvous = [f"--nnodes={len(nodes)}", "--master-addr=node01", "--nproc-per-node=2", "--no-python"]
    launchers = [
        lab.on(node).start(
            tools.torchrun(), *rendezvous, f"--node-rank={n}", *rank_command(lab.on(node), "RANK")
        )
        for n, node in enumerate(nodes)
    ]
    ranks = {rank: place for launcher in launchers for rank, place in places(launcher, 2).items()}
    for host in (nodes[0], nodes[-1]):
        assert found(lab.on(host).json("once", "--timeout", "30")) == ranks


def test_a_low_soft_limit_on_open_files_is_lifted_and_a_host_takes_one_file(lab, job):
    login = lab.on("login")
    assert login.output(*limited(login, "20:50", "once", "--timeout", "30")).count("0-11") > 0


def test_a_hard_limit_that_is_too_low_leaves_holes_that_say_so(lab, job):
    login = lab.on("login")
    outcome = login.run(*limited(login, "40", "once", "--format", "json", "--timeout", "30")).checked()
    assert set(states(json.loads(outcome.stdout))) == {"read", "unreachable"}
    assert "40 files" in outcome.stderr
    assert "ulimit -Hn" in outcome.stderr


def test_an_agent_reads_more_ranks_than_it_may_open_files(lab):
    node = lab.on("node01")
    rank = [tools.python(), "-S", node.targets / "deep_rank.py"]
    node.start(*tools.mpi("mpich").command(100), *rank).ready(100)
    once = limited(node, "96", "once", "--evidence", "--native", "--repeat", "2", "--format", "json")
    for line in node.output(*once, "--timeout", "30").splitlines():
        assert states(json.loads(line)) == ["read"] * 100
        assert "open files" not in line


def test_the_users_commands_keep_the_users_limit_on_open_files(here):
    assert (
        here.output(*limited(here, "300:900", "monitor", "--", "sh", "-c", "ulimit -Sn")).split()[0] == "300"
    )
    here.output("mkfifo", "gate")
    watch = [
        "watch",
        "--after",
        "1",
        "--on-hang",
        "ulimit -Sn >hook",
        "--",
        "sh",
        "-c",
        "ulimit -Sn >job; cat gate",
    ]
    here.run(*limited(here, "300:900", *watch)).checked(3)
    assert here.output("cat", "job", "hook").split() == ["300", "300"]
