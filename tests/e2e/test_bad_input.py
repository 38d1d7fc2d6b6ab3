"""Each mistake gets its cause and a remedy on standard error, and nothing on standard output."""

import pytest

from support.jobs import submit
from support.waiting import wait_until


def refusal(host, *arguments, status=1):
    outcome = host.ranktop(*arguments).checked(status)
    assert outcome.stdout == ""
    return outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["frobnicate"], "frobnicate"),
        (["once", "--format", "xml"], "use text or json"),
        (["--refresh", "0"], "--refresh"),
        (["--timeout", "nan"], "--timeout"),
        (["--pid", "-4"], "--pid"),
        (["--ranks", "3-1"], "write ranks like"),
        (["--slurm-job", "12;id"], "not a Slurm job id"),
        (["--hosts=-oProxyCommand=true"], "not a host name"),
        (["--hosts", "n[1-9999999999]"], "more than"),
        (["--job", ""], "--job is empty"),
        (["--rsh", "'open"], "quote"),
    ],
)
def test_bad_usage(here, arguments, said):
    assert said in refusal(here, *arguments, status=2)


@pytest.mark.parametrize(
    ("option", "text", "said"),
    [
        ("--rankfile", "rank 0=a slot=0\n\nrank one=b slot=0\n", "line 3"),
        ("--rankfile", "rank 0=a slot=0\nrank 0=b slot=0\n", "on line 1 already"),
        ("--hostfile", "# two\na slots=two\n", "line 2"),
        ("--hostfile", "\x1b[2J$(reboot)\n", "\\x1b[2J"),
        ("--hostfile", "# nothing\n", "names no host"),
    ],
)
def test_bad_files(here, option, text, said):
    assert said in refusal(here, option, here.write("file", text))


def test_files_that_cannot_be_read(here):
    assert "No such file" in refusal(here, "--rankfile", "absent")
    assert "larger than" in refusal(here, "--hostfile", "/dev/zero")


def test_pids_that_are_not_what_was_asked_for(here):
    sleeper = here.start("sleep", "600")
    assert "not a launcher" in refusal(here, "--prterun-pid", sleeper.pid)
    sleeper.kill()
    assert f"no process {sleeper.pid}" in refusal(here, "--pid", sleeper.pid)


def test_no_job(lab):
    login = lab.on("login")
    assert "no job of yours was found on login or in Slurm" in refusal(login)
    assert "ranktop jobs" in refusal(login, "--job", "openmpi-000000")
    assert "name is not known" in refusal(login, "--hosts", "node99")


def test_unknown_pending_idle_and_foreign_slurm_jobs(lab):
    login = lab.on("login")
    assert "unknown" in refusal(login, "--slurm-job", "99999")
    held = submit(login, "true", "--hold")
    assert "pending (JobHeldUser)" in refusal(login, "--slurm-job", held)
    assert f"job {held} is pending" in refusal(login)

    theirs = submit(lab.on("login", "user2"), "sleep 600")
    wait_until(lambda: login.output("squeue", "-h", "-j", theirs, "-o", "%T") == "RUNNING", "the job to run")
    assert "another user, user2" in refusal(login, "--slurm-job", theirs)
    assert "no ranks" in refusal(lab.on("login", "user2"), "--slurm-job", theirs)


@pytest.mark.parametrize("command", [[], ["once"], ["jobs"], ["demo"]])
def test_help_and_version(here, command):
    assert "Examples:" in here.ranktop(*command, "--help").checked().stdout
    assert here.ranktop(*command, "--version").checked().stdout.startswith("ranktop 0.")
