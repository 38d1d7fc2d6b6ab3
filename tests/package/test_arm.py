"""What qemu-user can run of the code for aarch64. It has no ptrace, and runs no job of its own processor."""

import platform
import shlex
import shutil
import sys

import pytest

from shipping import portability
from support import faults, packages, tools
from support.jobs import found, start_mpi
from support.needs import require_program
from support.packages import BUILD_SECONDS

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="on Arm, all other tests run natively")

INNER = ["leaf", "with_varying_frame", "outer"]


def built(path):
    return packages.release_build("aarch64", path)


def unwind(here, case):
    return here.output(*packages.qemu(), built("tests/package/unwind_self"), case).splitlines()


@pytest.mark.parametrize("path", ["src/ranktop-agent", "src/ranktop-shim.so"])
def test_what_travels_to_a_host_needs_only_its_glibc(path):
    assert list(portability.faults_of(built(path), "aarch64", require_program("readelf"))) == []


@pytest.mark.parametrize(
    ("case", "outer"),
    [("main", ["main", "_start"]), ("thread", ["start_thread"]), ("signal", ["raises", "main", "_start"])],
)
def test_a_stack_with_signed_return_addresses_is_unwound(here, case, outer):
    *functions, gap, _ = unwind(here, case)
    assert functions[:3] == INNER
    assert [function for function in functions if function in outer] == outer
    assert gap == "gap: "


def test_a_return_address_that_is_only_in_a_register_is_not_guessed(here):
    assert unwind(here, "blocked") == [
        "leaf",
        "gap: outer native frames are missing: only a stop would give the registers that lead to them",
        "needs registers: true",
    ]


def test_the_variable_that_a_function_returns_is_found(here):
    assert unwind(here, "variable") == ["found: true"]


def test_the_agent_reaches_an_arm_host_and_reads_its_rank(lab):
    login, home = lab.on("login"), lab.home()
    job = start_mpi(login, "mpich", 2, "-hosts", "node01,node02")
    functions = [frame["function"] for frame in login.json("once")["ranks"][1]["threads"][0]["frames"]]
    faults.claim_processor(lab, "node02", "aarch64")
    assert "its processor is aarch64" in login.json("once")["ranks"][1]["error"]

    # This kernel cannot run what arrives, so the step that checks it also puts it behind qemu.
    agent, arrived = home / "agent", home / "arrived"
    agent.write_bytes(built("src/ranktop-agent").read_bytes())
    shutil.copy("/usr/bin/cksum", home / "cksum")
    wrapper = shlex.quote(f"#!/bin/sh\nexec {shlex.join(packages.qemu())} {arrived}")
    swap = f"cat >{arrived}; chmod +x {arrived}; echo {wrapper} >/proc/self/fd/7; {home}/cksum <{arrived}"
    faults.cover(lab, "node02", "/usr/bin/zstd")
    faults.cover(lab, "node02", "/usr/bin/cksum", swap)
    document = login.json("once", "--agent", agent, "--timeout", 50)
    assert arrived.read_bytes() == agent.read_bytes()
    assert found(document) == job
    # CPython's layout is the same, and qemu lets /proc/PID/mem be read.
    assert [frame["function"] for frame in document["ranks"][1]["threads"][0]["frames"]] == functions != []


def test_cpythons_layouts_hold(here):
    gcc = tools.from_environment("release-aarch64", "aarch64-conda-linux-gnu-gcc")
    # The script compiles a program and runs it, so that is put behind qemu.
    compiler = here.write(
        "cc",
        f"""#!/bin/bash
        {gcc} -I. "$@" && mv "${{!#}}" "${{!#}}.arm" || exit
        printf '#!/bin/sh\\nexec %s "$0.arm"' "{shlex.join(packages.qemu())}" >"${{!#}}" && chmod +x "${{!#}}"
        """,
    )
    here.write("crypt.h", "")  # Old releases include it for nothing, and the sysroot has none.
    compiler.chmod(0o755)
    check = [sys.executable, tools.CHECKOUT / "scripts/generate_layouts.py", "--check"]
    outcome = here.run(*check, *map(tools.python, tools.PYTHONS), env={"CC": compiler}, timeout=BUILD_SECONDS)
    # A mutex is larger on Arm. The reader searches for this one field, since it moves between releases too.
    assert {line.partition("FIELD(")[2].partition(")")[0] for line in outcome.stderr.splitlines()} == {
        "interpreter_tasks"
    }, outcome.stderr
