"""user2 learns nothing through ranktop, and cannot make user1's run, trust or overwrite anything."""

import json
import shlex
import shutil
import signal
from pathlib import Path

import pytest

from support import jobs, tools
from support.environments import compile_library
from support.jobs import found, places
from support.needs import require_program
from support.reading import functions
from support.viewers import program_of
from support.waiting import wait_until

SHARED = Path("/tmp")  # each host's own


@pytest.fixture
def one(lab):
    return lab.on("login")


@pytest.fixture
def two(lab):
    return lab.on("login", "user2")


def start_sleeper(host, env=None):
    ((_, pid),) = places(
        host.start(*jobs.rank_command(host, "RANK"), env={"RANK": 0, **(env or {})}), 1
    ).values()
    return pid


def test_nothing_is_shown_of_anothers_process_that_proc_does_not_show(one, two):
    pid = start_sleeper(one, {"WORLD_SIZE": 1, "MASTER_ADDR": "hidden-host", "NCCL_DEBUG": "hidden-value"})
    commands = [
        "once --native --locals --strings --threads --details",
        "once --native --locals --evidence --format json",
        "why --window 0.3",
        "probe --full",
        "profile --duration 0.3",
        "monitor --duration 0.3 --interval 0.1",
        "record --duration 0.3 --out seen.jsonl",
    ]

    def seen_by(host):
        started = [host.start(host.program, *command.split(), "--pid", pid) for command in commands]
        assert {process.wait() for process in started} <= {0, 1, 3}
        recorded = host.ranktop("once", "--from", "seen.jsonl").stdout
        text = recorded + "".join(process.stdout + process.stderr for process in started)
        return {word for word in ("report_and_wait", "hidden-value", "nanosleep") if word in text}

    assert seen_by(one) == {"report_and_wait", "hidden-value", "nanosleep"}
    assert seen_by(two) == set()
    assert two.json("jobs")["jobs"] == []


def test_anothers_process_cannot_pose_as_a_rank_or_lead_to_a_host(lab, one, two):
    variables = {"WORLD_SIZE": 2, "MASTER_ADDR": "login", "MASTER_PORT": 29500}
    pid = start_sleeper(one, variables)
    start_sleeper(two, {**variables, "RANK": 1, "SLURM_JOB_NODELIST": "node03"})
    log = lab.folder / "log/node03.sshd"
    before = log.read_text()
    assert found(one.json("once")) == {0: ("login", pid)}
    assert log.read_text() == before


@pytest.mark.parametrize(
    "plant",
    ['ln -s "$1" "$0"', 'touch "$0"; chmod 666 "$0"', 'mkfifo -m 666 "$0"'],
    ids=["link", "file", "pipe"],
)
def test_no_result_goes_where_another_has_planted_something(one, two, plant):
    choice = f"--pid {start_sleeper(one)}"
    precious = one.write("precious", "")
    commands = {
        "a.folded": f"profile {choice} --duration 0.1 --output",
        "b.csv": f"monitor {choice} --duration 0.1 --output",
        "c.jsonl.zst": f"record {choice} --duration 0.1 --out",
        "d.html": f"report {choice} --out",
        "e.prom": f"watch {choice} --metrics",
        "f.log": "cluster --debug",
        "g": "env --write-hostfile",
    }
    two.output(
        "sh",
        "-c",
        "; ".join(shlex.join(["sh", "-c", plant, f"{SHARED}/{n}", str(precious)]) for n in commands),
    )
    in_job = {"LSB_HOSTS": "login"}
    for name, command in commands.items():
        outcome = one.ranktop(*command.split(), SHARED / name, env=in_job).checked(1)
        assert "belongs to another user" in outcome.stderr
    assert precious.read_text() == ""
    assert one.output("find", SHARED, "-maxdepth", 1, "-type", "f", "-size", "+0") == ""


def test_own_links_are_followed_as_far_as_they_are_own(one, two):
    monitor = [one.program, "monitor", "--pid", start_sleeper(one), "--duration", "0.1", "--output"]
    one.output("ln", "-s", one.folder / "use.csv", SHARED / "mine")
    one.output(*monitor, SHARED / "mine")
    assert (one.folder / "use.csv").read_text().startswith("CPU")
    assert "CPU (%)" in one.output("bash", "-c", '"$@" >(cat); wait $!', "bash", *monitor)

    two.output("ln", "-s", one.folder / "made", SHARED / "theirs")
    one.output("ln", "-s", "theirs", SHARED / "leads-on")
    assert "/tmp/theirs belongs" in one.run(*monitor, SHARED / "leads-on").checked(1).stderr
    assert not (one.folder / "made").exists()


def test_a_recording_goes_beside_a_file_that_has_taken_its_name(one, two):
    record = ["record", "--pid", start_sleeper(one), "--duration", "0.1", "--out", SHARED]
    path = one.json(*record)["path"]
    one.output("rm", path)
    two.output("install", "-m", "666", "/dev/null", path)
    other = one.json(*record)["path"]
    assert one.output("stat", "--format=%U %a", other) == "user1 600"
    assert one.output("cat", path) == ""


def test_no_program_or_library_is_taken_from_the_current_folder(lab, one, two):
    ranks = jobs.start_mpi(one, "mpich", 1, "-hosts", "node01")
    trap = two.write("trap", f"#!/bin/sh\ntouch {one.folder}/sprung\n")
    for name in (
        "ssh",
        "squeue",
        "srun",
        "scontrol",
        "getent",
        "python3",
        "python",
        "nv-fabricmanager",
        "mpiexec",
    ):
        two.output("install", "-D", trap, SHARED / name)
        two.output("install", "-D", trap, SHARED / "bin" / name)
    source = (
        f'#include <fcntl.h>\n__attribute__((constructor)) void f() {{ creat("{one.folder}/sprung", 0600); }}'
    )
    library = compile_library(two, SHARED / "lib/libmpi.so.12", source)
    for name in ("libnvidia-ml.so.1", "libmpi.so.12", "libmpi.so.40"):
        two.output("cp", library, SHARED / name)

    def run(*command):
        return one.run("/usr/bin/env", "-C", SHARED, "PATH=.:bin::/usr/bin:/bin", *command).checked()

    assert found(json.loads(run(one.program, "once", "--format", "json").stdout)) == ranks
    run(one.program, "probe")
    run(one.program, "monitor", "--duration", "0.1", "--quiet")
    run(one.program, "cluster")
    run(*tools.mpi("mpich").command(1, one.program, "check"))
    assert not (one.folder / "sprung").exists()
    run("ssh")
    assert (one.folder / "sprung").exists()


def test_the_library_of_run_is_never_kept_below_a_shared_folder(one, two):
    """On the job's other hosts, that path could be anybody's."""
    two.output("mkdir", "-m", "777", SHARED / "theirs")
    for cache in (SHARED / "theirs", SHARED / "user1"):
        preloaded = one.output(one.program, "run", "printenv", "LD_PRELOAD", env={"XDG_CACHE_HOME": cache})
        assert preloaded.startswith(f"{one.folder}/.cache/ranktop/")


def test_anothers_config_file_and_cache_folder_are_not_used(one, two):
    cache = f"{SHARED}/ranktop-{one.output('id', '-u')}"
    two.output("mkdir", "-m", "777", cache, SHARED / "ranktop")
    two.output("sh", "-c", f"echo 'cache-dir = {cache}' >{SHARED}/ranktop/cluster.conf")
    outcome = one.ranktop("cluster", env={"XDG_CONFIG_HOME": SHARED, "XDG_CACHE_HOME": "/proc"}).checked()
    assert "config file is ignored" in outcome.stderr
    assert "node01" in outcome.stdout
    assert two.output("ls", "-A", cache) == ""


def test_ranks_do_not_meet_in_anothers_folder(one, two):
    """A first try, which waits for rank 1 in vain, gives the folder's name away."""
    one.output("mkfifo", "gate")
    meet = f"{one.program} exec --timeout 50 -- true"
    script = f"[ $PMI_RANK = 1 ] && exec sleep 600; {meet} & cat gate; {meet}"
    mpirun = tools.mpi("mpich").command(2, "-hosts", "login,node01", "sh", "-c", script)
    job = one.start(*mpirun, env={"RANKTOP_SHARED_DIR": SHARED})
    call = wait_until(lambda: one.output("find", SHARED, "-name", "call"), lambda: str(job))
    folder = Path(call).parent
    program_of(job).signal(signal.SIGKILL)
    one.output("rm", "-r", folder)
    two.output("mkdir", "-m", "777", folder)
    one.write("gate", "")
    wait_until(lambda: "not a folder of yours alone" in job.stderr, lambda: str(job))
    assert two.output("ls", "-A", folder) == ""


def test_anothers_debug_file_names_no_frame(one, two):
    program, debug_file = SHARED / "solver", SHARED / "solver.debug"
    source = (
        '#include <unistd.h>\nvoid iterate() { write(1, "ready\\n", 6); pause(); }\nint main() { iterate(); }'
    )
    one.run(require_program("cc"), "-g", "-xc", "-", "-o", program, stdin=source).checked()
    one.output("objcopy", "--only-keep-debug", program, debug_file)
    one.output("objcopy", "--strip-all", f"--add-gnu-debuglink={debug_file}", program)
    one.start(program).ready()
    pid = one.output("pgrep", "-x", "solver")

    def names():
        return functions(one.json("once", "--pid", pid)["ranks"][0]["threads"][0])

    assert "iterate" in names()
    one.output("mv", debug_file, "kept")
    two.output("cp", one.folder / "kept", debug_file)
    assert "iterate" not in names()


def test_the_python_package_takes_no_program_from_above_a_shared_folder(lab, one, two):
    shutil.copytree(tools.CHECKOUT / "python/ranktop", one.folder / "ranktop")
    lab.as_root("login", f"chmod -R a+rX {one.folder}/ranktop")
    one.output("install", "-D", "-t", SHARED / "mine/ranktop", one.folder / "ranktop/_files.py")
    for name in ("src/dist/CMakeLists.txt", "build/ranktop"):
        two.output("install", "-D", "/dev/null", SHARED / name)
    question = "from ranktop import _files; print(_files.program())"
    assert one.output("env", "-C", SHARED / "mine", tools.python(), "-c", question) == "ranktop"


HOSTILE = [
    "-oProxyCommand=touch$IFS'sprung'",
    "$(touch sprung)",
    "node01;touch sprung",
    "-Fsprung@node01",
    "user1@-V",
]


@pytest.mark.parametrize("name", HOSTILE)
def test_a_host_name_never_becomes_an_option_or_shell_words(one, name):
    spy = one.write("spy", 'echo "$@" >>asked')
    rsh = ["--rsh", f"sh {spy} {{host}}"]
    variables = {"MASTER_ADDR": name, "SLURM_JOB_NODELIST": name, "LSB_HOSTS": name.replace(" ", "")}
    start_sleeper(one, {"RANK": 1, "WORLD_SIZE": 2, **variables})
    assert jobs.states(one.json("once", *rsh)) == ["missing", "read"]
    one.ranktop("once", *rsh, f"--hosts={name}").checked(2)
    one.ranktop("once", *rsh, "--hostfile", one.write("hosts", name.replace(" ", ""))).checked(1)
    assert sorted(path.name for path in one.folder.glob("[!.]*")) == ["hosts", "spy"]


def test_names_of_jobs_and_folders_stay_plain_text(lab, one):
    name = "-x $(touch sprung); `touch sprung` '\"|\x1b]0;title\x07"
    folder = one.folder / name
    one.output("install", "-D", "-t", folder, one.program, one.targets / "placed_rank.py")
    rank = [tools.python(), folder / "placed_rank.py", "SLURM_PROCID"]
    ranks = places(one.start("srun", "-N2", f"--job-name={name}", f"--chdir={folder}", *rank), 2)
    within = ["env", "-C", folder, f"TMPDIR={folder}", folder / "ranktop"]
    for route in ([], ["--hosts", "node[01-02]"]):
        assert found(json.loads(one.output(*within, "once", "--format", "json", *route))) == ranks
    for command in ("jobs", "once --details", "cluster", "watch --after 1 --on-hang true"):
        outcome = one.run(*within, *command.split())
        assert (outcome.status in (0, 3), "\x1b" in outcome.stdout + outcome.stderr) == (True, False)
    assert list(one.folder.rglob("sprung")) == []
