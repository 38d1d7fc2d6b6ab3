"""`ranktop watch` beside real jobs."""

import json
import shlex
import stat
from pathlib import Path

import pytest

from support import jobs, tools
from support.waiting import wait_until


def job_command(host):
    mpi = tools.mpi("openmpi4")
    host.output("mkfifo", "gate")
    return mpi.command(2, mpi.python, host.targets / "stalling_rank.py")


def wait_for_text(path, text):
    return wait_until(lambda: path.exists() and text in path.read_text(), f"{text} in {path}")


def test_in_a_batch_script_it_waits_for_the_job_and_acts_on_its_hang(lab):
    login = lab.on("login")
    login.output("mkfifo", "gate")
    login.write("stall", "")
    rank = f"{tools.mpi('openmpi4').python} {login.targets}/stalling_rank.py"
    # Another job of this user is no business of the watch.
    other = login.start(*jobs.mpi_command(login, "openmpi4", 1, "-H", "node01"))
    other.ready()
    script = f"""
        {login.program} watch --after 2 --out 'my reports' --on-hang 'env >facts' &
        watcher=$!
        sleep 0.5
        srun --mpi=pmix {rank} &
        wait $watcher
        echo "watch ended with $?"
    """
    job = jobs.submit(login, script, "-N2", "-n2", "-w", "node01,node02")
    wait_for_text(login.folder / f"slurm-{job}.out", "watch ended with 3")
    facts = dict(
        line.split("=", 1) for line in (login.folder / "facts").read_text().splitlines() if "=" in line
    )
    assert [facts[f"RANKTOP_{name}"] for name in ("VERDICT", "CULPRITS", "HOSTS")] == ["hung", "1", "node02"]
    assert facts["RANKTOP_SLURM_JOB"].startswith(f"{job}.")

    saved = [Path(facts[f"RANKTOP_{name}"]) for name in ("JSON", "RECORDING", "REPORT")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in saved} == {0o600}
    assert json.loads(saved[0].read_text())["observed_seconds"] >= 2
    assert login.json("why", "--window", 1.5, "--from", saved[1], status=3)["culprits"] == [1]
    assert "stalling_rank.py" in saved[2].read_text()


@pytest.mark.parametrize(
    ("pipe", "step"), [("", "srun sleep 1.5"), ("", "srun no-such-program"), ("2>&1 | tee log", "srun true")]
)
def test_it_never_keeps_an_allocation_alive(lab, pipe, step):
    login = lab.on("login")
    job = jobs.submit(
        login, f'{login.program} watch {pipe} &\n{step}\nwait $!\necho "watch ended with $?"', "-n2"
    )
    wait_for_text(login.folder / f"slurm-{job}.out", "watch ended with 0")


def test_with_keep_going_it_reports_each_hang_and_keeps_its_metrics_current(lab):
    login = lab.on("login")
    metrics = login.folder / "job.prom"
    script = login.write("job.sh", f"{shlex.join(map(str, job_command(login)))}\nexit 7\n")
    options = ["--after", "1", "--keep-going", "--metrics", metrics, "--on-hang", "echo hook $RANKTOP_CAUSE"]
    watch = login.start(login.program, "watch", *options, "--", "sh", script)
    watch.ready(2)
    for hangs in (1, 2):
        wait_for_text(metrics, 'verdict="healthy"} 1')
        login.write("stall", "")
        watch.wait_for_lines("hook file", hangs)
        samples = dict(line.rsplit(" ", 1) for line in metrics.read_text().splitlines() if line[0] != "#")
        values = {name.partition("{")[0]: float(value) for name, value in samples.items()}
        assert (values["ranktop_hung"], values["ranktop_hangs_total"]) == (1, hangs)
        assert any(name.startswith("ranktop_culprit{") and 'rank="1"' in name for name in samples)
        login.write("gate", "")
    login.write("end", "")
    assert watch.wait() == 7
    assert "ranktop_hung" not in metrics.read_text()


def test_it_leaves_a_hung_command_running_and_pastes_no_fact_into_the_hook(here):
    name = "$(touch pasted)"
    here.output("mkfifo", name)
    hook = 'echo "$RANKTOP_SUMMARY"; kill -0 $RANKTOP_PID && echo alive'
    ran = here.ranktop("watch", "--after", "1", "--on-hang", hook, "--", "cat", name).checked(3)
    assert ran.stdout.endswith(f"{name}.\nalive\n")
    assert not (here.folder / "pasted").exists()


def test_a_target_that_stays_a_zombie_has_ended(here):
    parent = here.start("sh", "-c", "sleep 1 & echo ready $!; exec sleep 600")
    (pid,) = parent.ready()
    here.ranktop("watch", "--after", "30", "--pid", pid).checked()
    assert "ended" in here.ranktop("why", "--pid", pid).checked(1).stderr


def test_it_passes_on_the_status_of_its_command(here):
    assert here.ranktop("watch", "--", "sh", "-c", "echo out; exit 9").checked(9).stdout == "out\n"
    assert "cannot run nothing-here" in here.ranktop("watch", "--", "nothing-here").checked(127).stderr


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--after", "soon"], 2, "--after"),
        (["--after", "6", "--refresh", "5"], 2, "too long"),
        (["--on-hang", ""], 2, "is empty"),
        (["--metrics", "notes"], 1, "holds no metrics"),
        (["--metrics", "no/folder/job.prom"], 1, "No such file"),
        (["--out", "notes"], 1, "--out"),
    ],
)
def test_bad_input_is_refused_before_the_command_starts(here, options, status, words):
    notes = here.write("notes", "mine")
    ran = here.ranktop("watch", *options, "--", "touch", "started").checked(status)
    assert words in ran.stderr
    assert notes.read_text() == "mine"
    assert not (here.folder / "started").exists()
