"""`probe` on one host: each value against another source, and probes that are absent, broken or stuck."""

import json
import os
import platform
import re
import resource
import socket
from pathlib import Path

import pytest

from support import tools
from support.environments import cuda_torch, nccl_library, venv, warnings, wheel, write_tree
from support.fake_nvml import FakeNvml

SYSPROBE_KEYS = {"hostname", "python_version", "cpu", "gpu", "comm_device", "pytorch"}


def probe(host, *arguments, python=None, env=None):
    return host.json("probe", "--python", python or tools.python(), *arguments, env=env)


def script(host, name, body):
    path = host.write(name, f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_the_system_is_as_others_see_it(here):
    command = [
        "sh",
        "-c",
        'ulimit -Sl 32; ulimit -Sn 321; exec taskset -c "$@"',
        "sh",
        min(os.sched_getaffinity(0)),
    ]
    report = json.loads(here.output(*command, here.program, "probe", "--format", "json"))
    assert report["schema"] == 1
    assert set(report) >= SYSPROBE_KEYS | {"key_packages", "key_envs"}
    assert report["hostname"] == socket.gethostname()
    assert report["cpu"]["os"] == f"Linux {platform.release()}"
    assert report["cpu"]["os_release"] == platform.freedesktop_os_release()["PRETTY_NAME"]
    assert report["cpu"]["architecture"] == platform.machine()
    assert report["libc"] == os.confstr("CS_GNU_LIBC_VERSION")
    assert (report["cpu"]["count"], report["usable_cpus"]) == (os.cpu_count(), 1)
    assert report["memory_bytes"] == os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    assert report["limits"]["locked_memory_bytes"]["soft"] == 32 * 1024
    assert report["limits"]["open_files"] == {
        "soft": 321,
        "hard": resource.getrlimit(resource.RLIMIT_NOFILE)[1],
    }
    shm = os.statvfs("/dev/shm")
    assert report["shm"]["size_bytes"] == shm.f_blocks * shm.f_frsize
    for name, interface in report["network"].items():
        assert interface["mtu"] == int(Path("/sys/class/net", name, "mtu").read_text())
    assert "32 KiB" in next(f["summary"] for f in report["findings"] if f["id"] == "low_locked_memory")


def test_the_short_form_keeps_settings_and_the_full_one_keeps_all(here):
    settings = dict.fromkeys(
        ("NCCL_PROTO", "UCX_TLS", "FI_PROVIDER", "CUDA_VISIBLE_DEVICES", "TORCH_LOGS"), "1"
    )
    write_tree(
        here.folder, {".nccl.conf": "\ufeff# mine\r\nNCCL_DEBUG = WARN\r\n\r\nNCCL_SOCKET_IFNAME==ib0\r\n"}
    )
    env = {**settings, "MINE": "", "HOME": here.folder, "LOADEDMODULES": "gcc/12:cuda/12.4"}
    short, full = probe(here, env=env), probe(here, "--full", env=env)
    assert short["key_envs"].items() >= settings.items()
    assert "MINE" not in short["key_envs"]
    assert short["nccl"]["config"].items() >= {"NCCL_DEBUG": "WARN", "NCCL_SOCKET_IFNAME": "=ib0"}.items()
    assert short["modules"] == ["gcc/12", "cuda/12.4"]
    assert not {"key_envs", "key_packages"} & set(full)
    assert set(full["envs"]) == {*os.environ, *env}
    assert (full["envs"]["MINE"], full["envs"]["PATH"]) == ("", os.environ["PATH"])


def test_packages_of_every_kind_without_pip_or_an_import(here):
    python, site = venv(here, "env")
    project = write_tree(
        here.folder / "old", {"legacy.egg-info/PKG-INFO": "Name: legacy\r\nVersion: 0.3\r\n"}
    )
    ahead = write_tree(here.folder / "ahead", wheel("transformers", "5.0.0"))
    git = {"url": "https://me:hunter2@example.org/m.git", "vcs_info": {"commit_id": "abc123"}}
    files = {
        **cuda_torch(),
        **wheel("nvidia-nccl-cu12", "2.23.4"),
        **wheel("Flash_Attn", "2.7.4"),
        **wheel("deep_ep", "1.0"),
        **wheel("transformers", "4.0.0"),
        **wheel("tokenizers", "0.21.0"),
        **wheel("megatron-core", "0.9", url=git),
        **wheel("vllm", "0.8", url={"url": "file:///my%20src/vllm", "dir_info": {"editable": True}}),
        "~orch-1.0.dist-info/METADATA": "Name: ~orch\nVersion: 1.0\n",
        "single-1.1-py3.11.egg-info": "Name: single\nVersion: 1.1\n",
        "bare-2.2.dist-info/RECORD": "",
        "easy-install.pth": f"{project}\n",
    }
    write_tree(site, files)
    write_tree(here.folder / "env", {"conda-meta/cuda-version-12.4-h3060b56_3.json": "{}"})
    os.mkfifo(site / "bare-2.2.dist-info/METADATA")

    report = probe(here, python="./env", env={"PYTHONPATH": ahead})
    key = {"torch": "2.6.0", "nvidia-nccl-cu12": "2.23.4", "flash-attn": "2.7.4", "transformers": "5.0.0"}
    key |= {"megatron-core": "0.9", "vllm": "0.8", "cuda-version": "12.4"}
    assert report["key_packages"] == {**key, "deep_ep": "1.0"}
    assert report["package_origins"] == {
        "cuda-version": "conda",
        "megatron-core": "https://me:***@example.org/m.git@abc123",
        "vllm": "editable /my src/vllm",
    }
    assert list(report["pytorch"].values())[:4] == ["2.6.0+cu124", "12.4", None, "2.21.5"]
    assert [report["nccl"][name] for name in ("built_against", "installed", "loaded")] == [
        "2.21.5",
        "2.23.4",
        None,
    ]
    others = {"deep-ep": "1.0", "tokenizers": "0.21.0", "legacy": "0.3", "single": "1.1", "bare": "2.2"}
    assert probe(here, "--full", python=python, env={"PYTHONPATH": ahead})["packages"] == key | others


def test_of_two_nccl_wheels_the_file_tells_which_is_installed(here):
    python, site = venv(here, "env")
    write_tree(
        site, {**cuda_torch(), **wheel("nvidia-nccl-cu12", "2.19.3"), **wheel("nvidia-nccl-cu13", "2.28.9")}
    )
    nccl_library(here, site / "nvidia/nccl/lib", "2.19.3")
    system = nccl_library(here, here.folder / "system", "2.18.1")
    report = probe(here, python=python, env={"LD_LIBRARY_PATH": system.parent})
    assert [report["nccl"][key] for key in ("installed", "system", "system_path")] == [
        "2.19.3",
        "2.18.1",
        str(system),
    ]
    assert set(warnings(report)) >= {"two_nccl_wheels", "old_nccl"}


def test_condas_torch_names_its_nccl_in_condas_records(here):
    python, site = venv(here, "env")
    write_tree(site, {**cuda_torch(), **wheel("torch", "2.6.0")})
    needs = json.dumps({"depends": ["mkl >=2024.2", "nccl >=2.25.1.1,<3.0a0"]})
    write_tree(
        here.folder / "env/conda-meta", {"libtorch-2.6.0-cuda_1.json": needs, "nccl-2.27.3.1-h1_0.json": "{}"}
    )
    nccl = probe(here, python=python)["nccl"]
    assert (nccl["built_against"], nccl["installed"]) == ("2.25.1", "2.27.3.1")


def test_real_torch_on_disk_and_imported(here):
    listed = "{d.name: d.version for d in m.distributions()}"
    code = f"import importlib.metadata as m, json; print(json.dumps({listed}))"
    truth = json.loads(here.output(tools.torch_python(), "-c", code))
    on_disk = probe(here, "--full", python=tools.torch_python())
    assert (
        on_disk["packages"].items() >= {re.sub("[-_.]+", "-", k).lower(): v for k, v in truth.items()}.items()
    )
    imported = probe(here, "--import-torch", python=tools.torch_python())
    assert imported["probes"]["torch_import"]["status"] == "ok"
    assert imported["pytorch"]["pytorch_version"] == on_disk["pytorch"]["pytorch_version"] == truth["torch"]
    assert (on_disk["pytorch"]["pytorch_device_count"], imported["pytorch"]["pytorch_device_count"]) == (
        None,
        0,
    )
    assert "gloo" in imported["pytorch"]["distributed_backends"]


@pytest.mark.parametrize(
    ("code", "status", "said"),
    [
        (None, "absent", None),
        (
            "raise OSError('undefined symbol: ncclCommRegister')",
            "failed",
            "undefined symbol: ncclCommRegister",
        ),
        ("import os; os.abort()", "failed", "status 134"),
        ("import time; time.sleep(600)", "timed_out", "did not answer"),
    ],
)
def test_an_import_that_goes_wrong_loses_nothing_else(here, code, status, said):
    python, site = venv(here, "env")
    write_tree(site, cuda_torch(code=code) if code else {})
    report = probe(here, "--import-torch", "--timeout", 4 if status == "timed_out" else 60, python=python)
    outcome = report["probes"]["torch_import"]
    assert outcome["status"] == status
    assert said in outcome["error"] if said else outcome["error"] is None
    assert (report["pytorch"] or {}).get("pytorch_cuda_version") == ("12.4" if code else None)


def test_interpreters_that_are_absent_broken_or_stuck(here):
    def outcome(*arguments, env=None):
        report = here.json("probe", *arguments, env=env)
        assert (report["python_version"], report["key_packages"]) == (None, None)
        assert report["cpu"]["architecture"] == platform.machine()
        return report["probes"]["python"]

    assert outcome(env={"PATH": here.folder})["status"] == "absent"
    broken = outcome("--python", script(here, "broken", "echo 'libpython is gone' >&2; exit 127"))
    assert (broken["status"], broken["error"].split(": ")[-1]) == ("failed", "libpython is gone")
    assert "does not answer as Python" in outcome("--python", script(here, "other", "echo hello"))["error"]
    stuck = script(here, "stuck", "echo $$ >pid; exec sleep 600")
    assert outcome("--python", stuck, "--timeout", 3)["status"] == "timed_out"
    assert not Path("/proc", (here.folder / "pid").read_text().strip()).exists()
    assert (
        "/no/such/python: No such file"
        in here.ranktop("probe", "--python", "/no/such/python").checked(1).stderr
    )


@pytest.mark.parametrize("name", ["openmpi4", "openmpi5", "mpich"])
def test_the_mpi_library_is_that_of_the_launcher(here, name):
    launcher = tools.mpi(name).launcher[0]
    (here.folder / "mpiexec").symlink_to(launcher)
    version = re.search(r"\d+\.\d+\.\d+", here.output(launcher, "--version"))[0]
    family = "MPICH" if name == "mpich" else "Open MPI"
    assert probe(here, env={"PATH": here.folder})["mpi"]["version"] == f"{family} {version}"


H100 = 'name="NVIDIA H100 80GB HBM3" total=85520809984 capability=90 milliwatts=700000 max_width=16'


def test_gpus_their_links_and_their_health(here):
    nvml = FakeNvml(
        here,
        "system driver=535.104.05 cuda=12020",
        f"device uuid=GPU-a bus=1 {H100} width=16 nvlinks=2,2 vbios=96.00.A5.00.01 ecc=1",
        f"device uuid=GPU-b bus=2 {H100} width=8 nvlinks=1,1",
        f"device uuid=GPU-c bus=3 {H100} path=50 nvlinks=9,9,9 ecc_errors=2",
        f"device uuid=GPU-d bus=4 {H100} path=30 nvlinks=9,9,9",
        "device uuid=GPU-e lost=1",
    )
    python, site = venv(here, "env")
    write_tree(site, cuda_torch(cuda="13.0"))
    script(here, "nv-fabricmanager", "echo 'Fabric Manager version is : 535.86.10'")
    report = probe(here, python=python, env={**nvml.env, "PATH": here.folder})
    gpu = report["gpu"]
    assert (gpu["driver_version"], gpu["cuda_version"]) == ("535.104.05", "12.2")
    assert gpu["devices"] == ["NVIDIA H100 80GB HBM3"] * 4 + ["unknown GPU"]
    assert [row.split("\t")[1:5] for row in gpu["gpu_topo"].split("\n")[1:5]] == [
        ["X", "NV2", "SYS", "PHB"],
        ["NV2", "X", "SYS", "PHB"],
        ["SYS", "SYS", "X", "NV3"],
        ["PHB", "PHB", "NV3", "X"],
    ]
    first = {"memory_bytes": 81559 << 20, "power_limit_watts": 700, "compute_capability": "9.0", "ecc": True}
    assert (
        gpu["details"][0].items()
        >= {**first, "vbios": "96.00.A5.00.01", "persistence": None, "faults": []}.items()
    )
    said = [(f["id"], f["summary"][:5]) for f in report["findings"]]
    assert {("gpu_fault", "GPU 2"), ("gpu_fault", "GPU 4"), ("gpu_link_narrow", "GPU 1")} <= set(said)
    assert {"driver_too_old", "fabric_manager_mismatch"} <= set(warnings(report))
    assert re.search(r"GPU2 +SYS +SYS +X +NV3", here.ranktop("probe", env=nvml.env).stdout)


@pytest.mark.parametrize(
    ("fault", "status"), [("fail=nvmlInit_v2:18", "failed"), ("hang=nvmlInit_v2", "timed_out")]
)
def test_a_broken_driver_is_not_the_lack_of_a_gpu(here, fault, status):
    env = FakeNvml(here, f"system {fault}", "device uuid=GPU-a").env
    report = probe(here, "--timeout", 3, env=env)
    assert (report["probes"]["gpu"]["status"], report["probes"]["system"]["status"]) == (status, "ok")
    assert "gpu_driver_broken" in warnings(report)
    if status == "failed":
        assert "unknown: the probe failed" in here.ranktop("probe", env=env).stdout


@pytest.mark.parametrize("form", ["text", "json", "markdown"])
def test_secrets_are_masked_and_text_stays_text(here, form):
    write_tree(here.folder, {".nccl.conf": "NCCL_PLUGIN_TOKEN=s3cr3t-in-conf\n"})
    env = {
        "HOME": here.folder,
        "HF_TOKEN": "s3cr3t-by-name",
        "LAUNCH": "train --login s3cr3t-by-name",
        "TORCH_INDEX": "https://me:s3cr3t@example.org/simple",
        "NCCL_NOTE": "hf_" + "s3cr3t" * 6,
        "NCCL_ODD": "a|b `c` <img>\x1b[2J\nfake",
        "TOKENIZERS_PARALLELISM": "kept-as-it-is",
    }
    failing = script(here, "python", "echo 'no login for https://me:s3cr3t@example.org' >&2; exit 1")
    outcome = here.ranktop("probe", "--full", "--python", failing, "--format", form, env=env).checked()
    assert "s3cr3t" not in outcome.stdout + outcome.stderr
    assert "https://me:***@example.org/simple" in outcome.stdout
    assert "kept-as-it-is" in outcome.stdout
    assert "\x1b" not in outcome.stdout
    assert "\nfake" not in outcome.stdout
    if form == "markdown":
        assert "| `NCCL_ODD` | `` a\\|b `c` <img>\\x1b[2J" in outcome.stdout
