"""GPU figures, from a fake NVML and from made-up DRM files."""

import json
import os

import pytest

from support.fake_nvml import FakeNvml
from support.monitoring import Monitor, case, read_rows, start_case
from support.needs import require, require_root

QUICK = ("--interval", "0.1", "--duration", "0.2")
DEVICE = "device uuid=GPU-a name=A100 minor=0 total=80000000000 used=9000000000 reserved=500000000 use=90"
OUTER_PID = 4194303  # The highest that there can be.


def use(row):
    return row["GPU (%)"], row["VRAM (MB)"]


def sample(here, pid, nvml, *arguments):
    """The summary and the last row."""
    summary = here.json(
        "monitor", "--pid", pid, *QUICK, "--output", "use.csv", *arguments, env=nvml and nvml.env
    )
    return summary, read_rows(here.folder / "use.csv")[-1]


def causes(summary):
    return " ".join(problem["cause"] for problem in summary["problems"])


def test_without_a_gpu_the_cells_are_empty(here):
    summary, row = sample(here, start_case(here, "idle").pid, FakeNvml(here, "system"))
    assert use(row) == ("", "")
    assert (summary["gpus"], summary["problems"]) == ([], [])


@pytest.mark.parametrize("record", [16, 24, 32])
def test_only_the_trees_own_processes_count_in_records_of_each_size(here, record):
    parent, first, second, _ = here.start(*case(here, "family")).ready()[0].split()
    nvml = FakeNvml(
        here,
        f"system record={record}",
        DEVICE,
        f"process pid={os.getpid()} memory=6000000000 use=50",
        f"process pid={parent} memory=1000000000 use=25 lists=compute,graphics",
        f"process pid={first} memory=2000000000 use=15",
        "device uuid=GPU-b total=1000000000 use=0",
        f"process pid={second} memory=500000000",
    )
    summary, row = sample(here, parent, nvml)
    assert use(row) == ("40.00", "3500.00")
    assert summary["problems"] == []
    gpu = summary["gpus"][0]
    assert (gpu["gpu_percent"]["peak"], gpu["device_gpu_percent"]["peak"]) == (40, 90)
    assert gpu["device_vram_bytes"]["peak"] == 9e9


def test_a_process_beside_a_gpu_uses_none_and_what_the_driver_lacks_is_unknown(here):
    pid = start_case(here, "idle").pid
    nvml = FakeNvml(here, DEVICE)
    monitor = Monitor(here, "--pid", pid, env=nvml.env)
    monitor.row_with({"GPU (%)": "0.00", "VRAM (MB)": "0.00"})
    nvml.set(DEVICE, f"process pid={pid} use=5")
    monitor.row_with({"GPU (%)": "5.00", "VRAM (MB)": ""})
    nvml.set(DEVICE, *["process pid=1 memory=1"] * 300, f"process pid={pid} memory=7000000 lists=mps")
    monitor.row_with({"GPU (%)": "", "VRAM (MB)": "7.00"})


def test_a_mig_instance_has_memory_but_no_use(here):
    pid = start_case(here, "idle").pid
    instances = ["instance uuid=MIG-a total=10000000000", "instance uuid=MIG-b total=10000000000"]
    nvml = FakeNvml(
        here,
        "system record=32",
        "device uuid=GPU-a",
        *instances,
        "process pid=1 memory=5",
        f"process pid={pid} memory=3000000000",
    )
    summary, row = sample(here, pid, nvml)
    assert use(row) == ("", "3000.00")
    assert [(gpu["label"], gpu["ranks"]) for gpu in summary["gpus"]] == [("0/0", None), ("0/1", "0")]


def test_in_a_container_pids_are_unmatched_until_host_pid_names_them(here):
    pid = start_case(here, "holder", here.folder / "nvidia0").pid
    nvml = FakeNvml(here, DEVICE, f"process pid={OUTER_PID} memory=1000000000 use=30")
    summary, row = sample(here, pid, nvml)
    assert use(row) == ("", "")
    assert "cannot be matched" in causes(summary)
    assert (summary["gpus"][0]["ranks"], summary["gpus"][0]["device_gpu_percent"]["average"]) == ("0", 90)

    summary, row = sample(here, pid, nvml, "--host-pid", OUTER_PID)
    assert use(row) == ("30.00", "1000.00")
    assert summary["problems"] == []


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        ("nvmlInit_v2:18", "different versions"),
        ("nvmlInit_v2:9", "not loaded"),
        ("nvmlDeviceGetCount_v2:999", "Unknown Error"),
        ("nvmlDeviceGetHandleByIndex_v2:999", "open GPU 0"),
        ("nvmlDeviceGetComputeRunningProcesses_v3:999", "list the processes of GPU 0"),
    ],
)
def test_a_broken_driver_is_reported_as_broken(here, failure, words):
    nvml = FakeNvml(here, f"system fail={failure}", DEVICE)
    outcome = here.ranktop(
        "monitor", "--pid", start_case(here, "idle").pid, *QUICK, "--output", "-", env=nvml.env
    ).checked()
    assert outcome.stderr.count("broken") == 1
    assert words in outcome.stderr
    _, memory, gpu, vram, *_ = outcome.stdout.splitlines()[-1].split(",")
    assert (float(memory) > 1, gpu, vram) == (True, "", "")


def test_a_call_that_hangs_costs_only_the_gpu_figures(here):
    pid = start_case(here, "idle").pid
    working = (DEVICE, f"process pid={pid} memory=1000000 use=10")
    nvml = FakeNvml(here, "system hang=nvmlInit_v2", *working)
    monitor = Monitor(here, "--pid", pid, env=nvml.env)
    assert use(monitor.more_rows()) == ("", "")
    nvml.set(*working)
    monitor.row_with({"GPU (%)": "10.00"})
    nvml.set("system hang=nvmlDeviceGetUtilizationRates", *working)
    monitor.row_with({"GPU (%)": "", "VRAM (MB)": "", "Threads": "1"})
    assert "does not answer" in causes(monitor.stop())


def test_faults_are_named_and_a_lost_gpu_keeps_its_ranks(here):
    pid = start_case(here, "idle").pid
    process = f"process pid={pid} memory=1000000 use=10"
    others = ("device uuid=GPU-b total=1 slowdown=0x5", "device fail=nvmlDeviceGetHandleByIndex_v2:4")
    nvml = FakeNvml(
        here, f"{DEVICE} slowdown=0x48 ecc_errors=2 remap=pending", process, "xid number=48", *others
    )
    monitor = Monitor(here, "--pid", pid, env=nvml.env)
    monitor.row_with({"GPU (%)": "10.00"})
    nvml.set(f"{DEVICE} lost=1", *others)
    monitor.row_with({"GPU (%)": ""})
    summary = monitor.stop()
    sick, sound = summary["gpus"]
    assert sorted(sick["faults"]) == [
        "has 2 uncorrected ECC errors",
        "has fallen off the bus",
        "is slowed down because it is too hot",
        "needs a reset to replace a bad row of its memory",
        "reported Xid 48 (a double-bit ECC error)",
    ]
    assert (sick["ranks"], sound["faults"], summary["problems"]) == ("0", [], [])


def test_rows_for_gpus_keep_a_formula_as_text(here):
    pid = start_case(here, "idle").pid
    nvml = FakeNvml(
        here,
        'device uuid=GPU-a name="=SUM(1,2)" total=2000000 used=1000000 use=9',
        f"process pid={pid} memory=500000 use=4",
    )
    sample(here, pid, nvml, "--gpu-output", "gpus.csv")
    row = read_rows(here.folder / "gpus.csv")[-1]
    assert list(row.values())[3:] == ["0", "GPU-a", "'=SUM(1,2)", "4.00", "0.50", "9.00", "1.00", "2.00", ""]


def test_amd_memory_is_read_from_fdinfo(here):
    require_root("mounting over /dev and fdinfo")
    require(here.run("unshare", "--mount", "true").status == 0, "no mount namespaces")
    script = """
        mkdir dev info && touch dev/null && mount --bind /dev/null dev/null && mount --rbind dev /dev
        mkdir /dev/dri && exec 7>/dev/dri/renderD128 8>&7
        printf 'drm-driver: amdgpu\\ndrm-pdev: 0000:fe:00.0\\ndrm-client-id: 4\\n' >info/7
        printf 'drm-memory-vram: 1000 KiB\\ndrm-engine-gfx: 5 ns\\n' >>info/7 && cp info/7 info/8
        sleep 60 &
        mount --bind info /proc/$!/fdinfo
        exec "$@" --pid $! 7>&- 8>&-
    """
    outcome = here.run(
        "unshare", "--mount", "sh", "-ec", script, "sh", here.program, "monitor", *QUICK, "--format", "json"
    )
    summary = json.loads(outcome.checked().stdout)
    assert (summary["total"]["vram_bytes"]["peak"], summary["total"]["gpu_percent"]["peak"]) == (1024000, 0)
    assert [(gpu["id"], gpu["name"]) for gpu in summary["gpus"]] == [("0000:fe:00.0", "amdgpu")]
