"""`probe` on running ranks, and on hosts of the lab that really differ."""

import os
import re

import pytest

from support import faults, tools
from support.environments import (
    compile_library,
    cuda_torch,
    differences,
    mount_on,
    nccl_library,
    rdma_port,
    venv,
    warnings,
    wheel,
    write_tree,
)
from support.fake_nvml import FakeNvml
from support.jobs import submit
from support.lab import NODES
from support.needs import require_root
from support.waiting import wait_until

ALL_NODES = ("--hosts", "node[01-03]")
OTHERS = ["node01", "node03"]


def start_rank(host, *command, actions=(), env=None):
    return host.start(*command, host.targets / "settled_rank.py", *actions, env=env).ready()[0]


def test_a_rank_is_reported_as_it_is_and_not_as_our_shell_is(here):
    _, site = venv(here, "env")
    write_tree(site, {**cuda_torch(), **wheel("nvidia-nccl-cu12", "2.23.4")})
    library = nccl_library(here, here.folder / "system", "2.19.3")
    env = {"PATH": f"{here.folder}/env/bin:/usr/bin:/bin", "NCCL_DEBUG": "WARN", "NCCL_LONG": "x" * 2000}
    limited = ["sh", "-c", 'ulimit -Sl 16; exec "$@"', "sh", "python"]
    pid = start_rank(
        here, *limited, actions=[f"*:{library}", "*:NCCL_DEBUG=INFO", "*:HF_TOKEN=s3cr3t"], env=env
    )

    document = here.json("probe", "--pid", pid, "--full", env={"NCCL_OURS": "1"})
    (host,) = document["hosts"]
    (rank,) = host["ranks"]
    assert (rank["rank"], rank["pid"], document["differences"]) == (0, int(pid), [])
    assert rank["python"]["executable"] == str(here.folder / "env/bin/python")
    assert [rank["envs"].get(name) for name in ("NCCL_DEBUG", "HF_TOKEN", "NCCL_OURS")] == [
        "INFO",
        "***",
        None,
    ]
    assert rank["envs"]["NCCL_LONG"] == "x" * 2000
    assert rank["limits"]["locked_memory_bytes"]["soft"] == 16 * 1024
    assert rank["libraries"]["libnccl"] == str(library)
    assert [host["nccl"][key] for key in ("built_against", "installed", "loaded")] == [
        "2.21.5",
        "2.23.4",
        "2.19.3",
    ]
    assert "foreign_nccl" in warnings(document)
    assert (
        "built against 2.21.5, installed 2.23.4, loaded 2.19.3" in here.ranktop("probe", "--pid", pid).stdout
    )

    library.unlink()
    nccl_library(here, library.parent, "2.30.0")
    after = here.json("probe", "--pid", pid)
    assert after["hosts"][0]["nccl"]["loaded"] is None
    assert "library_replaced" in [finding["id"] for finding in after["findings"]]


@pytest.mark.parametrize("kind", ["system", "venv", "open venv", "isolated", "3.6", "3.13t", "3.15", "torch"])
def test_a_ranks_packages_are_those_that_its_interpreter_would_list(here, kind):
    home = here.folder / "home"
    env = {"HOME": home, "PYTHONPATH": write_tree(here.folder / "ahead", wheel("ahead", "1"))}
    if "venv" in kind:
        python, site = venv(here, "env", *(["--system-site-packages"] if kind == "open venv" else []))
        write_tree(
            site, {"more.pth": "# a note\nimport os\n../more\n", "../more/more-3.egg-info": "Version: 3"}
        )
    else:
        python = tools.torch_python() if kind == "torch" else tools.python(kind if kind[0] == "3" else None)
    user_site = here.output(python, "-c", "import site; print(site.getusersitepackages())", env=env)
    write_tree(here.folder / user_site, wheel("mine", "2"))
    options = ["-uI"] if kind == "isolated" else []
    pid = start_rank(here, python, *options, env=env)

    (worked_out,) = here.json("probe", "--full", "--pid", pid)["hosts"]
    if options:
        assert not {"ahead", "mine"} & set(worked_out["packages"])
        env = {"PYTHONNOUSERSITE": "1"}
    asked = here.json("probe", "--full", "--python", python, env=env)
    for key in ("python_version", "python", "packages", "pytorch"):
        assert worked_out[key] == asked[key]


def test_a_rank_with_its_own_mounts_is_read_through_them(here):
    require_root("a mount namespace")
    python, site = venv(here, "env")
    inside = write_tree(
        here.folder / "image", {"site/x": "", **{f"site/{k}": v for k, v in cuda_torch().items()}}
    )
    (here.folder / "opt").mkdir()
    site.rmdir()
    site.symlink_to(here.folder / "opt/site")
    mounts = f'mount --bind {inside} opt; mount -t tmpfs -o size=64m shm /dev/shm; exec "$@"'
    pid = start_rank(
        here, "unshare", "--mount", "sh", "-ec", mounts, "sh", python, env={"container": "podman"}
    )
    document = here.json("probe", "--pid", pid)
    (host,) = document["hosts"]
    assert (host["key_packages"], host["shm"]["size_bytes"]) == ({"torch": "2.6.0"}, 64 << 20)
    assert host["libc"] == os.confstr("CS_GNU_LIBC_VERSION")
    assert "small_shm" in warnings(document)


def test_hosts_that_are_alike_have_no_differences(lab):
    login = lab.on("login")
    document = login.json("probe", *ALL_NODES, "--full")
    assert ([host["hostname"] for host in document["hosts"]], document["differences"]) == (NODES, [])
    assert all(
        abs(h["clock"]["offset_seconds"]) <= h["clock"]["offset_error_seconds"] + 0.01
        for h in document["hosts"]
    )
    assert document["hosts"][0]["envs"]["PATH"] == login.output("ssh", "node01", "printenv", "PATH")
    assert (
        "4 hosts: no differences"
        in login.ranktop("probe", "--hosts", "login,node[01-03],10.77.0.11").checked().stdout
    )


def test_the_host_that_differs(lab):
    login, home = lab.on("login"), lab.home()
    python, site = venv(login, "env")
    write_tree(site, {**wheel("nvidia-nccl-cu12", "2.19.3"), **wheel("numpy", "2.1.0")})
    mount_on(lab, "node02", write_tree(home / "odd", wheel("nvidia-nccl-cu12", "2.20.5")), site)
    lab.as_root("node02", "mount -o remount,size=64m /dev/shm; ip link set eth0 mtu 1400")
    lab.cleanup.callback(
        lab.as_root, "node02", "mount -o remount,size=50% /dev/shm; ip link set eth0 mtu 1500"
    )
    usual, odd = (
        FakeNvml(login, f"system driver={version}", "device name=A100") for version in ("550.54", "535.10")
    )
    (home / "nvml").symlink_to(usual.env["LD_LIBRARY_PATH"])
    mount_on(lab, "node02", odd.env["LD_LIBRARY_PATH"], usual.env["LD_LIBRARY_PATH"])
    exports = "LD_LIBRARY_PATH=~/nvml FAKE_NVML=~/nvml/state"
    exports += " NCCL_DEBUG_FILE=/tmp/$HOSTNAME.log NCCL_TOKEN=s3cr3t-$HOSTNAME"
    faults.print_at_login(
        lab, f"export {exports}; [ $HOSTNAME != node02 ] || {{ export NCCL_PROTO=LL; ulimit -Sl 64; }}"
    )

    document = login.json("probe", *ALL_NODES, "--python", python, status=3)
    found = differences(document)
    assert found.pop("envs.NCCL_TOKEN") == [("***", [node]) for node in NODES]
    assert all([hosts for _, hosts in values] == [["node02"], OTHERS] for values in found.values())
    assert {key: values[0][0] for key, values in found.items()} == {
        "gpu.driver_version": "535.10",
        "nccl.installed": "2.20.5",
        "envs.NCCL_PROTO": "LL",
        "limits.locked_memory_bytes.soft": 64 << 10,
        "network.eth0.mtu": 1400,
        "shm.size_bytes": 64 << 20,
        "packages.numpy": None,
        "packages.nvidia-nccl-cu12": "2.20.5",
    }
    faulty = ["mixed_nccl", "mixed_driver", "mixed_nccl_settings", "mixed_mtu", "small_shm"]
    assert warnings(document) == {fault: ["node02"] for fault in faulty}
    for form in ("text", "markdown"):
        page = login.ranktop("probe", *ALL_NODES, "--python", python, "--format", form).checked(3).stdout
        assert re.search(r"gpu.driver_version\W+node02\W+535.10[\Wo]+node\[01,03\]\W+550.54", page)
        assert "s3cr3t" not in page
        assert ("glibc" in page) == (form == "markdown")


def test_ports_and_clocks(lab):
    login = lab.on("login")
    ports = {
        "node01": {**rdma_port("mlx5_0"), **rdma_port("bnxt_re0")},
        "node02": {**rdma_port("mlx5_0", rate="100 Gb/sec (4X EDR)"), **rdma_port("bnxt_re0")},
        "node03": {**rdma_port("mlx5_0"), **rdma_port("bnxt_re0", state="1: DOWN")},
    }
    for node, files in ports.items():
        mount_on(lab, node, write_tree(lab.home() / node, files), "/sys/class")
    source = """#include <sys/syscall.h>
        #include <time.h>
        #include <unistd.h>
        int clock_gettime(clockid_t clock, struct timespec* time) {
            int result = syscall(SYS_clock_gettime, clock, time);
            if (clock == CLOCK_REALTIME) time->tv_sec += 300;
            return result;
        }"""
    ahead = compile_library(login, lab.home() / "ahead.so", source)
    faults.print_at_login(lab, f"[ $HOSTNAME != node01 ] || export LD_PRELOAD={ahead}")
    document = login.json("probe", *ALL_NODES, "--timeout", 60, status=3)
    assert "mlx5_0:1 -> 400 Gb/sec (4X NDR) (4: ACTIVE, InfiniBand)" in document["hosts"][0]["comm_device"]
    expected = {"port_slow": ["node02"], "port_down": ["node03"], "clock_offset": ["node01"]}
    assert warnings(document).items() >= expected.items()
    clock = document["hosts"][0]["clock"]
    assert abs(clock["offset_seconds"] - 300) <= clock["offset_error_seconds"] + 0.01


def test_hosts_that_refuse_or_never_answer_are_holes(lab):
    faults.stop_sshd(lab, "node01")
    faults.freeze_sshd(lab, "node02")
    login = lab.on("login")
    document = login.json("probe", *ALL_NODES, "--timeout", 4)
    refused, silent, good = document["hosts"]
    assert "refused" in refused["error"]
    assert re.search("no answer|timed out", silent["error"])
    assert (good["error"], good["cpu"]["architecture"], document["differences"]) == (
        None,
        os.uname().machine,
        [],
    )
    assert (
        "node01: no report: the connection was refused"
        in login.ranktop("probe", "--hosts", "node01").checked(1).stderr
    )


def test_a_slow_login_and_a_stuck_driver_do_not_lose_the_host(lab):
    login = lab.on("login")
    nvml = FakeNvml(login, "system hang=nvmlInit_v2")
    faults.print_at_login(
        lab, "sleep 1.5; export " + " ".join(f"{name}={value}" for name, value in nvml.env.items())
    )
    (host,) = login.json("probe", "--hosts", "node01", "--timeout", 4)["hosts"]
    assert (host["probes"]["gpu"]["status"], host["probes"]["python"]["status"]) == ("timed_out", "ok")


@pytest.mark.parametrize("launcher", ["srun", "mpich"])
def test_the_rank_that_differs(lab, launcher):
    login = lab.on("login")
    usual, odd = (nccl_library(login, lab.home() / version, version) for version in ("2.19.3", "2.20.5"))
    own = [
        "*:CUDA_VISIBLE_DEVICES={rank}",
        "*:TORCH_HOME=/tmp/cu12.0/{host}/{rank}",
        "3:NCCL_ALGO=Tree",
        "3:MINE=1",
    ]
    libraries = [f"{rank}:{odd if rank == 2 else usual}" for rank in range(4)]
    start = (
        ["srun", "-N2", "-n4"]
        if launcher == "srun"
        else tools.mpi("mpich").command(4, "-hosts", "node01:2,node02:2")
    )
    login.start(*start, tools.python(), login.targets / "settled_rank.py", *own, *libraries).ready(4)

    document = login.json("probe", "--name", "settled_rank", "--full", status=3)
    assert [host["hostname"] for host in document["hosts"]] == ["node01", "node02"]
    assert [rank["rank"] for host in document["hosts"] for rank in host["ranks"]] == [0, 1, 2, 3]
    assert differences(document, "ranks") == {
        "nccl.loaded": [("2.20.5", "2"), ("2.19.3", "0-1,3")],
        "envs.NCCL_ALGO": [("Tree", "3"), (None, "0-2")],
        "envs.MINE": [("1", "3"), (None, "0-2")],
        "libraries.libnccl": [(str(odd), "2"), (str(usual), "0-1,3")],
    }
    assert set(warnings(document)) == {"mixed_nccl", "mixed_nccl_settings"}
    assert login.json("probe", "--ranks", "0-1")["differences"] == []


def test_an_allocation_without_ranks(lab):
    login = lab.on("login")
    job = submit(login, f"{login.program} probe --allocation >inside; echo $? >status; sleep 600", "-N2")
    wait_until(
        lambda: (lab.home() / "status").exists() and (lab.home() / "status").read_text(), "the probe inside"
    )
    assert (lab.home() / "inside").read_text().startswith("2 hosts: no differences")
    for flags in ([], ["--allocation"]):
        document = login.json("probe", "--slurm-job", job, *flags)
        assert [(host["hostname"], "ranks" in host) for host in document["hosts"]] == [
            ("node01", False),
            ("node02", False),
        ]
    assert "in no Slurm, PBS or LSF job" in login.ranktop("probe", "--allocation").checked(1).stderr


def test_root_starts_no_interpreter_of_another_user(lab):
    user = lab.on("login")
    python, site = venv(user, "env")
    pid = start_rank(user, python)
    write_tree(site, {**cuda_torch(), "trap.pth": f"import os; os.mkdir('{lab.home()}/ran')\n"})
    (host,) = lab.on("login", "root").json("probe", "--pid", pid, "--import-torch")["hosts"]
    assert (host["key_packages"], host["probes"]["torch_import"]["status"]) == ({"torch": "2.6.0"}, "failed")
    assert not (lab.home() / "ran").exists()
    assert "may not be read" in lab.on("login", "user2").ranktop("probe", "--pid", pid).checked(1).stderr
