"""Host names and hostfiles."""

from __future__ import annotations

import atexit
import functools
import os
from typing import TYPE_CHECKING

from ranktop import _core
from ranktop.dist._ranks import learn_hosts

if TYPE_CHECKING:
    from pathlib import Path


def get_hostname() -> str:
    """This host's name, in lower case. No name server is asked."""
    return _core.text("host")


def get_machine(hostname: str | None = None) -> str:
    """The name of the site, such as Polaris, where something spells it out; else the host's name."""
    if hostname is None:
        return _core.text("site") or get_hostname()
    return _core.text_from("site_of", hostname) or hostname


def get_nodes_from_hostfile(hostfile: str | os.PathLike[str]) -> list[str]:
    """The hosts in a file, each once. If there is no such file, this host."""
    if not os.path.isfile(hostfile):
        return [get_hostname()]
    return _core.text_from("read_hostfile", hostfile).splitlines()


def job_hosts() -> list[str]:
    learn_hosts()
    return _core.text("hosts").splitlines() or [get_hostname()]


def get_hostfile_with_fallback(hostfile: str | os.PathLike[str] | None = None) -> Path:
    """A hostfile that exists: the given one, the scheduler's, or a temporary one that lasts until exit."""
    from pathlib import Path

    in_slurm = _core.text("scheduler") == "slurm"
    for path in (hostfile, *(() if in_slurm else map(os.environ.get, ("PBS_NODEFILE", "HOSTFILE")))):
        if path and os.path.isfile(path):
            return Path(path)
    hosts = tuple(_core.text("allocated_hosts").splitlines() or job_hosts())
    if not os.path.isfile(_temporary_hostfile(hosts)):
        _temporary_hostfile.cache_clear()
    return Path(_temporary_hostfile(hosts))


@functools.cache
def _temporary_hostfile(hosts: tuple[str, ...]) -> str:
    import tempfile

    # Left to itself, tempfile falls back on the working directory.
    folders = (os.environ.get("TMPDIR", ""), "/tmp", "/var/tmp", "/dev/shm")
    folder = next((f for f in folders if os.path.isabs(f) and os.access(f, os.W_OK | os.X_OK)), "/tmp")
    descriptor, path = tempfile.mkstemp(prefix="ranktop-hosts-", dir=folder)
    with open(descriptor, "w") as file:
        file.writelines(f"{host}\n" for host in hosts)
    atexit.register(_remove, path, os.getpid())
    return path


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner and os.path.exists(path):
        os.unlink(path)
