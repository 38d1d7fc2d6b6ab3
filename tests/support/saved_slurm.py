"""Made-up output of Slurm, in the shapes that its releases print."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def node_text(name: str, gres: str = "(null)", used: str | None = None, **fields: object) -> str:
    """As `scontrol show node` prints it, and with `used` as `scontrol -d show node` does."""
    values = {"State": "MIXED", "CPUAlloc": 2, "AllocMem": 4096, "Partitions": "main", **fields}
    lines = [
        f"NodeName={name} Arch=x86_64 CoresPerSocket=32",
        f"CPUAlloc={values.pop('CPUAlloc')} CPUTot=64 CPULoad=1.00",
        f"Gres={gres}",
        *([f"GresUsed={used}"] if used else []),
        "OS=Linux 6.1.0 #1 SMP",
        f"RealMemory=262144 AllocMem={values.pop('AllocMem')} FreeMem=1000",
        *(f"{key}={value}" for key, value in values.items()),
    ]
    return "\n   ".join(lines) + "\n\n"


def job_text(number: int, user: str = "ann", name: str = "train", shares: str = "", **fields: object) -> str:
    """As `scontrol show job` prints it, and with `shares` as `scontrol -d show job` does."""
    early = [key for key in fields if key.startswith(("Array", "Het"))]
    head = "".join(f" {key}={fields.pop(key)}" for key in early)
    values = {
        "Priority": 100,
        "Account": "lab",
        "QOS": "normal",
        "JobState": "RUNNING",
        "Reason": "None",
        "RunTime": "00:10:00",
        "TimeLimit": "01:00:00",
        "Partition": "main",
        "NodeList": "n1",
        "NumNodes": 1,
        "NumCPUs": 2,
        "TRES": "cpu=2,mem=4G,node=1",
        **fields,
    }
    lines = [
        f"JobId={number}{head} JobName={name}",
        f"UserId={user}(4321) GroupId=staff(4321) MCS_label=N/A",
        *(f"{key}={value}" for key, value in values.items()),
        *shares.splitlines(),
        "MinCPUsNode=1 MinTmpDiskNode=0",
        "Command=/opt/run.sh",
    ]
    return "\n   ".join(lines) + "\n\n"


def wrapped(value: int | None) -> dict[str, object]:
    """A number as Slurm writes it from 23.02 on."""
    return {"set": value is not None, "infinite": False, "number": value or 0}


def job_json(number: int, **fields: object) -> dict[str, Any]:
    """A running job on n1, in the schema of Slurm 24.05."""
    allocation = [{"name": "n1", "cpus": {"count": 2}, "memory": {"allocated": 4096}}]
    return {
        "job_id": number,
        "name": "train",
        "user_name": "ann",
        "job_state": ["RUNNING"],
        "state_reason": "None",
        "array_job_id": wrapped(0),
        "array_task_id": wrapped(None),
        "nodes": "n1",
        "node_count": wrapped(1),
        "cpus": wrapped(2),
        "start_time": wrapped(1_700_000_000),
        "time_limit": wrapped(60),
        "tres_alloc_str": "cpu=2,mem=4G,node=1",
        "job_resources": {"nodes": {"count": 1, "list": "n1", "allocation": allocation}},
        **fields,
    }


def large_nodes(count: int) -> str:
    """Every fourth has two free GPUs, and every 97th is drained."""

    def node(index: int) -> str:
        kind, used = ("a100", "h100")[index * 2 // count], 6 if index % 4 == 0 else 8
        closed = (
            {"State": "MIXED+DRAIN", "Reason": "fan [root@2025-01-01T00:00:00]"} if index % 97 == 96 else {}
        )
        return node_text(
            f"n{index:04}", f"gpu:{kind}:8(S:0-1)", f"gpu:{kind}:{used}(IDX:0-{used - 1})", **closed
        )

    return "".join(map(node, range(count)))


def _large_jobs(count: int, nodes: int) -> Iterator[tuple[int, str, str, str]]:
    """Number, user, node and GRES. Six run on each node, with a GPU each, and the rest wait."""
    for index in range(count):
        node, slot = divmod(index, 6)
        gres = f"gpu:{('a100', 'h100')[node * 2 // nodes % 2]}:1(IDX:{slot})"
        yield index + 1, f"u{index * 7919 % 300}", f"n{node:04}" if node < nodes else "", gres


def large_jobs_text(count: int, nodes: int) -> str:
    def job(number: int, user: str, node: str, gres: str) -> str:
        if node:
            share = f"Nodes={node} CPU_IDs=0-1 Mem=4096 GRES={gres}"
            return job_text(number, user, f"run-{number}", share, NodeList=node)
        waiting = {"JobState": "PENDING", "Reason": "Priority", "TresPerJob": "gres/gpu:1"}
        return job_text(number, user, f"run-{number}", "", NodeList="", **waiting)

    return "".join(job(*facts) for facts in _large_jobs(count, nodes))


def write_large_jobs_json(path: Path, count: int, nodes: int) -> None:
    """Padded with members that ranktop has no use for, to the 6 kB that Slurm spends on a job."""
    padding = json.dumps({f"unused_member_{index}": wrapped(index) for index in range(70)}, indent=2)[1:-2]
    with path.open("w") as file:
        file.write('{"jobs": [\n')
        for number, user, node, gres in _large_jobs(count, nodes):
            job = job_json(number, user_name=user, name=f"run-{number}", nodes=node, gres_detail=[gres])
            job["job_resources"]["nodes"]["allocation"][0]["name"] = node
            if not node:
                job |= {"job_state": ["PENDING"], "state_reason": "Priority", "tres_per_job": "gres/gpu:1"}
            file.write(f"{',' if number > 1 else ''}{{{padding},{json.dumps(job)[1:]}\n")
        file.write('], "last_update": 1700000600}\n')
