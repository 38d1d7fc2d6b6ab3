"""Whatever a build lacks, ./dev, CMake and pip say what to install."""

import os
import shutil
from pathlib import Path

import pytest

from support import tools
from support.needs import require, require_program
from support.packages import BUILD_SECONDS

CONDA = ("micromamba", "mamba", "conda")


def system_without(here, *absent, **scripts):
    """The environment of a machine without those programs, and without any means to install them."""
    folder = here.folder / "bin"
    folder.mkdir()
    for name, text in scripts.items():
        here.write(f"bin/{name}", f"#!/bin/sh\n{text}\n").chmod(0o755)
    for program in Path("/usr/bin").iterdir():
        if program.name not in (*absent, *CONDA, "apt-get", "sudo", *scripts):
            (folder / program.name).symlink_to(program)
    unset = dict.fromkeys(["CXX", "CMAKE_PREFIX_PATH", "MAMBA_EXE", "CONDA_EXE"], "")
    return {
        **unset,
        "PATH": folder,
        "RANKTOP_DEV_CACHE": here.folder,
        "RANKTOP_BUILD_DIR": here.folder / "build",
    }


def refusal(here, *words, env=None):
    outcome = here.run(*words, env=env, timeout=BUILD_SECONDS).checked(1)
    return " ".join((outcome.stdout + outcome.stderr).split())


@pytest.fixture(params=["dev", "pip"])
def build(request):
    if request.param == "dev":
        return [tools.CHECKOUT / "dev", "build"]
    return [tools.python("3.9"), "-m", "pip", "--isolated", "wheel", "--no-index", tools.CHECKOUT]


def test_a_missing_compiler_and_an_old_cmake_are_named(here, build):
    said = refusal(here, *build, env=system_without(here, "g++", cmake="echo cmake version 3.20.2"))
    assert "missing or too old: g++ cmake" in said
    assert "put micromamba, mamba or conda on PATH" in said


@pytest.mark.parametrize("system", ["Darwin arm64", "Linux ppc64le"])
def test_another_system_is_named(here, build, system):
    said = refusal(here, *build, env=system_without(here, uname=f"echo {system}"))
    assert f"only on Linux, on x86_64 or aarch64, and this is {system}" in said


def test_packaging_says_what_it_needs(here):
    dev, environment = tools.CHECKOUT / "dev", system_without(here)
    assert "Put micromamba, mamba or conda on PATH" in refusal(here, dev, "package", env=environment)
    assert "choose x86_64 or aarch64" in refusal(here, dev, "package", "--arch", "sparc", env=environment)


def cmake(*options):
    return [require_program("cmake"), "-S", tools.CHECKOUT, "-B", "build", *options]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["-DCMAKE_SYSTEM_NAME=FreeBSD", "-DCMAKE_SYSTEM_PROCESSOR=x86_64"], "this is FreeBSD on x86_64"),
        (["-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_SYSTEM_PROCESSOR=ppc64le"], "this is Linux on ppc64le"),
        (["-DCMAKE_CXX_FLAGS=-U__cpp_concepts"], "lacks C++23's std::expected. Install g++ 12 or later"),
        (
            ["-DCMAKE_FIND_ROOT_PATH=/nowhere", "-DCMAKE_FIND_ROOT_PATH_MODE_LIBRARY=ONLY"],
            "they are zlib1g-dev (zlib-static), libzstd-dev (libzstd-static).",
        ),
        (["-DCMAKE_DISABLE_FIND_PACKAGE_fmt=ON"], "they are libfmt-dev (fmt-devel)."),
    ],
)
def test_cmake_says_what_is_wrong(here, options, expected):
    assert expected in refusal(here, *cmake(*options))


@pytest.mark.parametrize(
    ("absent", "expected"),
    [
        (["c++", "g++", "clang++"], "Install g++ 12 or later"),
        (["make", "gmake", "ninja"], "neither make nor ninja"),
    ],
)
def test_cmake_names_a_missing_tool(here, absent, expected):
    require(shutil.which("make", path=os.defpath), "make is not installed")
    words = cmake("-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF")
    assert expected in refusal(here, *words, env=system_without(here, *absent))


def test_an_old_cmake_is_told_so(here):
    script = f"set(CMAKE_VERSION 3.20.2)\ninclude({tools.CHECKOUT}/cmake/requirements.cmake)\n"
    said = refusal(here, require_program("cmake"), "-P", here.write("old.cmake", script))
    assert "needs CMake 3.25 or later, and this is 3.20.2. Install a later one" in said
