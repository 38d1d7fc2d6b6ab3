"""The lab and its faults do what other tests rely on."""

import pytest

from support import faults
from support.lab import HOSTS

SSH = ("ssh", "-o", "BatchMode=yes")


def test_ssh_and_slurm_reach_the_nodes(lab):
    login = lab.on("login")
    assert login.output(*SSH, "node02", "echo $USER@$(hostname)") == "user1@node02"
    assert sorted(login.output("srun", "-N3", "hostname").split()) == ["node01", "node02", "node03"]


def test_a_borrower_leaves_nothing_behind(lasting_lab):
    with lasting_lab.borrowed() as lab:
        login = lab.on("login")
        login.start("srun", "-N2", "sh", "-c", "trap '' TERM; echo ready; sleep 600").ready(2)
        login.output("sbatch", "-N3", "--exclusive", "--wrap", "sleep 600")
        login.output(*SSH, "node03", "touch /tmp/left; setsid -f sleep 600 >/dev/null 2>&1")
        login.write("left", "")
        assert lab.processes("node03")
    with lasting_lab.borrowed() as lab:
        assert [lab.processes(host) for host in HOSTS] == [set()] * 4
        assert lab.on("login").output("squeue", "--noheader") == ""
        assert lab.on("node03").run("test", "-e", "/tmp/left", "-o", "-e", "left").status == 1


def test_a_private_viewer_is_on_one_host_only(lab):
    login = lab.on_with_private_viewer()
    assert login.run("test", "-x", login.program).status == 0
    assert lab.on("node01").run("test", "-e", login.program).status == 1


@pytest.mark.parametrize(
    ("fault", "script", "complaint"),
    [
        (faults.stop_sshd, "ssh node01 true", "refused"),
        (faults.freeze_sshd, "ssh -o ConnectTimeout=$0 node01 true", "timed out"),
        (faults.cut_link, "ssh -o ConnectTimeout=$0 node01 true", "timed out"),
        (faults.forbid_exec, "ssh node01 'cp /bin/true /tmp && /tmp/true'", "Permission denied"),
        (faults.fill, "ssh node01 cp /bin/true /tmp", "No space left"),
    ],
)
def test_a_fault_bites_until_it_is_repaired(lab, fault, script, complaint):
    repair = fault(lab, "node01")
    assert complaint in lab.on("login").run("sh", "-c", script, 1).stderr
    repair()
    assert lab.on("login").run("sh", "-c", script, 30).status == 0


def test_login_faults_are_undone(lasting_lab):
    with lasting_lab.borrowed() as lab:
        faults.set_login_shell(lab, "tcsh")
        faults.print_at_login(lab, "echo Welcome")
        assert lab.on("login").output(*SSH, "node01", "echo $0") == "Welcome\ntcsh"
    with lasting_lab.borrowed() as lab:
        assert lab.on("login").output(*SSH, "node01", "echo $0") == "bash"
