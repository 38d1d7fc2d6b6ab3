"""Starting a scenario in the lab, as an ordinary user."""

import re
from pathlib import Path

from scenarios.labels import PROGRAMS, Scenario
from support import tools
from support.host import Environment, Host, Word
from support.lab import NODES, Lab
from support.needs import require_program
from support.process import Process

_START_SECONDS = 180  # several imports of PyTorch at once, on a loaded machine
_WRAPPERS = {".c": "mpicc", ".cpp": "mpicxx", ".f90": "mpif90"}
# conda-forge's wrappers would look for its own compilers.
_COMPILERS = {"OMPI_CC": "cc", "OMPI_CXX": "c++", "OMPI_FC": "gfortran"}


def start(lab: Lab, scenario: Scenario) -> list[Process]:
    """Returns the launchers once the job is in its labelled state. It ends with the lab's clean-up."""
    login = lab.on("login")
    for source in (scenario.source, *(PROGRAMS / name for name in ("stage.py", "stage.h", "outsider.py"))):
        copy = login.folder / source.name
        copy.write_bytes(source.read_bytes())
        copy.chmod(0o644)
    hosts = ["login"] if scenario.hosts == 1 and scenario.launcher != "srun" else NODES[: scenario.hosts]
    if scenario.outsider:
        lab.on(hosts[0]).start(tools.python(), "outsider.py", scenario.outsider).ready()

    env = _environment(scenario, hosts)
    if scenario.launcher == "torchrun":
        launchers = [lab.on(host).start(*_torchrun(scenario, hosts, host), env=env) for host in hosts]
    else:
        launchers = [login.start(*_launcher(scenario, hosts), *_rank_command(login, scenario), env=env)]
    for launcher in launchers:
        launcher.ready(scenario.size // len(launchers), _START_SECONDS)
    if "partition" in scenario.flags:
        _partition(lab, hosts)
    return launchers


def _environment(scenario: Scenario, hosts: list[str]) -> Environment:
    # Ranks that yield while they wait leave a small machine's cores to those that work.
    env: dict[str, Word] = {"OMPI_MCA_mpi_yield_when_idle": int("spins" not in scenario.flags)}
    if _imports(scenario, "torch"):
        env |= {"OMP_NUM_THREADS": 1, "GLOO_SOCKET_IFNAME": "eth0"}
        if scenario.launcher == "srun":
            env |= {"MASTER_ADDR": hosts[0], "MASTER_PORT": 29500}
    return env


def _imports(scenario: Scenario, module: str) -> bool:
    return bool(re.search(rf"(?m)^\s*(import|from) {module}\b", scenario.source.read_text()))


def _torchrun(scenario: Scenario, hosts: list[str], host: str) -> list[Word]:
    meeting = [f"--nnodes={len(hosts)}", f"--node-rank={hosts.index(host)}", f"--master-addr={hosts[0]}"]
    ranks = f"--nproc-per-node={scenario.size // len(hosts)}"
    return [tools.torchrun(), *(meeting if len(hosts) > 1 else ["--standalone"]), ranks, scenario.source.name]


def _launcher(scenario: Scenario, hosts: list[str]) -> list[Word]:
    each = scenario.size // len(hosts)
    if scenario.launcher == "srun":
        plugin = "pmix" if scenario.source.suffix != ".py" or _imports(scenario, "mpi4py") else "none"
        places = [f"--nodelist={','.join(hosts)}", f"--ntasks={scenario.size}", f"--ntasks-per-node={each}"]
        return ["srun", f"--mpi={plugin}", *places]
    option = "-hosts" if scenario.launcher == "mpich" else "-H"
    places = [option, ",".join(f"{host}:{each}" for host in hosts)] if len(hosts) > 1 else []
    return [*tools.mpi(scenario.launcher).command(scenario.size, *places)]


def _rank_command(login: Host, scenario: Scenario) -> list[Word]:
    source = login.folder / scenario.source.name
    if _imports(scenario, "torch"):
        return [tools.torch_python(), source]
    mpi = tools.mpi("openmpi4" if scenario.launcher == "srun" else scenario.launcher)
    return [mpi.python, source] if source.suffix == ".py" else [_compile(login, scenario, mpi, source)]


def _compile(login: Host, scenario: Scenario, mpi: tools.Mpi, source: Path) -> Path:
    folder, _, suffix = require_program(mpi.compiler).rpartition("mpicc")
    wrapper, program = folder + _WRAPPERS[source.suffix] + suffix, source.with_suffix("")
    symbols = "-s" if "stripped" in scenario.flags else "-g"
    login.output(wrapper, "-O2", symbols, "-pthread", source, "-o", program, env=_COMPILERS)
    return program


def _partition(lab: Lab, hosts: list[str]) -> None:
    """The switch drops all packets between these hosts. The login host still reaches each."""
    for host in hosts:
        isolate = f"ip link set {host} type bridge_slave isolated"
        lab.as_root("switch", f"{isolate} on")
        lab.cleanup.callback(lab.as_root, "switch", f"{isolate} off")
