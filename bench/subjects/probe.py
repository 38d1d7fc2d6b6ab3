"""An environment report, against importing torch for the same facts; and many hosts against one."""

import json
from collections.abc import Iterator

from figures import Figure, overhead, speed_up
from support import tools
from support.lab import NODES
from workload import Command, Site, race

ASK_TORCH = """import importlib.metadata, json, platform, torch
packages = {d.name: d.version for d in importlib.metadata.distributions()}
print(json.dumps([platform.python_version(), torch.__version__, torch.version.cuda, packages["torch"]]))"""

LOGIN_SECONDS = 1


def against_torch(site: Site, probe: Command) -> Figure:
    ours, peer = race(site.host, 7, [probe], [[tools.torch_python(), "-c", ASK_TORCH]])
    report = json.loads(ours.output)
    torch = report["pytorch"]
    facts = [report["python_version"], torch["pytorch_version"], torch["pytorch_cuda_version"]]
    if [*facts, report["packages"]["torch"]] != json.loads(peer.output):
        raise AssertionError(f"the probe found {facts}, and torch says {peer.output}")
    return speed_up("probe of one host", ours.seconds, "import torch", peer.seconds, at_least=20)


def against_one_host(site: Site, probe: Command) -> Figure:
    """The lab's hosts share this machine's cores, so a slow login stands for a real host's own time."""
    login = site.host.write("slow_ssh", f'sleep {LOGIN_SECONDS}; exec ssh "$@"\n')
    slowly = [*probe, "--rsh", f"sh {login}", "--hosts"]
    many, one = race(site.host, 3, [[*slowly, ",".join(NODES)]], [[*slowly, NODES[0]]])
    if [host["error"] for host in json.loads(many.output)["hosts"]] != [None] * len(NODES):
        raise AssertionError(f"not all hosts answered: {many.output}")
    name = f"probe of {len(NODES)} hosts, logins of {LOGIN_SECONDS} s"
    return overhead(name, many.seconds, "one such host", one.seconds, at_most=1.5)


def measure(site: Site) -> Iterator[Figure]:
    probe: Command = [
        site.host.program,
        "probe",
        "--full",
        "--python",
        tools.torch_python(),
        "--format",
        "json",
    ]
    yield against_torch(site, probe)
    if site.lab:
        yield against_one_host(site, probe)
