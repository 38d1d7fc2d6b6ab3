"""The cluster of tests/lab/lab: login and three or more nodes, with real sshd, munge and Slurm."""

import dataclasses
import os
import secrets
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support import process_table, tools
from support.host import Host
from support.needs import require_program, require_root
from support.waiting import DEADLINE_SECONDS, wait_until

NODES = ["node01", "node02", "node03"]
HOSTS = ["login", *NODES]
USERS = ["user1", "user2", "root"]

_SCRIPT = tools.CHECKOUT / "tests" / "lab" / "lab"
_PRIVATE_FOLDERS = ["tmp", "var/tmp", "dev/shm"]


class Lab:
    """A running lab. Use it inside `borrowed()`, which puts it back as it was."""

    def __init__(self, folder: Path, nodes: int = len(NODES)) -> None:
        self.folder = folder
        self.nodes = [f"node{number:02}" for number in range(1, nodes + 1)]
        self.hosts = ["login", *self.nodes]
        self.cleanup = ExitStack()
        self._daemons: set[process_table.Entry] = set()
        self._daemons = self.processes(*self.hosts)

        # The checkout may be private, or hidden by the hosts' own /tmp.
        shutil.copytree(tools.TARGETS, folder / "targets", ignore=shutil.ignore_patterns("__pycache__"))
        (folder / "bin").mkdir()
        if tools.RANKTOP.exists():
            shutil.copy(tools.RANKTOP, folder / "bin" / "ranktop")
        subprocess.run(["chmod", "-R", "a+rX", folder / "targets", folder / "bin"], check=True)
        self._pristine = self.loose_files()

    def on(self, host: str, user: str = "user1") -> Host:
        """A user's place on a host. It starts commands in that user's home, which all hosts share."""
        entry = ["env", f"LAB_DIR={self.folder}", str(_SCRIPT), "on", f"{user}@{host}"]
        return Host(
            self.cleanup, self.home(user), self.folder / "bin/ranktop", self.folder / "targets", entry
        )

    def on_with_private_viewer(self, host: str = "login", user: str = "user1") -> Host:
        """Like `on`, with ranktop at a path that no other host has."""
        place, private = self.on(host, user), Path("/run/viewer/ranktop")
        self.as_root(host, f"install -D -m 755 {place.program} {private}")
        self.cleanup.callback(self.as_root, host, f"rm -rf {private.parent}")
        return dataclasses.replace(place, program=private)

    def home(self, user: str = "user1") -> Path:
        return self.folder / "home" / user

    def as_root(self, host: str, script: str) -> str:
        """Runs a shell script that must succeed. Daemons that it starts are left running."""
        command = self.on(host, "root").command("sh", "-ec", script)
        return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True, timeout=DEADLINE_SECONDS)

    def processes(self, *hosts: str, with_daemons: bool = False) -> set[process_table.Entry]:
        """What runs on hosts besides their daemons, with the pids that this machine sees."""
        namespaces = {_pid_namespace(self._init_pid(host)) for host in hosts}
        pids = [pid for pid in process_table.pids() if _pid_namespace(pid) in namespaces]
        found = filter(None, map(process_table.look_up, pids))
        return {entry for entry in found if entry.alive() and (with_daemons or entry not in self._daemons)}

    def keep_daemons(self, *hosts: str) -> None:
        """Exempts from every clean-up the daemons that now run on these hosts."""
        for host in hosts:
            init = self._init_pid(host)
            running = self.processes(host)
            self._daemons |= {e for e in running if e.parent == init and e.name in ("sshd", "slurmctld")}
            self._daemons |= {e for e in running if e.name == "slurmscriptd"}

    @contextmanager
    def borrowed(self) -> Iterator["Lab"]:
        """On leaving: undoes faults, and removes the processes, Slurm jobs and files made meanwhile."""
        try:
            with self.cleanup:
                yield self
        finally:
            self._end_jobs()
            while left := self.processes(*self.hosts):
                process_table.kill_all(left)
            for path in self.loose_files() - self._pristine:
                subprocess.run(["rm", "-rf", "--one-file-system", path], check=True)

    def _end_jobs(self) -> None:
        def queue() -> list[str]:
            return self.as_root("login", "squeue --noheader --format=%A").split()

        if not (jobs := queue()):
            return
        self.as_root("login", f"scancel --quiet {' '.join(jobs)} || true")
        # Slurm would grant the tasks a grace period. Its step daemons must live to report their end.
        process_table.kill_all(entry for entry in self.processes(*self.nodes) if entry.name != "slurmstepd")
        wait_until(lambda: not queue(), "Slurm's queue to empty")

    def _init_pid(self, host: str) -> int:
        return int((self.folder / "pids" / host).read_text().split()[0])

    def loose_files(self) -> set[Path]:
        roots = [Path(f"/proc/{self._init_pid(host)}/root") for host in self.hosts]
        private = [root / folder for root in roots for folder in _PRIVATE_FOLDERS]
        homes = [self.home(user) / below for user in USERS for below in (".", ".ssh")]
        return {path for folder in [*private, *homes] for path in folder.iterdir()}


def _pid_namespace(pid: int) -> str | None:
    try:
        return os.readlink(f"/proc/{pid}/ns/pid")
    except OSError:
        return None


@contextmanager
def running_lab(accounting: bool = False, configure: str = "", nodes: int = len(NODES)) -> Iterator[Lab]:
    """Starts a lab in a folder of its own, so that several can run at once.

    `accounting` adds slurmdbd. `configure` is shell commands that change slurm.conf or gres.conf first.
    """
    require_root("the lab")
    for program in ("ip", "sshd", "munged", "slurmctld", "slurmd", "srun"):
        require_program(program)
    for program in ("slurmdbd", "mariadbd", "mariadb-install-db") if accounting else ():
        require_program(program)
    folder = Path(f"/tmp/ranktop-lab-{secrets.token_hex(4)}")
    shared = str(tools.ENVIRONMENTS) if tools.ENVIRONMENTS.exists() else ""
    environment = {**os.environ, "LAB_DIR": str(folder), "LAB_SHARE": shared, "LAB_NODES": str(nodes)}
    environment |= {"LAB_ACCOUNTING": "yes" if accounting else "", "LAB_CONFIGURE": configure}
    subprocess.run([_SCRIPT, "up"], env=environment, check=True, stdout=subprocess.DEVNULL)
    try:
        yield Lab(folder, nodes)
    finally:
        subprocess.run([_SCRIPT, "down"], env=environment, check=True)
