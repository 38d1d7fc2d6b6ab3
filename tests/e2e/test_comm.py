"""The state of communication, read from real MPI and PyTorch ranks."""

from contextlib import ExitStack

import pytest

from support import tools
from support.host import Host
from support.needs import require_program
from support.reading import read
from support.waiting import wait_until

OPEN_MPIS = ["openmpi4", "openmpi5"]
OVER_UCX = {"OMPI_MCA_pml": "ucx", "OMPI_MCA_pml_ucx_tls": "any", "OMPI_MCA_pml_ucx_devices": "any"}
# Shared memory only.
LOCAL = {"OMPI_MCA_btl": "^tcp,uct,openib,ofi", "UCX_TLS": "sm,self"}


@pytest.fixture(scope="module")
def lasting(tmp_path_factory):
    with ExitStack() as cleanup:
        yield Host(cleanup, tmp_path_factory.mktemp("comm"), tools.RANKTOP, tools.TARGETS)


def build(host, mpi):
    program = host.folder / mpi
    if not program.exists():
        compiler = require_program(tools.mpi(mpi).compiler)
        host.output(
            compiler, host.targets / "comm_mpi.c", "-o", program, env={"OMPI_CC": require_program("cc")}
        )
    return program


@pytest.fixture
def start_mpi(here, lasting):
    def start(mpi, case, **env):
        program = build(lasting, mpi)
        return pids_of(here.start(*tools.mpi(mpi).command(3, program, case), env=LOCAL | env).ready(3))

    return start


def start_gloo(host, *cases):
    reports = host.start(tools.torch_python(), tools.TARGETS / "comm_gloo.py", *cases).ready(3 * len(cases))
    return {case: pids_of(report for report in reports if report.split()[2] == case) for case in cases}


@pytest.fixture(scope="module")
def hung_gloo(lasting):
    return start_gloo(lasting, "mismatch", "groups", "wrapped", "roots", "messages", "off")


def pids_of(reports):
    return [int(words[1]) for words in sorted(map(str.split, reports))]


def comm_of(host, pid):
    return read(host, pid, "--evidence")["comm"]


def matches(found, wanted):
    """A dict in `wanted` names only the keys that matter."""
    if isinstance(wanted, dict):
        return found is not None and all(matches(found[key], value) for key, value in wanted.items())
    if isinstance(wanted, list):
        return len(found) == len(wanted) and all(map(matches, found, wanted))
    return found == wanted


def expect(host, pid, **wanted):
    """Waits until the rank has reached this state. `groups` is a dict by name."""
    latest = []

    def probe():
        comm = comm_of(host, pid)
        latest[:] = [comm and comm | {"groups": {group["name"]: group for group in comm["groups"]}}]
        return (
            latest[0]
            and set(wanted.get("groups", ())) <= set(latest[0]["groups"])
            and matches(latest[0], wanted)
        )

    wait_until(probe, lambda: f"{wanted}, last seen {latest}")


def receive(peer, tag, size, **more):
    return {"is_send": False, "peer": peer, "tag": tag, "bytes": size, "collective": None} | more


def send(peer, tag, size, **more):
    return receive(peer, tag, size, **more) | {"is_send": True}


def step(peer, collective):
    return {"peer": peer, "tag": None, "collective": collective}


WORLD = {"communicator": "MPI_COMM_WORLD", "members": "0-2"}
HALF = {"communicator": "3", "members": "0,2"}
# For each rank: what is pending, and what is unmatched.
MPI_CASES = {
    "send_first": [
        ([send((r + 1) % 3, 40 + r, 1 << 20, **WORLD)], [receive((r + 2) % 3, 40 + (r + 2) % 3, 1 << 20)])
        for r in range(3)
    ],
    "wrong_tag": [
        ([receive(1, 7, 24, any_source=False)], [receive(1, 8, 24)]),
        ([receive(2, 9, None, awaited=True)], []),
        ([receive(None, None, 5, any_source=True)], []),
    ],
    "split": [
        ([receive(2, 5, 4, **HALF)], [receive(2, 6, 4, **HALF)]),
        ([], []),
        ([send(0, 6, 4, **HALF)], []),
    ],
    "between_groups": [([], []), ([receive(2, 5, 4, members="0-2")], [])],
    "collectives": [([step(2, "scatter")], []), ([step(0, "allreduce")], [])],
    "nonblocking": [([step(2, "nonblocking")], [])],
}


@pytest.mark.parametrize("mpi", OPEN_MPIS)
@pytest.mark.parametrize("case", MPI_CASES)
def test_open_mpi_messages(here, start_mpi, mpi, case):
    for pid, (pending, unmatched) in zip(start_mpi(mpi, case), MPI_CASES[case], strict=False):
        expect(here, pid, pending=pending, unmatched=unmatched, gaps=[])


@pytest.mark.parametrize("mpi", OPEN_MPIS)
def test_mpi4py(here, mpi):
    program = (
        "import os; from mpi4py import MPI; c = MPI.COMM_WORLD; c.Barrier();"
        "os.write(1, f'ready {c.rank} {os.getpid()}\\n'.encode()); c.recv(source=1 - c.rank, tag=99)"
    )
    job = here.start(*tools.mpi(mpi).command(2, tools.mpi(mpi).python, "-c", program), env=LOCAL)
    expect(here, pids_of(job.ready(2))[0], pending=[receive(1, 99, None, awaited=True)])


@pytest.mark.parametrize("mpi", OPEN_MPIS)
def test_across_hosts_as_an_ordinary_user(lab, mpi):
    """Open MPI keeps only the name of a rank on another host until it talks to it."""
    login = lab.on("login")
    program = build(login, mpi)
    login.start(*tools.mpi(mpi).command(3, "-H", "node01,node02,node03", program, "wrong_tag")).ready(3)
    wanted = [
        {"pending": [pending[0] | WORLD], "unmatched": rest} for pending, rest in MPI_CASES["wrong_tag"]
    ]
    wait_until(
        lambda: matches([rank["comm"] for rank in login.json("once", "--evidence")["ranks"]], wanted),
        str(wanted),
    )


def test_of_many_requests_the_awaited_come_first(here, start_mpi):
    pending = [receive(1, 101, 1, awaited=True), receive(1, 100, 1, awaited=True)] + [{"awaited": False}] * 62
    expect(here, start_mpi("openmpi4", "many_receives")[0], pending=pending, is_partial=True)


def test_messages_in_flight_are_never_torn(here, start_mpi):
    pid = start_mpi("openmpi4", "exchanges")[1]
    seen = []

    def look():
        seen.extend(message for message in comm_of(here, pid)["pending"] if not message["collective"])
        return len(seen) >= 10

    wait_until(look, "ten messages in flight")
    for message in seen:
        sender = 1 if message["is_send"] else message["peer"]
        assert message["tag"] == 100 * sender + message["bytes"]


@pytest.mark.parametrize(
    ("mpi", "env"), [("openmpi4", {}), ("openmpi5", {}), ("mpich", {}), ("openmpi4", OVER_UCX)]
)
@pytest.mark.parametrize("case", ["barriers", "ring", "polling"])
def test_traffic_tells_work_from_spinning(here, start_mpi, mpi, env, case):
    pid = start_mpi(mpi, case, **env)[0]
    is_shared = mpi == "mpich" or bool(env)
    expect(here, pid, traffic_is_shared=is_shared)
    assert bool(comm_of(here, pid)["gaps"]) == is_shared

    def settled():
        counts = [comm_of(here, pid)["traffic"] for _ in range(3)]
        return None not in counts and len(set(counts)) == (1 if case == "polling" else 3)

    wait_until(settled, f"the traffic of {case}")


def collective(number, operation, sizes, root=None):
    return {"number": number, "operation": operation, "sizes": sizes, "root": root}


def test_gloo_ranks_at_different_collectives(here, hung_gloo):
    default = {"description": "default_pg", "backend": "gloo", "members": "0-2", "finished": 10}
    default["last"] = collective(10, "all_reduce", "float32[4]")
    opens = [[collective(11, "all_reduce", "bfloat16[4, 8]")], [collective(11, "barrier", None)], []]
    for pid, still_open in zip(hung_gloo["mismatch"], opens, strict=True):
        expect(
            here, pid, groups={"0": default | {"started": 10 + len(still_open), "open": still_open}}, gaps=[]
        )


def test_gloo_groups_are_listed_before_their_first_collective(here, hung_gloo):
    absent, outsider, waiter = hung_gloo["groups"]
    pair = {"description": "a_pair_with_a_long_description", "members": "0,2"}
    expect(here, waiter, groups={"1": pair | {"open": [collective(1, "all_reduce", "float32[1]")]}})
    expect(here, absent, groups={"1": pair | {"started": 0}, "2": {"members": "0-2"}})
    assert sorted(group["name"] for group in comm_of(here, outsider)["groups"]) == ["0", "2"]


def test_a_ring_that_has_wrapped(here, hung_gloo):
    oldest = [collective(number, "all_reduce", f"float32[{number}]") for number in range(1, 5)]
    groups = {"0": {"started": 40, "finished": 40}, "1": {"started": 6, "finished": 0, "open": oldest}}
    expect(here, hung_gloo["wrapped"][0], groups=groups)


def test_roots_are_ranks_of_the_job(here, hung_gloo):
    roots = {"1": ("broadcast", 1), "2": ("reduce", 2), "3": ("gather", 2), "4": ("scatter", 1)}
    groups = {name: {"open": [{"operation": kind, "root": root}]} for name, (kind, root) in roots.items()}
    expect(here, hung_gloo["roots"][2], groups=groups)


def test_gloo_sends_and_receives(here, hung_gloo):
    pair = {"communicator": "1", "members": "1-2", "awaited": True}
    pending = [
        [receive(None, 4, 8, any_source=True, awaited=True), receive(1, 3, 4, awaited=False)],
        [send(2, 6, 20, **pair)],
        [receive(1, 7, 20, **pair)],
    ]
    for pid, messages in zip(hung_gloo["messages"], pending, strict=True):
        expect(here, pid, pending=messages)


def test_without_the_recorder_collectives_are_still_counted(here, hung_gloo):
    gap = "PyTorch's flight recorder for gloo is off: set TORCH_FR_BUFFER_SIZE=2000 to turn it on"
    expect(here, hung_gloo["off"][0], groups={"0": {"started": 1, "finished": 1, "last": None}}, gaps=[gap])


def test_gloo_ranks_at_work(here):
    jobs = start_gloo(here, "working", "pipeline")
    seen, traffic = {}, set()

    def look():
        for group in comm_of(here, jobs["working"][0])["groups"]:
            seen.update(
                (entry["number"], entry["sizes"]) for entry in [*group["open"], group["last"]] if entry
            )
        traffic.add(comm_of(here, jobs["pipeline"][1])["traffic"])
        return len(seen) >= 10 and len(traffic) >= 5

    wait_until(look, "ten collectives, and traffic in the pipeline")
    assert seen == {number: f"float32[{number % 7 + 1}]" for number in seen}


def test_a_process_without_these_libraries(here):
    assert comm_of(here, here.start("sleep", 600).pid) is None
