"""`probe --diff`: what counts as a difference or a fault, on saved reports of our own and of sysprobe."""

import copy
import json

import pytest

from support import tools
from support.environments import differences, warnings

GIB = 1 << 30
NDR = "400 Gb/sec (4X NDR) (4: ACTIVE, InfiniBand)"

SYSPROBE = {
    "hostname": "node01",
    "python_version": "3.12.3",
    "cpu": {
        "os": "Linux 6.8.0",
        "os_release": "Ubuntu 24.04",
        "architecture": "x86_64",
        "model_name": "EPYC",
    },
    "gpu": {
        "driver_version": "610.57.04",
        "cuda_version": "13.3",
        "devices": ["H100"] * 2,
        "gpu_topo": "\tGPU0",
    },
    "comm_device": [f"mlx5_0:1 -> {NDR}"],
    "pytorch": {
        "pytorch_version": "2.6.0+cu124",
        "pytorch_cuda_version": "12.4",
        "pytorch_device_count": 2,
        "pytorch_cuda_nccl_version": "2.21.5",
    },
    "key_packages": {"torch": "2.6.0", "deep_ep": "1.0", "nvidia-nccl-cu12": "2.21.5"},
    "key_envs": {"NCCL_IB_TIMEOUT": "22"},
}
OURS = {
    **SYSPROBE,
    "schema": 1,
    "memory_bytes": 512 * GIB,
    "limits": {"locked_memory_bytes": {"soft": "unlimited", "hard": "unlimited"}},
    "shm": {"size_bytes": 256 * GIB, "free_bytes": 200 * GIB},
    "nccl": {"built_against": "2.21.5", "installed": "2.21.5", "config": {}},
    "probes": {"gpu": {"status": "ok"}, "python": {"status": "ok"}},
}


def changed(report, changes):
    """A slash parts the keys on the way to a value."""
    report = copy.deepcopy(report)
    for path, value in changes.items():
        *way, last = path.split("/")
        record = report
        for key in way:
            record = record.setdefault(key, {})
        record[last] = value
    return report


def save(host, *reports):
    for index, report in enumerate(reports):
        (host.folder / f"{index}.json").write_text(json.dumps(report, indent=4))
    return [f"{index}.json" for index in range(len(reports))]


def diff(host, *reports):
    outcome = host.ranktop("probe", "--format", "json", "--diff", *save(host, *reports))
    document = json.loads(outcome.stdout)
    outcome.checked(3 if document["differences"] else 0)
    return document


def test_yesterday_against_today(here):
    def saved(name, form, **env):
        report = here.output(
            here.program, "probe", "--python", tools.python(), "--format", "json", *form, env=env
        )
        return here.write(name, report).name

    old, same = saved("old.json", [], NCCL_PROTO="LL"), saved("same.json", ["--full"], NCCL_PROTO="LL")
    new = saved("new.json", [], NCCL_PROTO="Simple")
    assert "no differences" in here.ranktop("probe", "--diff", old, same).checked(0).stdout
    document = here.json("probe", "--diff", old, new, status=3)
    assert differences(document, "files") == {"envs.NCCL_PROTO": [("LL", [old]), ("Simple", [new])]}
    assert "mixed_nccl_settings" not in warnings(document)


def test_what_sysprobe_never_looked_at_is_no_difference(here):
    note = " [Deprecated; will be removed in CUDA 14.0. Use KMD Version instead]"
    theirs = {
        "gpu/driver_version": "610.57.04" + note,
        "gpu/gpu_topo": "\t\x1b[4mGPU0",
        "pytorch/pytorch_cuda_version": None,
    }
    ours = {
        "key_envs/NCCL_PROTO": "LL",
        "key_packages/megatron-core": "0.9",
        "key_packages/vllm": "0.8",
        "package_origins/vllm": "editable /src/vllm",
        "comm_device": [*OURS["comm_device"], f"hfi1_0:1 -> {NDR}"],
        "pytorch/pytorch_device_count": None,
    }
    assert diff(here, changed(SYSPROBE, theirs), changed(OURS, ours))["differences"] == []
    ours |= {"key_envs/NCCL_IB_HCA": "mlx5_0", "key_packages/triton": "3.2", "gpu": None}
    assert differences(diff(here, SYSPROBE, changed(OURS, ours)), "files") == {
        "gpu.devices": [(["H100", "H100"], ["0.json"]), (None, ["1.json"])],
        "envs.NCCL_IB_HCA": [(None, ["0.json"]), ("mlx5_0", ["1.json"])],
        "packages.triton": [(None, ["0.json"]), ("3.2", ["1.json"])],
    }


@pytest.mark.parametrize(
    ("one", "other", "keys"),
    [
        ({}, {"memory_bytes": 512 * GIB - 8192, "shm/free_bytes": GIB}, []),
        ({}, {"memory_bytes": 480 * GIB}, ["memory_bytes"]),
        ({"key_envs/CUDA_VISIBLE_DEVICES": "0,1"}, {"key_envs/CUDA_VISIBLE_DEVICES": "GPU-a,GPU-b"}, []),
        (
            {"key_envs/CUDA_VISIBLE_DEVICES": "0,1"},
            {"key_envs/CUDA_VISIBLE_DEVICES": "0"},
            ["envs.CUDA_VISIBLE_DEVICES"],
        ),
        ({"key_envs/NCCL_X": "node01"}, {"key_envs/NCCL_X": "node01"}, []),
        ({"key_envs/NCCL_X": "/a/node01.log"}, {"key_envs/NCCL_X": "/a/node02.log"}, []),
        ({"key_envs/NCCL_X": "/a/node01.log"}, {"key_envs/NCCL_X": "/b/node02.log"}, ["envs.NCCL_X"]),
        ({"key_envs/NCCL_X": ""}, {}, ["envs.NCCL_X"]),
        (
            {"gpu/details": [{"uuid": "a", "ecc": True}]},
            {"gpu/details": [{"uuid": "b", "ecc": False}]},
            ["gpu.details.ecc"],
        ),
        ({}, {"gpu": None, "probes/gpu/status": "timed_out"}, ["probes.gpu"]),
        ({}, {"gpu": None, "probes/gpu/status": "absent"}, ["gpu.devices"]),
        ({}, {"pytorch/pytorch_cuda_version": None}, ["pytorch.pytorch_cuda_version"]),
    ],
)
def test_what_should_differ_is_left_out(here, one, other, keys):
    assert (
        list(differences(diff(here, changed(OURS, one), changed(OURS, {**other, "hostname": "node02"}))))
        == keys
    )


@pytest.mark.parametrize(
    ("changes", "faults"),
    [
        ({}, []),
        ({"gpu/driver_version": "550.54"}, ["mixed_driver"]),
        ({"gpu/devices": ["H100"]}, ["mixed_gpus"]),
        ({"nccl/installed": "2.23.4"}, ["mixed_nccl"]),
        ({"nccl/installed": "2.9.9"}, ["mixed_nccl", "old_nccl"]),
        ({"nccl/config/NCCL_PROTO": "LL"}, ["mixed_nccl_settings"]),
        ({"pytorch/pytorch_version": "2.7.0"}, ["mixed_torch"]),
        ({"gpu/cuda_version": "11.8"}, ["driver_too_old"]),
        ({"gpu/cuda_version": "12.2"}, []),
        ({"gpu/cuda_version": "11.8", "key_envs/LD_LIBRARY_PATH": "/usr/local/cuda/compat"}, []),
        ({"key_packages/nvidia_nccl_cu13": "2.28.9"}, ["two_nccl_wheels"]),
        ({"limits/locked_memory_bytes/soft": 8192 << 10}, ["low_locked_memory"]),
        ({"comm_device": ["mlx5_0:1 -> 10 Gb/sec (4X SDR) (1: DOWN, InfiniBand)"]}, ["port_down"]),
        ({"comm_device": ["mlx5_0:1 -> 200 Gb/sec (2X NDR) (4: ACTIVE, InfiniBand)"]}, ["port_slow"]),
        ({"shm/size_bytes": 64 << 20}, ["small_shm"]),
        ({"shm/free_bytes": 0}, ["full_shm"]),
        ({"clock": {"offset_seconds": -9, "offset_error_seconds": 8}}, []),
        (
            {"key_envs/NCCL_IB_GID_INDEX": "3", "rdma/mlx5_0:1": {"state": "ACTIVE", "roce_v2_gid_index": 5}},
            ["wrong_gid_index"],
        ),
    ],
)
def test_known_faults_are_laid_at_the_odd_host(here, changes, faults):
    hosts = [
        changed(OURS, {"hostname": name, **(changes if name == "n2" else {})}) for name in ("n1", "n2", "n3")
    ]
    document = diff(here, {"schema": 1, "hosts": hosts})
    assert warnings(document) == {fault: ["n2"] for fault in faults}
    assert all(finding["remedy"] for finding in document["findings"])


def test_two_runs_on_the_same_mix_of_hosts_do_not_differ(here):
    job = {"hosts": [OURS, changed(OURS, {"hostname": "node02", "gpu/devices": ["A100"]})]}
    assert diff(here, job, job)["differences"] == []


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_secrets_that_sysprobe_saved_are_masked(here, form):
    def full(**envs):
        return {**{key: value for key, value in SYSPROBE.items() if key != "key_envs"}, "envs": envs}

    files = save(
        here,
        full(HF_TOKEN="s3cr3t-1", DB="pg://me:s3cr3t@db"),
        full(HF_TOKEN="s3cr3t-2", DB="pg://me:***@db"),
    )
    page = here.ranktop("probe", "--format", form, "--diff", *files).checked(3).stdout
    assert "s3cr3t" not in page
    assert ("envs.HF_TOKEN" in page, "envs.DB" in page) == (True, False)


@pytest.mark.parametrize(("encoding", "frame"), [("utf-8-sig", "\n%s\n\n"), ("utf-16", "```json\n%s\n```\n")])
def test_a_report_pasted_and_saved_on_windows(here, encoding, frame):
    (here.folder / "win.json").write_text(frame % json.dumps(OURS, indent=1), encoding, newline="\r\n")
    here.ranktop("probe", "--diff", *save(here, OURS), "win.json").checked(0)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "line 1, column 1"),
        ('{"hostname": "a",\n  "cpu": }', "line 2, column 10"),
        ("[]", "the top: expected an object, found a list"),
        ('{"schema": 1, "jobs": []}', '"hostname" is missing'),
        ('{"schema": 2, "hostname": "a"}', "schema: 2"),
        (
            '{"hostname": "a", "gpu": {"devices": ["x", 3]}}',
            "gpu.devices[1]: expected a string, found a number",
        ),
        ('{"hosts": [{"hostname": "a", "cpu": "x"}]}', "hosts[0].cpu: expected an object"),
        ('{"hostname": "a", "cpu": {}, "ranks": [{"rank": -1}]}', "ranks[0].rank: -1 is not a rank"),
        ("[" * 1000, "nested over"),
    ],
    ids=lambda value: value[:20],
)
def test_a_report_that_is_not_valid_is_refused_with_the_place(here, text, said):
    (here.folder / "bad.json").write_text(text)
    outcome = here.ranktop("probe", "--diff", *save(here, OURS), "bad.json").checked(1)
    assert (outcome.stdout, "bad.json" in outcome.stderr) == ("", True)
    assert said in outcome.stderr


def test_bad_usage(here):
    (one,) = save(here, OURS)
    assert "two reports" in here.ranktop("probe", "--diff", one).checked(2).stderr
    assert "looks at no host" in here.ranktop("probe", "--pid", 1, "--diff", one, one).checked(2).stderr
    assert "No such file" in here.ranktop("probe", "--diff", one, "gone.json").checked(1).stderr
