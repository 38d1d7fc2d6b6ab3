"""Every key that the program writes as JSON is in the reference, under its command."""

import json
import re

from support import clusters, manual, tools
from support.fake_nvml import FakeNvml
from support.jobs import start_mpi

REFERENCE = manual.prose(tools.CHECKOUT / "docs/reference/json.md")

# Objects whose keys are data: names of variables, packages, interfaces and so on.
TABLES = {
    *("rank_change_counts", "envs", "key_envs", "packages", "key_packages", "package_origins", "libraries"),
    *("config", "kernel_modules", "numa", "network", "rdma", "probes"),
}


def documented(*headings):
    intro, *sections = REFERENCE.split("\n## ")
    chosen = [section for section in sections if not headings or section.partition("\n")[0] in headings]
    return set(manual.code_spans(intro.partition("\n[")[0] + "".join(chosen)))


def keys_of(value, are_data=False):
    if isinstance(value, list):
        return set().union(*map(keys_of, value))
    if isinstance(value, dict):
        return set().union(() if are_data else value, *(keys_of(value[key], key in TABLES) for key in value))
    return set()


def found_in(pattern, *folders):
    paths = [path for folder in folders for path in (tools.CHECKOUT / "src" / folder).rglob("*.cpp")]
    return {key for path in paths for key in re.findall(pattern, path.read_text())}


def test_keys_in_the_source():
    """This also finds the keys that only rare states and absent hardware bring out."""
    keys = found_in(r'(?:\.key\(|write_\w+\(json[\w.()]*, )"(\w+)"', "view/json", "view/cluster", "cli")
    facts = found_in(r'(?:\.set\(|\{)"([a-z][a-z_0-9]+)", (?!")', "node/probe", "cli/probe")
    assert len(keys) > 150
    assert len(facts) > 70
    assert keys - documented() == set()
    assert facts - documented("probe") == set()


def test_keys_that_commands_print(lab):
    login = lab.on("login")
    gpu = FakeNvml(login, "device uuid=GPU-0 name=A100 minor=0 total=1000 used=1 use=1").env
    start_mpi(login, "openmpi4", 2)
    runs = [
        ("jobs",),
        ("once", "--native", "--evidence", "--tasks"),
        ("why", "--window", "0.5"),
        ("monitor", "--interval", "0.1", "--", "sleep", "0.3"),
        ("profile", "--duration", "0.3"),
        ("record", "--duration", "0.3", "--refresh", "0.1", "--out", "saved"),
        ("summarize", "saved"),
        ("report", "saved"),
        ("probe",),
        ("probe", "--python", tools.torch_python(), "--import-torch"),
        ("probe", "--name", "placed_rank", "--full"),
        ("env",),
    ]
    missing = {}

    def check(command, *options, launcher=()):
        outcome = login.run(*launcher, login.program, command, "--format", "json", *options, env=gpu)
        assert outcome.status in (0, 3), outcome
        if keys := keys_of(json.loads(outcome.stdout)) - documented("Shared objects", command):
            missing.setdefault(command, set()).update(keys)

    for run in runs:
        check(*run)
    check("check", launcher=tools.mpi("mpich").command(2, "-hosts", "node01,node02"))
    clusters.hold(login, "--gres=gpu:1")
    check("cluster")
    check("cluster", "--fit", "gpu=8")
    assert missing == {}
