"""Real launchers on several hosts, found with no arguments."""

import shlex

import pytest

from support import tools
from support.jobs import (
    batch_places,
    found,
    mpi_command,
    places,
    rank_command,
    start_mpi,
    submit,
)

LAUNCHER = {"openmpi4": "openmpi", "openmpi5": "openmpi", "mpich": "hydra"}


def assert_found(host, expected, launcher):
    document = host.json("once")
    assert found(document) == expected
    assert (document["job"]["launcher"], document["job"]["size"]) == (launcher, len(expected))
    return document


def words(command):
    return shlex.join(map(str, command))


@pytest.mark.parametrize("mpi", tools.MPIS)
def test_local_mpi(lab, mpi):
    login = lab.on("login")
    document = assert_found(login, start_mpi(login, mpi, 3, words=["workers"]), LAUNCHER[mpi])
    assert "placed_rank.py" in document["job"]["command"]


@pytest.mark.parametrize("mpi", tools.MPIS)
def test_mpi_is_found_whole_from_the_launch_host_and_from_a_node(lab, mpi):
    login = lab.on("login")
    ranks = start_mpi(login, mpi, 6, "-hosts" if mpi == "mpich" else "-H", "node01:2,node02:2,node03:2")
    assert {host for host, _ in ranks.values()} == {"node01", "node02", "node03"}
    from_login = assert_found(login, ranks, LAUNCHER[mpi])
    from_node = assert_found(lab.on("node02"), ranks, LAUNCHER[mpi])
    assert from_login["job"]["id"] == from_node["job"]["id"]


@pytest.mark.parametrize("mpi", tools.MPIS)
def test_hosts_of_a_hostfile_that_the_job_does_not_use_get_no_login(lab, mpi):
    login = lab.on("login")
    line = "{}:2\n" if mpi == "mpich" else "{} slots=2\n"
    login.write("hosts", "".join(line.format(host) for host in ("login", "node01", "node02")))
    ranks = start_mpi(login, mpi, 4, "-f" if mpi == "mpich" else "--hostfile", "hosts")
    log = lab.folder / "log/node02.sshd"
    before = log.read_text().count("Accepted")
    assert_found(login, ranks, LAUNCHER[mpi])
    # Open MPI starts a daemon on every host of the file, which makes each a host of the job.
    assert log.read_text().count("Accepted") - before == (0 if mpi == "mpich" else 1)


@pytest.mark.parametrize("mpi", ["openmpi4", "openmpi5"])
def test_rankfile(lab, mpi):
    login = lab.on("login")
    rankfile = login.write("ranks", "rank 0=node02 slot=0\nrank 1=node01 slot=0\nrank 2=node02 slot=1\n")
    hosts = login.write("hosts", "node01 slots=2\nnode02 slots=2\n")
    mapping = ["--rankfile", "ranks"] if mpi == "openmpi4" else ["--map-by", "rankfile:file=ranks"]
    launcher = [tools.mpi(mpi).launcher[0], "-n", "3", "--hostfile", hosts, *mapping]
    ranks = places(login.start(*launcher, *rank_command(login, "OMPI_COMM_WORLD_RANK")), 3)
    assert [ranks[rank][0] for rank in range(3)] == ["node02", "node01", "node02"]
    assert_found(login, ranks, "openmpi")
    assert found(lab.on("node03").json("once", "--rankfile", rankfile)) == ranks


def test_open_mpi_tree_spawn(lab):
    login = lab.on("login")
    chain = ["--prtemca", "rml_base_radix", "1", "--prtemca", "routed_radix", "1"]
    ranks = start_mpi(login, "openmpi5", 3, *chain, "-H", "node01,node02,node03")
    assert_found(login, ranks, "openmpi")


@pytest.mark.parametrize("distribution", ["block", "cyclic", "plane=2"])
def test_srun(lab, distribution):
    login = lab.on("login")
    job = login.start("srun", "-N3", "-n7", "-m", distribution, *rank_command(login, "SLURM_PROCID"))
    ranks = places(job, 7)
    assert_found(login, ranks, "srun")
    assert_found(lab.on("node02"), ranks, "srun")


@pytest.mark.parametrize("plugin", ["pmix", "pmi2"])
def test_srun_inside_sbatch(lab, plugin):
    login = lab.on("login")
    job = submit(login, f"srun --mpi={plugin} {words(rank_command(login, 'SLURM_PROCID'))}", "-N2", "-n4")
    document = assert_found(login, batch_places(login, job, 4), "srun")
    assert document["job"]["id"] == f"{job}.0"


@pytest.mark.parametrize("mpi", tools.MPIS)
def test_mpi_inside_sbatch(lab, mpi):
    login = lab.on("login")
    job = submit(login, words(mpi_command(login, mpi, 6)), "-N3", "--ntasks-per-node=2")
    ranks = batch_places(login, job, 6)
    assert_found(login, ranks, LAUNCHER[mpi])
    assert found(lab.on("node03").json("once", "--slurm-job", job)) == ranks


def test_a_batch_script_with_one_program_and_no_launcher(lab):
    login = lab.on("login")
    job = submit(login, f"sleep 600 &\n{words(rank_command(login, 'SLURM_PROCID', 'workers'))}", "-n4")
    assert_found(login, batch_places(login, job, 1), "sbatch")


def test_standalone_torchrun_with_data_loaders(lab):
    login = lab.on("login")
    job = login.start(tools.torchrun(), "--standalone", "--nproc-per-node=2", login.targets / "torch_rank.py")
    document = assert_found(login, places(job, 2), "torchrun")
    assert [len(rank["children"]) for rank in document["ranks"]] == [1, 1]


def test_torchrun_on_three_hosts_is_found_from_any_of_them(lab):
    nodes = [lab.on(f"node0{number}") for number in (1, 2, 3)]
    jobs = [
        node.start(
            *[tools.torchrun(), "--nnodes=3", f"--node-rank={index}", "--nproc-per-node=2"],
            *["--master-addr", "node01" if index else "localhost", "--master-port=29555"],
            *rank_command(node, "RANK")[1:],
        )
        for index, node in enumerate(nodes)
    ]
    ranks = {rank: place for job in jobs for rank, place in places(job, 2).items()}
    for node in nodes:
        assert_found(node, ranks, "torchrun")


def test_torchrun_under_srun_inside_sbatch(lab):
    login = lab.on("login")
    torchrun = f"{tools.torchrun()} --nnodes=2 --nproc-per-node=2 --rdzv-backend=c10d --rdzv-endpoint=node01"
    job = submit(login, f"srun {torchrun} {words(rank_command(login, 'RANK')[1:])}", "-w", "node[01-02]")
    ranks = batch_places(login, job, 4)
    assert_found(login, ranks, "torchrun")
    assert found(login.json("once", "--slurm-job", f"{job}.0")) == ranks


def variables(launcher, rank, run):
    """What launchers that the lab lacks give a rank of a job with two ranks on each of two hosts."""
    local, node = rank % 2, rank // 2
    return {
        "deepspeed": {
            "RANK": rank,
            "LOCAL_RANK": local,
            "WORLD_SIZE": 4,
            "LOCAL_SIZE": 2,
            "CROSS_RANK": node,
            "MASTER_ADDR": "10.77.0.11",
            "MASTER_PORT": 29500 + run,
        },
        "horovod": {
            "HOROVOD_RANK": rank,
            "HOROVOD_SIZE": 4,
            "HOROVOD_LOCAL_SIZE": 2,
            "HOROVOD_GLOO_RENDEZVOUS_ADDR": "10.77.0.10",
            "HOROVOD_GLOO_RENDEZVOUS_PORT": 4000 + run,
        },
        "pals": {"PALS_RANKID": rank, "PMI_RANK": rank, "PALS_LOCAL_SIZE": 2, "PALS_APID": f"9c1f-{run}"},
        "flux": {"FLUX_TASK_RANK": rank, "FLUX_JOB_SIZE": 4, "PMI_RANK": rank, "FLUX_JOB_ID": f"f2Hq{run}"},
        "jsrun": {
            "JSM_NAMESPACE_RANK": rank,
            "JSM_NAMESPACE_SIZE": 4,
            "LSB_JOBID": 70 + run,
            "OMPI_COMM_WORLD_RANK": rank,
            "OMPI_COMM_WORLD_SIZE": 4,
        },
        "mvapich": {"MV2_COMM_WORLD_RANK": rank, "MV2_COMM_WORLD_SIZE": 4, "MPIRUN_ID": 300 + run},
    }[launcher]


def start_by_variables(lab, launcher, run, extra=None):
    jobs = []
    for rank in range(4):
        node = lab.on(f"node0{1 + rank // 2}")
        environment = {**variables(launcher, rank, run), "TRUE_RANK": rank, **(extra or {})}
        jobs.append(node.start(*rank_command(node, "TRUE_RANK", f"run{run}"), env=environment))
    return {rank: place for job in jobs for rank, place in places(job, 1).items()}


@pytest.mark.parametrize("launcher", ["deepspeed", "horovod", "pals", "flux", "jsrun", "mvapich"])
def test_two_runs_are_told_apart_by_their_variables(lab, launcher):
    _, second = (start_by_variables(lab, launcher, run) for run in (0, 1))
    document = lab.on("login").json("once", "--hosts", "node[01-02]", "--name", "run1")
    assert found(document) == second
    assert document["job"]["launcher"] == launcher


def test_hosts_come_from_a_pbs_allocation(lab):
    nodefile = lab.on("node01").write("nodefile", "node01\nnode01\nnode02\nnode02\n")
    allocation = {"PBS_JOBID": "7.server", "PBS_NODEFILE": nodefile}
    start_by_variables(lab, "pals", 0, {"PBS_JOBID": "6.server"})
    ranks = start_by_variables(lab, "pals", 1, allocation)
    assert found(lab.on("node01").json("once", env=allocation)) == ranks


def test_hosts_come_from_the_lsf_allocation_of_a_rank(lab):
    ranks = start_by_variables(lab, "jsrun", 0, {"LSB_MCPU_HOSTS": "login 1 node01 2 node02 2"})
    assert_found(lab.on("node02"), ranks, "jsrun")
