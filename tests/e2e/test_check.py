"""`ranktop check` on real MPI libraries, with links that are throttled or cut."""

import json

import pytest

from support import faults, tools
from support.dist import launch, standard_abi_library
from support.lab import NODES
from support.needs import require_program
from support.waiting import wait_until

ONE_EACH = dict.fromkeys(NODES, 1)
# All hosts of the lab share a few CPUs with whatever else runs, which makes their links differ.
TOLERANT = ["--slower-by", "40", "--min-bandwidth", "0", "--max-latency", "1e6"]


def check(host, *options):
    return [host.program, "check", "--format", "json", *options]


def report_of(process):
    return json.loads(process.wait_for_lines(r"^\{")[0])


def blamed(report):
    return [(fault["kind"], fault["hosts"]) for fault in report["faults"] if fault["kind"] != "unfinished"]


def as_root_until_the_end(lab, host, script, undo):
    lab.as_root(host, script)
    lab.cleanup.callback(lab.as_root, host, undo)


@pytest.mark.parametrize(
    ("launcher", "version"),
    [
        ("openmpi4", "Open MPI v4"),
        ("openmpi5", "Open MPI v5"),
        ("mpich", "MPICH Version:\t4"),
        ("mpich5", "MPICH Version:      5"),
        ("srun --mpi=pmix", "Open MPI v4"),
        ("srun --mpi=pmi2", "MPICH Version:\t4"),
    ],
)
def test_a_sound_job_passes_on_the_launchers_own_library(lab, launcher, version):
    login = lab.on("login")
    start = (
        [*launcher.split(), "-N2", "-n3"] if " " in launcher else launch(launcher, {"node01": 2, "node02": 1})
    )
    abi = {"RANKTOP_MPI_LIBRARY": standard_abi_library()} if launcher == "mpich5" else {}
    report = json.loads(login.output(*start, *check(login, *TOLERANT), env=abi))
    assert (report["ok"], report["world_size"], report["hosts"]) == (True, 3, ["node01", "node02"])
    assert report["mpi"].startswith(version)
    assert [collective["ok"] for collective in report["collectives"]] == [True] * 4
    (link,) = report["links"]
    assert min(link["latency_seconds"], link["bytes_per_second"]) > 0


def test_a_throttled_host_is_named(lab):
    login, tc = lab.on("login"), require_program("tc")
    throttle = f"{tc} qdisc add dev eth0 root tbf rate 8mbit burst 16k latency 2s"
    as_root_until_the_end(lab, "node02", throttle, f"{tc} qdisc del dev eth0 root")
    outcome = login.run(*launch("openmpi4", ONE_EACH), *check(login, *TOLERANT)).checked(3)
    report = json.loads(outcome.stdout)
    assert (report["ok"], blamed(report)) == (False, [("slow", ["node02"])])
    assert [link["state"] for link in report["links"]] == ["slow", "ok", "slow"]
    assert report["links"][0]["bytes_per_second"] < 3e6


@pytest.mark.parametrize(("mpi", "host"), [("openmpi5", "node03"), ("mpich", "node01")])
def test_a_host_that_is_cut_off_is_named_even_if_it_is_rank_0s(lab, mpi, host):
    login = lab.on("login")
    gate = 'echo ready; until [ -e go ]; do sleep 0.05; done; exec "$@"'
    job = login.start(*launch(mpi, ONE_EACH), "sh", "-c", gate, "sh", *check(login, "--timeout", "2"))
    job.ready(3)
    faults.cut_link(lab, host)
    login.write("go", "")
    report = report_of(job)
    assert (report["ok"], blamed(report)) == (False, [("silent", [host])])
    assert report["faults"][0]["ranks"] == str(NODES.index(host))


@pytest.mark.parametrize(("mpi", "timeout"), [("openmpi4", 12), ("mpich", 4)])
def test_a_cut_between_two_hosts_is_blamed_on_both(lab, mpi, timeout):
    """Open MPI connects on first use, and so measures the other links. MPICH hangs in MPI_Init."""
    login = lab.on("login")
    for host, peer in (("node02", "10.77.0.13"), ("node03", "10.77.0.12")):
        nowhere = f"ip neighbour replace {peer} lladdr 02:00:00:00:00:01 dev eth0"
        as_root_until_the_end(lab, host, nowhere, f"ip neighbour del {peer} dev eth0")
    job = login.start(*launch(mpi, ONE_EACH), *check(login, *TOLERANT, "--timeout", timeout))
    assert blamed(report_of(job)) == [("silent", ["node02", "node03"])]


def test_a_missing_route_is_told_before_mpi_ends_the_job(lab):
    login, route = lab.on("login"), "blackhole 10.77.0.13"
    as_root_until_the_end(lab, "node02", f"ip route add {route}", f"ip route del {route}")
    job = login.start("srun", "-N3", "--mpi=pmi2", *check(login))
    wait_until(lambda: "node02 cannot reach node03" in job.stderr, lambda: f"a complaint from {job}")


def test_a_rank_that_never_starts_is_named(lab):
    login = lab.on("login")
    unless_stuck = '[ $SLURM_PROCID != 1 ] || exec sleep 600; exec "$@"'
    job = login.start(
        "srun", "--mpi=pmi2", "-N3", "sh", "-c", unless_stuck, "sh", login.program, "check", "--timeout", "1"
    )
    assert job.wait_for_lines("^fault", 2) == [
        "fault: node02 is silent: nothing was heard from rank 1",
        "fault: MPI_Init had not finished after 1 s",
    ]


def test_wrong_results_are_found(here):
    mpi, library = tools.mpi("openmpi4"), here.folder / "faulty.so"
    here.output(
        require_program(mpi.compiler), "-shared", "-fPIC", "-o", library, here.targets / "faulty_mpi.c"
    )
    for fault in ("all_reduce", "barrier"):
        spoilt = ["env", f"LD_PRELOAD={library}", f"FAULT={fault}"]
        report = json.loads(here.run(*mpi.command(2, *spoilt, *check(here))).checked(3).stdout)
        wrong = {collective["name"]: collective["wrong_ranks"] for collective in report["collectives"]}
        assert wrong == {
            "barrier": None,
            "broadcast": None,
            "all_reduce": None,
            "all_gather": None,
            fault: "1",
        }


def test_without_a_usable_library_it_says_so_and_fails(here):
    for library in ("/absent/libmpi.so", "libm.so.6"):
        outcome = here.ranktop("check", env={"RANKTOP_MPI_LIBRARY": library}).checked(1)
        assert ("no usable MPI library" in outcome.stderr, library in outcome.stderr) == (True, True)
    outcome = here.ranktop("check", env={"TORCHELASTIC_RUN_ID": "x", "RANK": 0, "WORLD_SIZE": 2}).checked(1)
    assert "MPI cannot join ranks that torchrun has started" in outcome.stderr


def test_another_launchers_library_is_refused(here):
    outcome = here.run(
        *tools.mpi("mpich").command(2, *check(here)), env={"RANKTOP_MPI_LIBRARY": "libmpi.so.40"}
    )
    assert (outcome.status != 0, outcome.stdout.count('"ok"')) == (True, 0)
    assert "sees rank 0 of 1, but hydra gives" in outcome.stderr
