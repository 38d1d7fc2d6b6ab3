"""What 50 open cluster screens ask of the controller, against one, as sdiag counts it."""

import time
from collections.abc import Iterator

from figures import Figure
from support.clusters import hold, request_counts
from support.lab import Lab
from support.needs import require
from support.waiting import wait_until
from workload import Site

VIEWERS = 50
REFRESH_SECONDS = 1
WATCH_SECONDS = 12
# Jitter moves each poll by a tenth of the refresh, so a watch may hold one more or less.
TOLERANCE = 1.15


def requests_during_watch(lab: Lab) -> int:
    before = sum(request_counts(lab).values())
    time.sleep(WATCH_SECONDS)
    return sum(request_counts(lab).values()) - before


def measure(site: Site) -> Iterator[Figure]:
    require(site.lab, "the lab needs root")
    assert site.lab
    host = site.host
    hold(host, "--gpus=2")
    screen = f"{host.program} cluster --refresh {REFRESH_SECONDS}"
    host.terminal(*screen.split()).wait_for("GPUs free")
    of_one = requests_during_watch(site.lab)

    # `script` gives each a terminal at less cost than tmux does.
    viewer = f"sleep 900 | script -qfc '{screen}' screen.$i >/dev/null"
    host.start("sh", "-c", f"for i in $(seq {VIEWERS - 1}); do {viewer} & done; wait", env={"TERM": "xterm"})

    def all_shown() -> bool:
        return sum(b"GPUs free" in path.read_bytes() for path in host.folder.glob("screen.*")) == VIEWERS - 1

    wait_until(all_shown, "all viewers to show the cluster")
    of_all = requests_during_watch(site.lab)
    yield Figure(
        f"requests to Slurm, {VIEWERS} viewers",
        f"{of_all} in {WATCH_SECONDS} s",
        f"{of_one}  one viewer",
        f"{of_all / of_one:.2f}x as many",
        f"<= {TOLERANCE}x",
        0 < of_all <= TOLERANCE * of_one,
    )
