"""Ranks whose variables are set after they start, or never."""

import pytest

from support import tools
from support.jobs import found, places


def python_for(how):
    return tools.torch_python() if how.startswith("torch") else tools.python()


@pytest.mark.parametrize("how", ["torch", "torch-variables", "spawn", "fork"])
def test_on_one_host(lab, how):
    login = lab.on("login")
    ranks = places(login.start(python_for(how), login.targets / "spawned_ranks.py", how, 2), 2)
    document = login.json("once")
    assert (found(document), document["job"]["size"]) == (ranks, 2)
    assert "spawned_ranks.py" in document["job"]["command"]
    assert [len(rank["children"]) for rank in document["ranks"]] == [2, 2]


def test_with_one_srun_task_per_host(lab):
    login = lab.on("login")
    script = ["sh", "-c", 'exec "$@" $SLURM_NODEID', "sh", tools.python(), login.targets / "spawned_ranks.py"]
    ranks = places(login.start("srun", "-w", "node[01-02]", *script, "spawn", 2, 2), 4)
    assert found(login.json("once")) == ranks


def test_the_workers_of_a_program_that_calls_itself_rank_0_are_no_job(lab):
    login = lab.on("login")
    script = "import os, placed_rank\nos.environ.update(RANK='0', WORLD_SIZE='1')\n"
    script += "if os.fork() == 0: placed_rank.report_and_wait(0)\nos.wait()"
    login.start(tools.python(), "-c", script, env={"PYTHONPATH": login.targets}).ready()
    assert login.json("jobs")["jobs"] == []
