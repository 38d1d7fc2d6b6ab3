"""Getting an agent onto hosts that make it hard, and what is said of hosts that refuse."""

from pathlib import Path

import pytest

from support import faults
from support.jobs import found, places, rank_command, start_mpi, states
from support.waiting import wait_until


@pytest.fixture
def job(lab):
    return start_mpi(lab.on("login"), "mpich", 4, "-hosts", "node01:2,node02:2")


@pytest.fixture
def slurm_job(lab):
    login = lab.on("login")
    everything = ["--exclusive", "--mem=0", "--gres=gpu:4"]
    return places(login.start("srun", "-N3", "-n6", *everything, *rank_command(login, "SLURM_PROCID")), 6)


def agents(lab, host):
    return [entry for entry in lab.processes(host) if entry.name == "ranktop-agent"]


def test_nodes_need_no_copy_of_ranktop_and_keep_nothing(lab, job):
    def files():
        return lab.as_root("node01", f"find /dev/shm /tmp /var/tmp {lab.home()} -xdev -name '*.ranktop*'")

    assert found(lab.on_with_private_viewer().json("once")) == job
    wait_until(lambda: not agents(lab, "node01"), "the agent to exit")
    assert files() == ""


@pytest.mark.parametrize("shell", ["bash", "tcsh"])
def test_login_scripts_that_print(lab, job, shell):
    faults.set_login_shell(lab, shell)
    faults.print_at_login(lab)
    assert found(lab.on("login").json("once")) == job
    assert found(lab.on_with_private_viewer().json("once", "--clush")) == job


def test_noexec_and_full_folders(lab, job):
    for folder in ("/dev/shm", "/tmp"):
        faults.forbid_exec(lab, "node01", folder)
        faults.fill(lab, "node02", folder)
    assert found(lab.on_with_private_viewer().json("once")) == job


def test_a_host_with_no_usable_folder_says_so(lab, job):
    for folder in ("/dev/shm", "/tmp", "/var/tmp"):
        faults.forbid_exec(lab, "node02", folder)
    faults.print_at_login(lab, '[ "$(hostname)" = node02 ] && export HOME=/ && cd /')
    document = lab.on_with_private_viewer().json("once")
    assert states(document) == ["read", "read", "unreachable", "unreachable"]
    assert "noexec" in document["ranks"][2]["error"]


def test_the_users_ssh_config_is_honoured(lab, job):
    login = lab.on("login")
    login.write(
        ".ssh/config", "Host gpu-*\n  RequestTTY force\n  RemoteCommand tmux\nHost gpu-a\n  HostName node01\n"
    )
    assert found(lab.on("node03").json("once", "--hosts", "gpu-a", "--ranks", "0")) == {
        0: ("gpu-a", job[0][1])
    }


def test_rsh_takes_the_place_of_ssh(lab, job):
    login = lab.on("login")
    # Like kubectl exec, it hands its arguments on without a shell.
    script = 'echo "$2" >>used; host=$2; shift 3; exec ssh "$host" "$(printf "%q " "$@")"'
    rsh = f"bash {login.write('my exec', script).name!r} exec {{host}} --"
    assert found(login.json("once", "--rsh", rsh)) == job
    assert sorted((login.folder / "used").read_text().split()) == ["node01", "node02"]
    assert "standard input" in login.ranktop("once", "--rsh", "true {host}").checked(1).stderr


def test_an_agent_that_arrives_damaged_is_not_run(lab, job):
    login = lab.on_with_private_viewer()
    garbler = login.write("garble", 'stdbuf -o0 tr "\\177" "\\176" | ssh "$@"')
    assert "damaged" in login.ranktop("once", "--rsh", f"sh {garbler}").checked(1).stderr


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(faults.stop_sshd, "refused"), (faults.freeze_sshd, "no answer"), (faults.cut_link, "cannot reach")],
)
def test_a_bad_host_is_a_labelled_hole(lab, job, fault, cause):
    fault(lab, "node02")
    document = lab.on("login").json("once", "--timeout", "5")
    assert states(document) == ["read", "read", "unreachable", "unreachable"]
    assert document["ranks"][3]["host"] == "node02"
    assert cause in document["ranks"][3]["error"]


def test_ssh_never_prompts(lab, job):
    login = lab.on("login")
    login.write(".ssh/config", "GlobalKnownHostsFile /dev/null\nStrictHostKeyChecking ask\n")
    terminal = login.terminal(login.program, "once")
    terminal.wait_for("host key")


def test_slurm_jobs_need_no_ssh_and_cost_one_step(lab, slurm_job):
    login = lab.on_with_private_viewer()
    for node in ("node01", "node02", "node03"):
        faults.stop_sshd(lab, node)
    viewer = login.start(login.program, "once", "--repeat", "1000", "--refresh", "0.05", "--format", "json")
    viewer.wait_for_lines("schema", 5)
    steps = login.output("squeue", "--steps", "-h", "-o", "%i %j").splitlines()
    assert [step.split(".")[1] for step in steps if "ranktop" in step] == ["1 ranktop"]
    assert [Path(f"/proc/{agent.pid}/oom_score_adj").read_text() for agent in agents(lab, "node01")] == [
        "1000\n"
    ]

    # A second viewer takes neither the first one's agents for ranks nor its step for a job.
    assert found(login.json("once")) == slurm_job
    login.run("kill", "-KILL", login.output("pgrep", "-x", "ranktop")).checked()
    wait_until(lambda: "ranktop" not in login.output("squeue", "--steps"), "the step to end")


def test_a_heterogeneous_step_needs_no_ssh(lab):
    login = lab.on("login")
    rank = rank_command(login, "SLURM_PROCID")
    ranks = places(login.start("srun", "-n2", "-w", "node01", *rank, ":", "-n3", "-w", "node03", *rank), 5)
    for node in ("node01", "node03"):
        faults.stop_sshd(lab, node)
    assert found(login.json("once")) == ranks


def test_a_dead_node_does_not_keep_srun_from_the_others(lab, slurm_job):
    faults.cut_link(lab, "node02")
    document = lab.on("login").json("once")
    assert found(document) == {rank: place for rank, place in slurm_job.items() if place[0] != "node02"}
    holes = {(rank["host"], rank["state"]) for rank in document["ranks"] if not rank["threads"]}
    assert holes == {("node02", "unreachable")}


def test_with_slurms_controller_frozen_the_ranks_own_variables_lead_on(lab, slurm_job):
    faults.freeze_slurm(lab)
    assert found(lab.on("node01").json("once", "--timeout", "6")) == slurm_job
    assert "Slurm did not answer" in lab.on("login").ranktop("once", "--timeout", "1").checked(1).stderr


def test_a_suspended_slurm_job_is_reached_by_ssh(lab, slurm_job):
    lab.as_root("login", "scontrol suspend $(squeue -h -o %A)")
    wait_until(
        lambda: {rank["state"] for rank in lab.on("login").json("once")["ranks"]} == {"stopped"},
        "all ranks to be seen stopped",
    )


def test_hosts_named_inside_another_network_get_no_login(lab):
    login = lab.on("login", "root")
    variables = {"RANK": 1, "WORLD_SIZE": 2, "MASTER_ADDR": "node03"}
    login.start("unshare", "--net", *rank_command(login, "RANK"), env=variables).ready()
    log = lab.folder / "log/node03.sshd"
    before = log.read_text()
    assert states(login.json("once")) == ["missing", "read"]
    assert "Accepted" not in log.read_text()[len(before) :]
