"""Every way of choosing among several jobs."""

import shlex

import pytest

from support import tools
from support.jobs import batch_places, found, places, rank_command, start_mpi, states, submit
from support.waiting import wait_until


def pid_of(host, *patterns):
    return int(host.output("pgrep", "--oldest", *patterns))


@pytest.mark.parametrize("mpi", tools.MPIS)
def test_two_runs_of_one_script(lab, mpi):
    login = lab.on("login")
    runs = [start_mpi(login, mpi, 2, "-host", "node01,node02", words=[word]) for word in ("first", "second")]

    jobs = {job["command"].split()[-1]: job for job in login.json("jobs")["jobs"]}
    assert {word: job["size"] for word, job in jobs.items()} == {"first": 2, "second": 2}
    refusal = login.ranktop("once").checked(1)
    assert all(job["id"] in refusal.stderr for job in jobs.values())
    assert refusal.stdout == ""

    launcher = pid_of(login, "-f", "^[^ ]*(mpirun|prterun|mpiexec).* second$")
    assert found(login.json("once", "--job", jobs["first"]["id"])) == runs[0]
    assert found(login.json("once", "--name", "second")) == runs[1]
    assert found(login.json("once", "--prterun-pid", launcher)) == runs[1]


def test_hosts_hostfile_and_ranks(lab):
    login, elsewhere = lab.on("login"), lab.on("node03")
    start_mpi(login, "mpich", 2, "-hosts", "node01")
    ranks = start_mpi(login, "mpich", 4, "-hosts", "node02")
    hostfile = login.write("hosts", "\ufeff# mine\r\n\r\n  node02   slots = 4\r\n")
    assert found(elsewhere.json("once", "--hosts", "node02")) == ranks
    assert found(elsewhere.json("once", "--hosts", "10.77.0.12,node02")) == ranks

    document = elsewhere.json("once", "--hostfile", hostfile, "--ranks", "3,0-1")
    assert [rank["rank"] for rank in document["ranks"]] == [0, 1, 3]
    assert document["job"]["size"] == 4
    assert "no rank 9" in elsewhere.ranktop("once", "--hosts", "node02", "--ranks", "9").checked(1).stderr


def test_a_rankfile_picks_the_run_that_it_lays_out(lab):
    login = lab.on("login")
    start_mpi(login, "mpich", 2, "-hosts", "node01,node02")
    ranks = start_mpi(login, "mpich", 2, "-hosts", "node02,node01")
    rankfile = login.write("ranks", "rank 0=node02 slot=0\nrank 1=node01 slot=0\n")
    assert found(login.json("once", "--rankfile", rankfile)) == ranks


def test_plain_processes_are_numbered_in_the_order_given(here):
    pids = [places(here.start(*rank_command(here, "N"), env={"N": 0}), 1)[0][1] for _ in range(2)]
    gone = here.start("true")
    gone.wait()
    document = here.json("once", "--pid", pids[1], "--pid", gone.pid, "--pid", pids[0])
    assert [rank["pid"] for rank in document["ranks"]] == [pids[1], None, pids[0]]
    assert states(document) == ["read", "missing", "read"]


def test_a_pid_on_another_host_stands_for_itself_though_it_is_a_rank(lab):
    login = lab.on("login")
    ranks = start_mpi(login, "mpich", 2, "-hosts", "node01,node02")
    assert found(login.json("once", "--hosts", "node02", "--pid", ranks[1][1])) == {0: ranks[1]}


def test_a_program_that_does_torchruns_work_stands_for_its_job(lab):
    login = lab.on("login")
    script = "import os, subprocess, sys, time\nfor rank in '01':\n"
    script += "    subprocess.Popen(sys.argv[1:], env=dict(os.environ, RANK=rank))\ntime.sleep(600)"
    variables = {"WORLD_SIZE": 2, "TORCHELASTIC_RUN_ID": "none"}
    command = [tools.python(), login.write("accelerate", script), *rank_command(login, "RANK")]
    ranks = places(login.start(*command, env=variables), 2)
    assert found(login.json("once", "--pid", pid_of(login, "-f", "python3 .*accelerate"))) == ranks


def test_slurm_jobs_and_steps(lab):
    login = lab.on("login")
    rank = shlex.join(map(str, rank_command(login, "SLURM_PROCID")))
    other = submit(login, f"srun {rank}", "-N2", "-n2")
    other_ranks = batch_places(login, other, 2)
    holder = submit(login, "sleep 600", "-N2", "-n6")
    wait_until(lambda: login.output("squeue", "-h", "-j", holder, "-o", "%T") == "RUNNING", "the job to run")
    step = ["srun", "--overlap", f"--jobid={holder}", "-N2"]
    steps = [places(login.start(*step, f"-n{n}", *rank_command(login, "SLURM_PROCID")), n) for n in (3, 4)]

    assert {job["id"]: job["size"] for job in login.json("jobs")["jobs"]} == {
        f"{other}.0": 2,
        f"{holder}.0": 3,
        f"{holder}.1": 4,
    }
    assert found(login.json("once", "--slurm-job", other)) == other_ranks
    assert found(login.json("once", env={"SLURM_JOB_ID": other, "SLURM_NNODES": 1})) == other_ranks
    assert found(login.json("once", "--slurm-job", f"{holder}.1")) == steps[1]
    assert found(login.json("once", "--job", f"{holder}.0")) == steps[0]
    assert found(login.json("once", "--pid", pid_of(login, "-f", "^srun .*-n4"))) == steps[1]
    assert "there are 2 jobs" in login.ranktop("once", "--slurm-job", holder).checked(1).stderr


def test_an_array_is_listed_without_a_step_in_every_task(lab):
    login = lab.on("login")
    array = submit(login, shlex.join(map(str, rank_command(login, "SLURM_PROCID"))), "--array=1-10")
    ranks = batch_places(login, f"{array}_3", 1)
    wait_until(lambda: len(login.output("squeue", "-h", "-tR").splitlines()) == 10, "all tasks to run")
    assert [job["launcher"] for job in login.json("jobs")["jobs"]] == ["slurm"] * 10
    assert found(login.json("once", "--slurm-job", f"{array}_3")) == ranks


def test_the_tasks_of_an_array_have_the_ids_that_squeue_gives_them(lab):
    login = lab.on("login")
    array = submit(login, shlex.join(map(str, rank_command(login, "SLURM_PROCID"))), "--array=1-2")
    ranks = {task: batch_places(login, task, 1) for task in (f"{array}_1", f"{array}_2")}
    assert {job["id"] for job in login.json("jobs")["jobs"]} == set(ranks)
    assert {task: found(login.json("once", task)) for task in ranks} == ranks


def test_another_users_job_is_not_mine(lab):
    start_mpi(lab.on("login", "user2"), "openmpi4", 2)
    login = lab.on("login")
    assert login.json("jobs") == {"schema": 1, "jobs": []}
    ranks = start_mpi(login, "openmpi4", 2)
    assert found(login.json("once")) == ranks


def test_mpiptops_flags_and_no_terminal(lab):
    login = lab.on("login")
    start_mpi(login, "openmpi4", 3)
    text = login.ranktop("--refresh", "10", "--pythonpath", "/nowhere").checked().stdout
    assert "0-2" in text
    assert "report_and_wait" in text
