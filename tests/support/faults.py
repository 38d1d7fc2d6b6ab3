"""Things that go wrong on clusters. Each is undone after the test, or sooner by calling what it returns."""

import re
import shlex
import signal
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from support import process_table, tools
from support.lab import HOSTS, Lab
from support.needs import require, require_program
from support.waiting import wait_until

Repair = Callable[[], None]


def stop_sshd(lab: Lab, host: str) -> Repair:
    """New logins are refused; open ones go on."""

    def listening() -> bool:
        return bool(lab.as_root(host, "ss -Hltn 'sport = :22'"))

    def restart() -> None:
        lab.as_root(host, f"/usr/sbin/sshd -E {lab.folder}/log/{host}.sshd")
        wait_until(listening, f"sshd on {host} to listen")
        lab.keep_daemons(host)

    lab.as_root(host, 'kill "$(cat /run/sshd.pid)"')
    wait_until(lambda: not listening(), f"sshd on {host} to end")
    return _repair(lab, restart)


def freeze_sshd(lab: Lab, host: str) -> Repair:
    """New connections are accepted and never answered."""
    return _break(lab, host, 'kill -STOP "$(cat /run/sshd.pid)"', 'kill -CONT "$(cat /run/sshd.pid)"')


def freeze_slurm(lab: Lab) -> Repair:
    """The controller accepts connections and never answers."""
    controller = '"$(cat /run/slurmctld.pid)"'
    return _break(lab, "login", f"kill -STOP {controller}", f"kill -CONT {controller}")


def cut_link(lab: Lab, host: str) -> Repair:
    """No packet reaches or leaves the host. `lab.on(host)` still works."""
    return _break(lab, "switch", f"ip link set {host} nomaster", f"ip link set {host} master br0")


def spoil_link(lab: Lab, host: str, delay_seconds: float = 0, loss: float = 0) -> Repair:
    """Each packet to or from the host comes late, and the share `loss` of them never."""
    switch, near, far = lab.on("switch", "root"), f"{host}-in", f"{host}-out"
    undo = ExitStack()
    repair = _repair(lab, undo.close)
    make = f"ip link add {near} up type veth peer name {far}; ip link set {far} up master br0"
    undo.callback(_break(lab, "switch", make, f"ip link delete {near}"))
    relay = switch.start(
        tools.python(), switch.targets / "bad_link.py", host, near, str(delay_seconds), str(loss)
    )
    undo.callback(relay.kill)
    relay.ready()
    undo.callback(cut_link(lab, host))
    return repair


def freeze_host(lab: Lab, host: str) -> Repair:
    """Its kernel still takes packets, and no process runs."""
    # No agent may see its ranks stopped.
    everything = sorted(
        lab.processes(host, with_daemons=True), key=lambda entry: entry.name != "ranktop-agent"
    )
    return _freeze(lab, everything)


def freeze_agents(lab: Lab, host: str) -> Repair:
    return _freeze(lab, wait_until(lambda: agents(lab, host), f"an agent on {host}"))


def stop_slurm(lab: Lab) -> Repair:
    """The controller saves its state and exits. Jobs run on."""

    def answers() -> bool:
        return "UP" in lab.as_root("login", "scontrol ping || true")

    def restart() -> None:
        lab.as_root("login", "slurmctld")
        lab.keep_daemons("login")
        wait_until(answers, "Slurm's controller to answer")

    controller = [e for e in lab.processes("login", with_daemons=True) if e.name == "slurmctld"]
    # It can stall on its way out, and would then fail every later test in this lab.
    lab.as_root(
        "login",
        "pid=$(cat /run/slurmctld.pid); kill $pid; "
        "timeout 10 tail --pid=$pid -s 0.1 -f /dev/null || kill -KILL $pid || true",
    )
    wait_until(lambda: not any(entry.alive() for entry in controller), "Slurm's controller to end")
    return _repair(lab, restart)


class SharedMount:
    """Shows the files of `source` at `path` on one host, where it can be made to hang."""

    def __init__(self, lab: Lab, host: str, source: Path, path: Path) -> None:
        require(Path("/dev/fuse").exists(), "the kernel has no FUSE")
        root = lab.on(host, "root")
        server = root.start(tools.python(), root.targets / "passthrough_mount.py", source, path)
        server.ready()
        lab.cleanup.callback(lab.as_root, host, f"umount --lazy --no-canonicalize {path}")
        self._lab, self._server = lab, [entry for entry in server.tree() if entry.name.startswith("python")]

    def hang(self) -> Repair:
        return _freeze(self._lab, self._server)


def build_skewed_clock(lab: Lab) -> dict[str, Path]:
    """The variables with which a viewer and its agents follow `skew_clock`."""
    login, library = lab.on("login"), lab.home() / "skewed_clock.so"
    login.output(require_program("cc"), "-shared", "-fPIC", login.targets / "skewed_clock.c", "-o", library)
    print_at_login(lab, f"export LD_PRELOAD={library}")
    return {"LD_PRELOAD": library}


def skew_clock(lab: Lab, host: str, seconds: int) -> Repair:
    return _break(lab, host, f"echo {seconds} >/run/skew.new; mv /run/skew.new /run/skew", "rm -f /run/skew")


def agents(lab: Lab, host: str) -> list[process_table.Entry]:
    return [entry for entry in lab.processes(host) if entry.name == "ranktop-agent"]


def kill_agents(lab: Lab, host: str) -> Repair:
    """As the kernel does first when memory runs out. There is nothing to repair."""
    process_table.kill_all(wait_until(lambda: agents(lab, host), f"an agent on {host}"))
    return lambda: None


def forbid_exec(lab: Lab, host: str, folder: str = "/tmp") -> Repair:
    """Mounts one of the host's own folders (/tmp, /var/tmp, /dev/shm) noexec."""
    return _break(lab, host, f"mount -o remount,noexec {folder}", f"mount -o remount,exec {folder}")


def fill(lab: Lab, host: str, folder: str = "/tmp") -> Repair:
    """Leaves no free block in one of the host's own folders, by shrinking it to what it holds."""
    filler = f"{folder}/filler"
    shrink = f"echo >{filler}; mount -o remount,size=$(($(df -k --output=used {folder} | tail -1)))k {folder}"
    return _break(lab, host, shrink, f"rm {filler}; mount -o remount,size=50% {folder}")


def cover(lab: Lab, host: str, path: str | Path, script: str | None = None) -> Repair:
    """On one host, puts a shell script in place of a file, or else an empty file that cannot be run."""
    fill = f"printf '#!/bin/sh\\n%s\\n' {shlex.quote(script)} >$file; chmod 755 $file" if script else ":"
    return _break(
        lab, host, f"file=$(mktemp -p /run); {fill}; mount --bind $file {path}", f"umount -l {path}"
    )


def claim_processor(lab: Lab, host: str, machine: str) -> None:
    """The host names another processor, in the way of older kernels."""
    cover(lab, host, "/usr/bin/uname", f"echo {machine}")
    if (newer_way := Path("/proc/sys/kernel/arch")).exists():
        cover(lab, host, newer_way)


def set_login_shell(lab: Lab, shell: str, user: str = "user1") -> Repair:
    """Gives the user another shell, such as tcsh, on all hosts."""
    passwd, path = lab.folder / "etc" / "passwd", require_program(shell)
    return _rewrite(lab, {passwd: re.sub(rf"(?m)^({user}:.*:).*$", rf"\g<1>{path}", passwd.read_text())})


def print_at_login(
    lab: Lab, script: str = "echo Welcome; printf 'quota: 93%%'", user: str = "user1"
) -> Repair:
    """Has bash and csh run `script` before every command that comes by ssh."""
    return _rewrite(lab, {lab.home(user) / name: script + "\n" for name in (".bashrc", ".cshrc")})


def set_sudo_rule(lab: Lab, rule: str) -> None:
    """Makes `rule` the only one in /etc/sudoers.d on all hosts."""
    require_program("sudo")
    for host in HOSTS:
        script = (
            f"mount -t tmpfs -o mode=755 tmpfs /etc/sudoers.d; echo {shlex.quote(rule)} >/etc/sudoers.d/lab"
        )
        _break(lab, host, script, "umount /etc/sudoers.d")


def _freeze(lab: Lab, processes: list[process_table.Entry]) -> Repair:
    """Stops them one after the other, and resumes them in the opposite order."""

    def thaw() -> None:
        for entry in reversed(processes):
            entry.signal(signal.SIGCONT)

    repair = _repair(lab, thaw)
    for entry in processes:
        entry.signal(signal.SIGSTOP)
    return repair


def _rewrite(lab: Lab, texts: dict[Path, str]) -> Repair:
    before = {path: path.read_text() if path.exists() else "" for path in texts}

    def write(contents: dict[Path, str]) -> None:
        for path, text in contents.items():
            path.write_text(text)  # in place: the hosts have mounted this very file
            path.chmod(0o644)

    write(texts)
    return _repair(lab, lambda: write(before))


def _break(lab: Lab, host: str, script: str, undo_script: str) -> Repair:
    lab.as_root(host, script)
    return _repair(lab, lambda: lab.as_root(host, undo_script))


def _repair(lab: Lab, undo: Callable[[], object]) -> Repair:
    once = lab.cleanup.enter_context(ExitStack())
    once.callback(undo)
    return once.close
