"""One attach follows a job as its ranks and hosts come and go."""

import shlex

from support import faults, tools
from support.jobs import batch_places, found, places, rank_command, start_mpi, states, submit
from support.viewers import Viewer


def test_a_rank_that_starts_late_appears(lab):
    login = lab.on("login")
    gate = login.folder / "gate"
    login.run("mkfifo", gate).checked()
    wrapper = ["sh", "-c", f'[ $PMI_RANK = 1 ] && cat {gate}; exec "$@"', "wrapper"]
    mpirun = tools.mpi("mpich").command(2, "-hosts", "node01,node02")
    job = login.start(*mpirun, *wrapper, *rank_command(login, "PMI_RANK"))
    job.ready(1)
    viewer = Viewer(login)
    viewer.sees("a missing rank", lambda document: states(document) == ["read", "missing"])
    gate.write_text("")
    ranks = places(job, 2)
    viewer.sees("both ranks", lambda document: found(document) == ranks)


def test_torchruns_restarted_ranks_are_the_same_job(lab):
    login = lab.on("login")
    torchrun = [tools.torchrun(), "--standalone", "--nproc-per-node=2", "--max-restarts=1"]
    job = login.start(*torchrun, *rank_command(login, "RANK")[1:])
    first = places(job, 2)
    viewer = Viewer(login)
    viewer.sees("the first attempt", lambda document: found(document) == first)
    login.run("kill", "-KILL", first[0][1]).checked()
    second = places(job, 4)
    assert second != first
    viewer.sees("the second attempt", lambda document: found(document) == second)


def test_one_login_serves_every_refresh_and_a_lost_agent_is_replaced(lab):
    login = lab.on("login")
    ranks = start_mpi(login, "mpich", 2, "-hosts", "node01,node02")
    log = lab.folder / "log/node01.sshd"
    logins = log.read_text().count("Accepted")
    viewer = Viewer(login)
    viewer.sees("stacks that stand still", lambda document: document["ranks"][0]["still_seconds"] > 0.5)

    repair = faults.stop_sshd(lab, "node02")
    lab.on("node02").run("kill", lab.on("node02").output("pgrep", "-x", "ranktop-agent")).checked()
    viewer.sees("a hole", lambda document: states(document) == ["read", "unreachable"])
    repair()
    viewer.sees("the hole healed", lambda document: found(document) == ranks)
    assert log.read_text().count("Accepted") == logins + 1


def test_the_screen_goes_on_to_the_next_step(lab):
    login = lab.on("login")
    rank = shlex.join(map(str, rank_command(login, "SLURM_PROCID")))
    job = submit(login, f"srun -n2 {rank}; srun -n3 {rank}", "-N2", "-n3")
    batch_places(login, job, 2)
    screen = login.terminal(login.program, "--refresh", "0.1")
    screen.wait_for("2 ranks")
    login.run("scancel", "--signal=KILL", f"{job}.0").checked()
    screen.wait_for("3 ranks")


def test_the_end_of_a_slurm_job_ends_the_snapshots(lab):
    login = lab.on("login")
    ranks = places(login.start("srun", "-N2", "-n2", *rank_command(login, "SLURM_PROCID")), 2)
    viewer = Viewer(login)
    viewer.sees("the job", lambda document: found(document) == ranks)
    login.run("scancel", "--me").checked()
    assert viewer.process.wait() == 0
