"""./dev bench: measures the chosen subjects and prints one table. Fails if a target is not met."""

import argparse
import importlib
import os
import pkgutil
import re
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import subjects
from figures import Figure, table
from support import tools
from support.host import Host
from support.lab import running_lab
from support.needs import Unavailable
from workload import FRAMES, RANKS, Site

SUBJECTS = [module.name for module in pkgutil.iter_modules(subjects.__path__)]
ONLY_BY_NAME = ["kills", "soak"]  # each takes many minutes


@contextmanager
def fresh_site() -> Iterator[Site]:
    if os.geteuid() == 0:
        with running_lab() as lab, lab.borrowed():
            yield Site(lab.on("login"), lab)
    else:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
            yield Site(Host(cleanup, Path(folder), tools.RANKTOP, tools.TARGETS), None)


def measure(subject: str) -> list[Figure]:
    print(f"measuring {subject}", file=sys.stderr)
    try:
        with fresh_site() as site:
            return list(importlib.import_module(f"subjects.{subject}").measure(site))
    except Unavailable as reason:
        print(f"  skipped: {reason}", file=sys.stderr)
        return [Figure(subject, "skipped")]
    except (AssertionError, TimeoutError) as error:
        print(f"  failed: {error}", file=sys.stderr)
        return [Figure(subject, "failed", met=False)]


def conditions() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    cores = f"{len(os.sched_getaffinity(0))} cores of {models[0]}"
    return f"{RANKS} ranks of {FRAMES} frames; {cores}; load {os.getloadavg()[0]:.1f} at the start"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench")
    choices = f"any of {', '.join(SUBJECTS)}; if none is named, all but {' and '.join(ONLY_BY_NAME)}"
    parser.add_argument("subject", nargs="*", help=choices)
    chosen = parser.parse_args().subject or [name for name in SUBJECTS if name not in ONLY_BY_NAME]
    if unknown := set(chosen) - set(SUBJECTS):
        parser.error(f"no such subject: {', '.join(sorted(unknown))} (there are {', '.join(SUBJECTS)})")

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the lab is taken down
    heading = conditions()
    figures = [figure for subject in chosen for figure in measure(subject)]
    print(f"\n{heading}\n\n{table(figures)}")
    return 1 if any(figure.met is False for figure in figures) else 0


if __name__ == "__main__":
    sys.exit(main())
