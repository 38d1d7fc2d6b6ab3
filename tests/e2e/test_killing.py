"""Whatever happens to a viewer or an agent, the job runs on."""

import json
import shlex
import signal

import pytest

from support import faults, jobs, killing, process_table, tools
from support.needs import require_program
from support.viewers import interrupt, program_of
from support.waiting import wait_until

PROFILE = ["profile", "--duration", "0", "--rate", "1000", "--native", "--format", "json"]


@pytest.mark.parametrize("library", killing.LIBRARIES)
def test_kills_at_random_moments_leave_the_job_unchanged_and_nothing_behind(lab, library):
    tally = killing.kill_at_random(lab, library, 18, seed=7)
    assert 0 < tally.of_agents < tally.kills
    assert tally.while_sampling > tally.of_agents


@pytest.mark.parametrize("route", jobs.ROUTES)
def test_a_viewer_that_is_ended_while_the_sent_agents_file_has_a_name_leaves_no_file(lab, route):
    login, files = lab.on_with_private_viewer(), lab.loose_files()
    login.start(*jobs.launcher(route, 1), *jobs.rank_command(login, jobs.ROUTES[route])).ready()
    login.output("cp", require_program("rm"), "rm")
    late = f'touch {login.folder}/named; cat >/dev/null; sleep 0.2; exec {login.folder}/rm "$@"'
    faults.cover(lab, "node01", require_program("rm"), late)
    viewer = login.start(login.program, "once", "--timeout", "50")
    wait_until((login.folder / "named").exists, lambda: f"the file of {viewer}")
    assert any(file.name.startswith(".ranktop.") for file in lab.loose_files())
    program_of(viewer).signal(signal.SIGTERM)
    viewer.wait()
    wait_until(lambda: not [f for f in lab.loose_files() - files if "ranktop" in f.name], "the file to go")


def start_computing(lab, launcher):
    login, mpi = lab.on("login"), tools.mpi("openmpi4")
    login.start(*launcher, mpi.python, login.targets / "summing_rank.py", "mpi").ready()
    (rank,) = (entry for entry in lab.processes("node01") if entry.name.startswith("python"))
    return rank


def sampling_agents(lab, count):
    def sampling():
        agents = [agent for agent in faults.agents(lab, "node01") if killing.is_sampling(agent)]
        return agents if len(agents) == count else None

    return wait_until(sampling, f"{count} agents that sample")


def state_of(entry):
    return process_table.look_up(entry.pid).state


def test_ctrl_z_holds_neither_a_rank_nor_the_agent_beside_the_viewer(lab):
    node = lab.on("node01")
    rank = start_computing(lab, ["ssh", "node01", *tools.mpi("openmpi4").command(1)])
    shell = node.terminal("bash", "--norc", "-i")
    shell.type(shlex.join([str(node.program), *PROFILE]) + " >summary\n")
    (agent,) = sampling_agents(lab, 1)
    viewer = program_of(shell)
    for _ in range(10):
        shell.press("C-z")
        wait_until(lambda: state_of(viewer) == "T", "the viewer to be suspended")
        wait_until(lambda: not killing.is_held(rank), "the rank to run on")
        assert state_of(agent) != "T"
        shell.type("fg\n")
        wait_until(lambda: state_of(viewer) != "T", "the viewer to go on")
    shell.press("C-c")
    wait_until(lambda: not viewer.alive(), "the viewer's end")
    assert json.loads((node.folder / "summary").read_text())["samples"] > 0


def test_two_viewers_share_a_job_and_neither_takes_the_others_stops_for_a_hang(lab):
    login = lab.on("login")
    start_computing(lab, [*jobs.launcher("srun", 1), "--mpi=pmix"])
    profiles = [login.start(login.program, *PROFILE, "--output", f"{name}.folded") for name in "ab"]
    # Under srun an agent is of no orphaned process group, for which the kernel would drop this signal.
    for agent in sampling_agents(lab, 2):
        agent.signal(signal.SIGTSTP)
    assert login.json("why", "--window", "2")["verdict"] == "healthy"
    for name, profile in zip("ab", profiles, strict=True):
        assert (interrupt(profile), "did not arrive" in profile.stderr) == (0, False)
        assert "compute" in (login.folder / f"{name}.folded").read_text()
