"""Which file becomes a host's agent: the viewer's own where that is safe, or one for another processor."""

import platform
import re
import struct

import pytest

from support import faults, tools
from support.jobs import found, places, rank_command, start_mpi, states

OTHER_MACHINE, OTHER_CODE = ("x86_64", 62) if platform.machine() == "aarch64" else ("aarch64", 183)
STAMP = re.compile(rb"@\(#\)ranktop-agent [0-9.]+\+([0-9a-f]+)")


@pytest.fixture(params=["ssh", "srun", "clush"])
def reached(request, lab):
    """A job on two nodes, and the options that reach it by one engine."""
    login = lab.on("login")
    if request.param == "srun":
        job = login.start("srun", "-N2", "-w", "node[01-02]", *rank_command(login, "SLURM_PROCID"))
        login.write(".ssh/config", "ProxyCommand false\n")
        return places(job, 2), ["--timeout=20"]
    options = ["--timeout=20", "--clush"] if request.param == "clush" else ["--timeout=20"]
    return start_mpi(login, "mpich", 2, "-hosts", "node01,node02"), options


def program_for(machine_code):
    """ranktop, with its agent marked as being for another processor."""
    program = bytearray(tools.RANKTOP.read_bytes())
    header = program.rindex(b"\x7fELF\x02\x01\x01", 0, STAMP.search(program).start())
    struct.pack_into("<H", program, header + 18, machine_code)
    return program


def test_a_shared_program_needs_no_transfer(lab, reached):
    job, options = reached
    for node in ("node01", "node02"):
        faults.cover(lab, node, "/usr/bin/mktemp")
    assert found(lab.on("login").json("once", *options)) == job
    assert "no folder" in lab.on_with_private_viewer().ranktop("once", *options).checked(1).stderr


def test_a_file_at_the_viewers_path_runs_only_if_no_other_user_can_have_put_it_there(lab):
    viewer = lab.on_with_private_viewer()
    job = places(viewer.start("srun", "-w", "node01", *rank_command(viewer, "SLURM_PROCID")), 1)
    file, folder, witness = viewer.program, viewer.program.parent, lab.home() / "ran"
    size, time = lab.as_root("login", f"stat -c '%s %Y' {file}").split()
    lab.cleanup.callback(lab.as_root, "node01", f"rm -rf {folder} /run/elsewhere")
    for change, runs in {
        ":": True,
        f"chown user1 {file} {folder}": True,
        f"chmod 1777 {folder}": True,
        f"chown user2 {file}": False,
        f"chown user2 {folder}": False,
        f"chmod g+w {file}": False,
        f"chmod 1777 {file}": False,
        f"chmod 777 {folder}": False,
        f"mv {folder} /run/elsewhere; ln -s elsewhere {folder}": False,
        f"touch -d @1 {file}": False,
        f"echo >>{file}; touch -d @{time} {file}": False,
    }.items():
        make = f"rm -rf {folder}; mkdir {folder}; printf '#!/bin/sh\\nexec touch {witness}\\n' >{file}"
        lab.as_root("node01", f"{make}; truncate -s {size} {file}; chmod 755 {file}; touch -d @{time} {file}")
        lab.as_root("node01", change)
        witness.unlink(missing_ok=True)
        assert found(viewer.json("once")) == job, change
        assert witness.exists() == runs, change


def test_another_build_at_the_viewers_path_is_passed_over(lab, reached):
    job, options = reached
    login, other = lab.on("login"), lab.home() / "other"
    other.write_bytes(STAMP.sub(lambda stamp: stamp[0][:-4] + b"0000", login.program.read_bytes()))
    lab.as_root(
        "node02", f"chmod 755 {other}; touch -r {login.program} {other}; mount --bind {other} {login.program}"
    )
    lab.cleanup.callback(lab.as_root, "node02", f"umount -l {login.program}")
    assert found(login.json("once", *options)) == job
    faults.cover(lab, "node02", "/usr/bin/mktemp")
    assert states(login.json("once", *options)) == ["read", "unreachable"]


def test_a_mount_that_hangs_under_the_program_is_passed_over(lab, reached):
    job, options = reached
    viewer = lab.on_with_private_viewer()
    lab.as_root("node02", f"mkdir -p {viewer.program.parent}")
    faults.SharedMount(lab, "node02", lab.folder / "bin", viewer.program.parent).hang()
    path = f"{viewer.program.parent}:/usr/bin:/bin"
    assert found(viewer.json("once", *options, env={"PATH": path})) == job


def test_a_host_with_another_processor_says_so_or_gets_the_agent_for_it(lab, reached):
    job, options = reached
    login, other = lab.on("login"), lab.home() / "other"
    faults.claim_processor(lab, "node02", OTHER_MACHINE)
    document = login.json("once", *options)
    assert found(document) == {0: job[0]}
    assert f"its processor is {OTHER_MACHINE}" in document["ranks"][1]["error"]
    assert "--agent PATH" in document["ranks"][1]["error"]

    # Nothing here can run it, so the last step before that keeps a copy.
    program = program_for(OTHER_CODE)
    other.write_bytes(program)
    other.chmod(0o646)
    faults.cover(lab, "node02", "/usr/bin/zstd")
    faults.cover(lab, "node02", "/usr/bin/cksum", f"cat >{lab.home()}/arrived")
    assert found(lab.on_with_private_viewer().json("once", *options, "--agent", other)) == {0: job[0]}
    arrived = (lab.home() / "arrived").read_bytes()
    assert arrived in program
    assert STAMP.search(arrived)
    assert struct.unpack_from("<4s14xH", arrived) == (b"\x7fELF", OTHER_CODE)


@pytest.mark.parametrize("reached", ["srun"], indirect=True)
def test_a_named_program_that_hosts_share_is_run_where_it_is(lab, reached):
    job, options = reached
    faults.cover(lab, "node01", "/usr/bin/mktemp")
    assert (
        found(lab.on_with_private_viewer().json("once", *options, "--agent", lab.on("login").program)) == job
    )


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda program: b"#!/bin/sh\n", "not a whole ranktop program"),
        (lambda program: program[: STAMP.search(program).end() + 1], "not a whole ranktop program"),
        (lambda program: STAMP.sub(lambda stamp: stamp[0][:-4] + b"0000", program), "0000, but this is"),
        (lambda _: program_for(21), "processor that ranktop does not support"),
        (None, "there is no file"),
    ],
)
def test_a_file_that_is_no_agent_of_this_version_is_refused(here, spoil, complaint):
    if spoil:
        (here.folder / "other").write_bytes(spoil(here.program.read_bytes()))
    assert complaint in here.ranktop("once", "--pid", "1", "--agent", "other").checked(2).stderr
