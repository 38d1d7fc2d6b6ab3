"""The Python package: alone, under real launchers, with torch, and with MLflow."""

import json
import textwrap
from pathlib import Path

import pytest

from support import tools
from support.dist import CHECKOUT_PACKAGE, by_rank, launch, package

SUPPORTED = [version for version in tools.PYTHONS if int(version.rstrip("t").split(".")[1]) >= 9]


def objects_of(size):
    return {
        "marked": True,
        "sum": size * (size + 1) // 2,
        "mixed": 1 + (size - 1) / 2,
        "huge": True,
        "lists": True,
        "max": size - 1,
        "small": {"from": size - 1},
        "large": True,
        "refusal": "the object on rank 0 cannot be pickled",
    }


# Of two ranks.
ARRAYS = {
    "tensor": [[2, 4], [1, -1]],
    "untouched": True,
    "array": [1, 0],
    "flags": [True, False],
    "mean": 0.5,
}
MPI4PY = {"operations": [5, 6, 2, 3, 1], "maxloc": [0, 0]}


def run_python(host, code, env=None, python=None):
    """Runs code with `dist` imported. Its assertions are the test's."""
    prelude = """
        import os, sys, ranktop
        from ranktop import dist

        def refusal(kind, function, *arguments, **keywords):
            try:
                function(*arguments, **keywords)
            except kind as error:
                return str(error)
            raise AssertionError(f"{function.__name__} raised nothing")
    """
    source = textwrap.dedent(prelude) + textwrap.dedent(code)
    variables = {**CHECKOUT_PACKAGE, "PYTHONDONTWRITEBYTECODE": 1, **(env or {})}
    return host.run(
        python or tools.python(), "-W", "error::SyntaxWarning", "-c", source, env=variables
    ).checked()


def ranks(host, launcher, python, *steps, path=()):
    variable = "PYTHONPATH=" + ":".join(map(str, [package(host), *path]))
    command = [*launcher, "env", variable, *python, host.targets / "dist_rank.py", *steps]
    return by_rank(host.run(*command, timeout=180).checked().stdout)


def assert_all_have(job, size, expected):
    assert [{key: rank[key] for key in expected} for rank in job] == [expected] * size


@pytest.mark.parametrize("version", SUPPORTED)
def test_every_function_alone_on_every_python(here, version):
    code = """
        assert len(dist.__all__) == 30 and ranktop.__version__[0].isdigit()
        assert dist.query_environment() == {"world_size": 1, "rank": 0, "local_rank": 0}
        assert (dist.get_num_nodes(), dist.get_node_index()) == (1, 0)
        assert dist.get_cpus_per_node() == len(os.sched_getaffinity(0))
        assert dist.get_hostfile_with_fallback("absent").read_text() == dist.get_hostname() + "\\n"
        assert dist.get_nodes_from_hostfile("absent") == [dist.get_hostname()]
        assert dist.get_device_properties() == {"name": "cpu", "total_memory": -1}
        info = dist.get_dist_info()
        assert (len(info), info["DEVICE_ID"], info["DISTRIBUTED_BACKEND"]) == (19, "cpu:0", "gloo")
        assert dist.print_dist_setup().endswith("][device=cpu][node=0/0][local_rank=0/0][rank=0/0]")
        assert (dist.broadcast([1]), dist.all_reduce(2.5)) == ([1], 2.5)
        assert dist.barrier() is dist.cleanup() is None
        assert dist.setup_mlflow() is None
        dist.seed_everything(-1)
        assert os.environ["PYTHONHASHSEED"] == "4294967295"
        dist.log_dict_as_bulleted_list({"lr": "100%s"}, "config")
        assert "libmpi" not in open("/proc/self/maps").read()
    """
    log = run_python(here, code, {"TORCH_DEVICE": "cpu"}, tools.python(version)).stderr
    assert all(
        text in log for text in ("[config]:\n  - lr=100%s\n", "Using [1 / ", "MLflow is not installed")
    )
    assert list(here.folder.iterdir()) == []


def test_variables_arguments_and_their_errors(here):
    (here.folder / "nodes").write_bytes(b"\xef\xbb\xbfa slots=4\r\n# spare\r\na\r\nb:4\r\n")
    (here.folder / "broken").write_text("a\nb slots=many\n")
    code = """
        os.environ.update(PALS_RANKID="23", PALS_LOCAL_RANKID="5", PMI_SIZE="24", NGPU_PER_HOST="12")
        os.environ.update(PBS_JOBID="1.polaris-pbs-01", PBS_NODEFILE="nodes", TORCH_DEVICE="CUDA:1")
        assert dist.query_environment() == {"world_size": 24, "rank": 23, "local_rank": 5}
        assert (dist.get_num_nodes(), dist.get_world_size(total=True)) == (2, 24)
        assert dist.get_machine() == "Polaris"
        assert [dist.get_machine(name) for name in ("login01", "frontier00012")] == ["login01", "Frontier"]
        assert (dist.get_torch_device(), dist.get_torch_device_type("xpu")) == ("cuda:1", "xpu")
        info = dist.get_dist_info()
        assert [info["DEVICE_ID"], info["HOSTS"], info["SCHEDULER"]] == ["cuda:1", "['a', 'b']", "PBS"]
        assert dist.get_torch_backend() == "nccl"
        names = ("full-shard", "shard-grad-op", "no-shard", "hybrid-shard")
        assert [dist.resolve_fsdp_strategy(name) for name in names] == [True, False, None, 12]

        os.environ.update(SLURM_JOB_ID="1", SLURM_JOB_NODELIST="nodeA,nodeB[001,003],nodeC")
        os.environ.update(TORCH_DEVICE="tpu")
        hostfile = dist.get_hostfile_with_fallback()
        assert hostfile.read_text().split() == ["nodeA", "nodeB001", "nodeB003", "nodeC"]
        assert (dist.get_num_nodes(), dist.get_num_nodes("nodes")) == (4, 2)
        assert dist.get_torch_device_type() != "tpu"

        assert "line 2" in refusal(ValueError, dist.get_nodes_from_hostfile, "broken")
        assert "tpu" in refusal(ValueError, dist.get_torch_device_type, "tpu")
        assert "zero" in refusal(ValueError, dist.resolve_fsdp_strategy, "zero")
        assert "'pt'" in refusal(ValueError, dist.barrier, implementation="pt")
        assert "median" in refusal(ValueError, dist.all_reduce, 1, op="median")
        os.environ.update(SLURM_JOB_NODELIST="node[3-1]")
        assert "SLURM_JOB_NODELIST" in refusal(ValueError, dist.get_num_nodes) and dist.get_rank() == 23
        os.environ.update(PALS_RANKID="24")
        assert "PALS_RANKID is 24" in refusal(ranktop.RanktopError, dist.get_rank)
    """
    assert "TORCH_DEVICE='tpu' is ignored" in run_python(here, code).stderr


@pytest.mark.parametrize(("accelerators", "local_rank"), [(4, 1), (0, 5)])
def test_ranks_without_a_local_rank_do_not_all_take_device_0(here, accelerators, local_rank):
    variables = {"RANK": 5, "WORLD_SIZE": 8, "NGPU_PER_HOST": accelerators}
    outcome = run_python(here, f"assert dist.get_local_rank() == {local_rank}", variables)
    assert "Set LOCAL_RANK" in outcome.stderr


def test_accelerators_with_a_made_up_torch(here):
    code = """
        from types import SimpleNamespace as Made
        from unittest.mock import MagicMock

        torch = sys.modules["torch"] = MagicMock()
        sys.modules["torch.distributed"] = torch.distributed
        os.environ.update(PALS_RANKID="23", PALS_LOCAL_RANKID="11", PMI_SIZE="24")
        torch.cuda.device_count.return_value, torch.xpu.device_count.return_value = 1, 12
        assert (dist.get_torch_device(), dist.get_torch_backend()) == ("cuda", "nccl")
        assert dist.get_dist_info()["DEVICE_ID"] == "cuda:0"
        torch.cuda.is_available.return_value = False
        assert (dist.get_torch_backend(), dist.get_gpus_per_node(), dist.setup_torch()) == ("xccl", 12, 23)
        torch.xpu.set_device.assert_called_once_with(11)
        torch.distributed.is_backend_available.return_value = False
        assert dist.get_torch_backend() == "ccl"

        world = torch.distributed.group.WORLD = Made(bound_device_id="xpu:11")
        torch.distributed.device_mesh.init_device_mesh = lambda *_, **__: [world.bound_device_id]
        assert (dist.init_device_mesh_safe("xpu", (24,)), world.bound_device_id) == ([None], "xpu:11")
        assert dist.init_device_mesh_safe("cuda", (24,)) == ["xpu:11"]

        os.environ.update(PALS_RANKID="0")
        sys.modules["wandb"] = Made(run=Made(name="trial", url="link"))
        dist.cleanup()
        torch.distributed.destroy_process_group.assert_called_once_with()
    """
    assert "wandb run trial: link" in run_python(here, code).stderr


def test_asking_for_a_place_loads_neither_torch_nor_mpi(lab):
    login = lab.on("login")
    job = ranks(login, launch("openmpi5", {"node03": 1, "node01": 2}), [tools.torch_python()], "place")
    assert [(rank["local_rank"], rank["node"]) for rank in job] == [(0, 0), (0, 1), (1, 1)]
    assert_all_have(job, 3, {"size": 3, "nodes": 2, "loaded": [], "mpi_mapped": False})


def test_collectives_on_mpich_without_mpi4py(lab):
    job = ranks(
        lab.on("login"), launch("mpich", {"node03": 1, "node01": 2}), [tools.python("3.9")], "objects"
    )
    assert_all_have(job, 3, objects_of(3))


@pytest.mark.parametrize("steps", [("objects", "mpi4py_operations"), ("mpi4py_operations", "objects")])
def test_mpi4py_may_start_mpi_or_find_it_started(lab, steps):
    job = ranks(lab.on("login"), tools.mpi("openmpi5").command(2), [tools.mpi("openmpi5").python], *steps)
    assert_all_have(job, 2, {**objects_of(2), **MPI4PY})


def test_under_torchrun_the_collectives_use_torch(lab):
    login = lab.on("login")
    mpi4py = next(Path(tools.mpi("openmpi5").python).parents[1].glob("lib/python3.12/site-packages"))
    torchrun = [tools.torchrun(), "--nnodes=2", "--rdzv-backend=c10d", "--rdzv-endpoint=node01:29400"]
    steps = ("place", "objects", "arrays", "mpi4py_operations", "mesh")
    job = ranks(login, ["srun", "-N2"], torchrun, *steps, path=[mpi4py])
    assert_all_have(job, 2, {"size": 2, "nodes": 2, "by_torch": 3, **objects_of(2), **ARRAYS, **MPI4PY})
    assert [rank["mesh"] for rank in job] == [[1, 3], [2, 3]]


def test_setup_torch_under_mpirun_needs_no_shared_folder(lab):
    launcher = [*launch("openmpi4", {"node02": 1, "node01": 1}), "-x", "RANKTOP_SHARED_DIR=/absent"]
    job = ranks(lab.on("login"), launcher, [tools.torch_python()], "arrays", "mesh")
    assert_all_have(job, 2, {**ARRAYS, "by_torch": 3, "cleaned": True})
    assert [(rank["mesh"], rank["seed"]) for rank in job] == [([1, 3], 3), ([2, 3], 6)]


def test_mlflow_gets_a_run_from_rank_0(here):
    (here.folder / ".env").write_bytes(
        b"\xef\xbb\xbfMLFLOW_EXPERIMENT_NAME = 'from file'\r\nOTHER_SECRET=1\r\n"
    )
    code = """
        import json, mlflow
        os.environ.update(RANK="1", WORLD_SIZE="2")
        assert dist.setup_mlflow(outdir="out") is None and not os.path.exists("out")
        os.environ.update(RANK="0")
        run = dist.setup_mlflow(config={"lr": 0.1, "model": {"layers": 2}}, outdir="out", run_name="trial")
        mlflow.end_run()
        stored = mlflow.MlflowClient("file://" + os.path.abspath("out/mlruns")).get_run(run.info.run_id)
        print(json.dumps(stored.data.params))
        assert mlflow.get_experiment(run.info.experiment_id).name == "from file"
        assert stored.info.run_name == "trial"
        assert "OTHER_SECRET" not in os.environ
        mlflow.set_tracking_uri("nonsense://store")
        assert dist.setup_mlflow("named") is None
    """
    python = tools.from_environment("mlflow", "python")
    outcome = run_python(here, code, {"MLFLOW_DISABLE_TELEMETRY": "true"}, python)
    parameters = json.loads(outcome.stdout)
    assert [parameters[key] for key in ("lr", "model.layers", "ranktop.world_size")] == ["0.1", "2", "2"]
    assert "Going on without MLflow" in outcome.stderr


def test_snapshot_and_why(here):
    stuck = here.start(tools.python(), "-c", "def ask():\n print('ready', flush=True); input()\nask()")
    stuck.ready()
    code = f"""
        (rank,) = ranktop.snapshot(pid=[{stuck.pid}])["ranks"]
        assert [frame["function"] for frame in rank["threads"][0]["frames"]] == ["<module>", "ask"]
        verdict = ranktop.why(pid={stuck.pid}, window=0.5)
        assert (verdict["verdict"], verdict["culprits"]) == ("hung", [0]), verdict
        assert "--ranks" in refusal(ValueError, ranktop.snapshot, pid={stuck.pid}, ranks="x")
        assert "absent" in refusal(ranktop.RanktopError, ranktop.snapshot, recording="absent")
    """
    run_python(here, code)
