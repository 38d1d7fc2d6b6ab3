"""./dev fuzz: runs libFuzzer on the parsers of tests/fuzz/targets, one after another."""

import argparse
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support import tools
from support.host import Host

TARGETS = sorted(path.stem for path in (tools.CHECKOUT / "tests/fuzz/targets").glob("*.cpp"))
# An input that needs more than this is a finding.
LIMITS = ["-timeout=30", "-rss_limit_mb=3000", "-malloc_limit_mb=1100"]
# Recording where each block was allocated takes most of the time. A finding can be run again with it.
SANITIZERS = {
    "ASAN_OPTIONS": "malloc_context_size=0:quarantine_size_mb=32",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


@contextmanager
def real_processes() -> Iterator[list[int]]:
    """Each CPython, and hung ranks of Open MPI and gloo, as far as ./dev has their environments."""

    def has(environment: str) -> bool:
        return (tools.ENVIRONMENTS / environment).exists()

    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        here = Host(cleanup, Path(folder), tools.RANKTOP, tools.TARGETS)
        pids, reports = [], []
        for version in filter(lambda version: has(f"python{version}"), tools.PYTHONS):
            process = here.start(tools.python(version), here.targets / "fuzz_subject.py")
            process.ready()
            pids.append(process.pid)
        if has("openmpi5"):
            mpi = tools.mpi("openmpi5")
            here.output(mpi.compiler, here.targets / "comm_mpi.c", "-o", "ranks", env={"OMPI_CC": "cc"})
            job = here.start(*mpi.command(3, "./ranks", "wrong_tag"), env={"OMPI_MCA_btl": "self,sm"})
            reports += job.ready(3)
        if has("torch"):
            reports += here.start(
                tools.torch_python(), here.targets / "comm_gloo.py", "roots", "messages"
            ).ready(6, 300)
        yield pids + [int(report.split()[1]) for report in reports]


def write_seeds(program: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as cleanup:
        pids = cleanup.enter_context(real_processes()) if program.name == "fuzz_memory" else []
        settings = {"RANKTOP_WRITE_SEEDS": str(folder), "RANKTOP_FUZZ_PIDS": " ".join(map(str, pids))}
        subprocess.run([program], env=os.environ | settings, check=True)


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def fuzz(build: Path, target: str, seconds: int) -> bool:
    """Prints one line of figures. False after a finding."""
    program, folder = build / f"tests/fuzz/fuzz_{target}", build / "runs" / target
    write_seeds(program, folder / "corpus")
    options = [f"-max_total_time={seconds}", f"-artifact_prefix={folder}/", "-print_final_stats=1", *LIMITS]
    # By itself libFuzzer cuts inputs at 1 MB, and the memory of a Python process is more.
    options.append(f"-max_len={max(4096, *(path.stat().st_size for path in (folder / 'corpus').iterdir()))}")
    began, cpu_before = time.monotonic(), cpu_seconds()
    with (folder / "log").open("w") as log:
        run = subprocess.run([program, *options, folder / "corpus"], stderr=log, env=SANITIZERS | os.environ)
    text = (folder / "log").read_text(errors="replace")

    def last(pattern: str) -> str:
        return str(["?", *re.findall(pattern, text)][-1])

    inputs, edges = last(r"number_of_executed_units: (\d+)"), last(r" cov: (\d+)")
    print(
        f"{target}: {time.monotonic() - began:.0f} s, {cpu_seconds() - cpu_before:.0f} s of CPU, "
        f"{inputs} inputs, {edges} edges, {'FAILED' if run.returncode else 'no finding'}"
    )
    if run.returncode:
        print("  " + last(r"(?m)^(broken promise.*|.*runtime error.*|.*ERROR.*)"))
        print(f"  log: {folder / 'log'}\n  again: {program} " + last(r"Test unit written to (\S+)"))
    return run.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"some of: {' '.join(TARGETS)}")
    parser.add_argument("--seconds", type=int, default=600, help="for each target (default 600)")
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}; choose from {' '.join(TARGETS)}")
    if arguments.seconds < 1:
        parser.error("--seconds must be 1 or more")

    chosen = arguments.targets or TARGETS
    if subprocess.run(["ninja", "-C", arguments.build, *(f"fuzz_{name}" for name in chosen)]).returncode:
        return 1
    outcomes = [fuzz(arguments.build, target, arguments.seconds) for target in chosen]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
