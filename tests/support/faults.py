"""Things that go wrong on clusters. Each is undone after the test, or sooner by calling what it returns."""

import re
import shlex
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from support import process_table
from support.lab import HOSTS, Lab
from support.needs import require_program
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
