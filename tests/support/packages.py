"""What `./dev package` makes, and places to try it. `./dev test` builds it before these tests start."""

import json
import platform
import shutil
import subprocess
from pathlib import Path

from shipping import project
from support import tools
from support.host import Environment, Host, Word
from support.needs import require, require_program, require_root

ARCH = platform.machine()
# Long enough for a whole build that misses the compiler's cache.
BUILD_SECONDS = 3000


def _made(path: Path) -> Path:
    require(
        path.exists(), f"there is no {path.name} (./dev package makes it with micromamba, mamba or conda)"
    )
    return path


def tarball() -> Path:
    return _made(tools.CHECKOUT / f"dist/ranktop-{project.version()}-linux-{ARCH}.tar.gz")


def wheel() -> Path:
    return _made(tools.CHECKOUT / f"dist/ranktop-{project.version()}-py3-none-manylinux_2_28_{ARCH}.whl")


def release_build(arch: str, path: str) -> Path:
    return _made(tools.CHECKOUT / f"build-release-{arch}" / path)


def sysroot(arch: str) -> Path:
    """The real glibc 2.28, with its loader."""
    return _made(tools.ENVIRONMENTS / f"release-{arch}/{arch}-conda-linux-gnu/sysroot")


def qemu() -> list[str]:
    """Runs a program for Arm, on a processor that signs return addresses."""
    return [require_program("qemu-aarch64"), "-cpu", "max,pauth-impdef=on", "-L", str(sysroot("aarch64"))]


def unpack(host: Host) -> Path:
    host.output("tar", "xzf", tarball())
    return host.folder / tarball().name.removesuffix(".tar.gz")


def new_venv(host: Host, python: str) -> Path:
    host.run(python, "-m", "venv", "venv", timeout=BUILD_SECONDS).checked()
    return host.folder / "venv"


def copy_checkout(target: Path) -> Path:
    """The files as they are now, committed or not, as a repository of their own."""
    listing = [
        "git",
        "-C",
        str(tools.CHECKOUT),
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ]
    listed = subprocess.run(listing, capture_output=True, text=True)
    require(listed.returncode == 0, "this is no git checkout")
    for name in filter(None, listed.stdout.split("\0")):
        if (tools.CHECKOUT / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(tools.CHECKOUT / name, target / name, follow_symlinks=False)
    git = ["git", "-C", str(target), "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-q", "--no-gpg-sign", "-m", "All"]):
        subprocess.run([*git, *words], check=True)
    return target


def rhel_8(host: Host, program: Path) -> list[Word]:
    """Words that run a command where there is only glibc 2.28, /bin/ranktop, and RHEL 8's own Python 3.6."""
    require_root("changing the root folder")
    root, python = host.folder / "root", Path(tools.python("3.6")).parents[1]
    for folder in ("bin", "dev", "lib64", "proc", "tmp", "usr/libexec", "usr/lib/locale", "python"):
        (root / folder).mkdir(parents=True)
    shutil.copy(program, root / "bin/ranktop")
    (root / "usr/libexec/platform-python").symlink_to("/python/bin/python3.6")
    (root / "lib").symlink_to("lib64")
    (root / "usr/lib64").symlink_to("../lib64")
    mounts = {
        "lib64": sysroot(ARCH) / "lib64",
        "usr/lib/locale": sysroot(ARCH) / "usr/lib64/locale",
        "python": python,
    }
    script = "".join(f"mount --bind -o ro '{source}' root/{target} && " for target, source in mounts.items())
    script += 'mount --rbind /dev root/dev && mount --rbind /proc root/proc && exec chroot root "$@"'
    return ["unshare", "--mount", "sh", "-c", script, "sh"]


def assert_runs_the_demo(host: Host, *program: Word, env: Environment | None = None) -> None:
    document = json.loads(host.run(*program, "demo", "--format", "json", env=env).checked().stdout)
    ends = {group["ranks"]: group["frames"][-1]["function"] for group in document["groups"]}
    assert ends == {"0-1,3": "all_reduce", "2": "__getitem__"}


def assert_has_documents(host: Host, prefix: Path) -> None:
    for path, words in {
        "man/man1/ranktop.1": ["manual"],
        "bash-completion/completions/ranktop": ["completions", "bash"],
        "zsh/site-functions/_ranktop": ["completions", "zsh"],
        "fish/vendor_completions.d/ranktop.fish": ["completions", "fish"],
        "doc/ranktop/LICENSES.txt": ["--licenses"],
    }.items():
        printed = host.run(prefix / "bin/ranktop", *words).checked().stdout
        assert (prefix / "share" / path).read_text() == printed != ""
