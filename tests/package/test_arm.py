"""What qemu-user can run of the code for aarch64. It has no ptrace, so no live job is read."""

import platform
import shlex
import sys

import pytest

from shipping import portability
from support import packages, tools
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
