"""Each way to install gives a ranktop that runs its demo, outside the checkout."""

import base64
import csv
import hashlib
import os
import re
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from shipping import backend, project
from support import faults, packages, tools
from support.jobs import found, start_mpi
from support.needs import require, require_program
from support.packages import ARCH, BUILD_SECONDS, assert_has_documents, assert_runs_the_demo

PIP_INSTALL = ("-m", "pip", "--isolated", "install", "--no-index", "--no-cache-dir")
USES_THE_PACKAGE = """
import ranktop, ranktop.dist
from ranktop import _files
print(ranktop.dist.get_rank(), _files.library(), _files.program())
"""


def assert_imports(here, venv):
    rank = {"RANK": 2, "WORLD_SIZE": 4, "RANKTOP": "", "PYTHONPATH": ""}
    number, library, program = here.output(venv / "bin/python", "-c", USES_THE_PACKAGE, env=rank).split()
    assert (number, program) == ("2", str(venv / "bin/ranktop"))
    assert Path(library).is_relative_to(venv)


def assert_an_outside_project_builds(here, prefix):
    cmake = require_program("cmake")
    for words in (
        ["-S", here.targets / "library_user", "-B", "user", f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", "user"],
    ):
        here.run(cmake, *words, timeout=BUILD_SECONDS).checked()
    assert str(prefix / "lib") in here.output("ldd", "user/sum")
    assert here.output("user/sum") == '{"rank":0,"size":1,"sum":0}'


def test_the_tarball(here):
    prefix = packages.unpack(here)
    assert_runs_the_demo(here, prefix / "bin/ranktop")
    assert_has_documents(here, prefix)
    assert_an_outside_project_builds(here, prefix)
    with tarfile.open(packages.tarball()) as archive:
        assert {(entry.uid, entry.mode) for entry in archive} == {(0, 0o644), (0, 0o755)}


@pytest.mark.parametrize("python", ["3.9", "3.14t"])
def test_the_wheel(here, python):
    venv = packages.new_venv(here, tools.python(python))
    here.run(venv / "bin/python", *PIP_INSTALL, packages.wheel(), timeout=BUILD_SECONDS).checked()
    assert (venv / "bin/ranktop").read_bytes() == (packages.unpack(here) / "bin/ranktop").read_bytes()
    assert_runs_the_demo(here, venv / "bin/ranktop")
    assert_has_documents(here, venv)
    assert_imports(here, venv)
    here.run(
        venv / "bin/python", "-m", "pip", "uninstall", "--yes", "ranktop", timeout=BUILD_SECONDS
    ).checked()
    assert [path for path in venv.rglob("*ranktop*") if path.is_file()] == []


def test_the_released_program_can_be_named_as_the_agent(lab):
    login, program = lab.on("login"), lab.home() / "ranktop-0/bin/ranktop"
    (lab.home() / "ranktop.tar.gz").write_bytes(packages.tarball().read_bytes())
    login.output("sh", "-c", "mkdir ranktop-0 && tar xzf ranktop.tar.gz -C ranktop-0 --strip-components=1")
    job = start_mpi(login, "mpich", 2, "-hosts", "node01,node02")
    # One host can only run the file itself, and the other can only be sent what is in it.
    faults.cover(lab, "node01", "/usr/bin/mktemp")
    faults.cover(lab, "node02", program)
    assert found(login.json("once", "--agent", program)) == job


def test_an_older_python_is_told_what_the_wheel_needs(here):
    words = [tools.python("3.8"), *PIP_INSTALL, "--target", "site", packages.wheel()]
    assert ">=3.9" in here.run(*words, timeout=BUILD_SECONDS).checked(1).stderr


def test_the_wheels_record_lists_every_file():
    with zipfile.ZipFile(packages.wheel()) as archive:
        record = f"ranktop-{project.version()}.dist-info/RECORD"
        listed = {path: rest for path, *rest in csv.reader(archive.read(record).decode().splitlines())}
        assert listed.pop(record) == ["", ""]
        for name in set(archive.namelist()) - {record}:
            digest = base64.urlsafe_b64encode(hashlib.sha256(archive.read(name)).digest()).decode()
            assert listed.pop(name) == [f"sha256={digest.rstrip('=')}", str(archive.getinfo(name).file_size)]
        assert listed == {}


def test_packing_again_gives_the_same_bytes(here):
    build = packages.release_build(ARCH, "ranktop").parent
    settings = {"PYTHONPATH": tools.CHECKOUT / "scripts", "SOURCE_DATE_EPOCH": 1_700_000_000}
    for folder, mask, zone in (("one", "022", "UTC0"), ("two", "077", "JST-9")):
        words = ["sh", "-c", f'umask {mask}; exec "$@"', "sh", sys.executable, "-m", "shipping.package"]
        here.run(*words, build, ARCH, folder, env={**settings, "TZ": zone}, timeout=BUILD_SECONDS).checked()
    for name in (packages.tarball().name, packages.wheel().name):
        assert (here.folder / "one" / name).read_bytes() == (here.folder / "two" / name).read_bytes()


def test_pip_builds_it_from_git_without_an_index(here):
    source = packages.copy_checkout(here.folder / "source")
    venv = packages.new_venv(here, tools.python("3.9"))
    # With the flags of the build under test, all comes from the compiler's cache.
    cache = tools.RANKTOP.parent / "CMakeCache.txt"
    strict = cache.exists() and "RANKTOP_WERROR:BOOL=ON" in cache.read_text()
    settings = {"CMAKE_ARGS": f"-DRANKTOP_WERROR={strict}", "RANKTOP_DEV_CACHE": tools.ENVIRONMENTS.parent}
    here.run(
        venv / "bin/python", *PIP_INSTALL, f"git+file://{source}", env=settings, timeout=BUILD_SECONDS
    ).checked()
    assert_runs_the_demo(here, venv / "bin/ranktop")
    assert_has_documents(here, venv)
    assert_imports(here, venv)


def test_the_source_distribution_can_be_configured(here):
    name = backend.build_sdist(str(here.folder))
    here.output("tar", "xzf", name)
    source = here.folder / name.removesuffix(".tar.gz")
    assert f"Version: {project.version()}\n" in (source / "PKG-INFO").read_text()
    assert os.access(source / "dev", os.X_OK)
    here.run(require_program("cmake"), "-S", source, "-B", "build", timeout=BUILD_SECONDS).checked()


def test_cmake_install(here):
    require((tools.RANKTOP.parent / "CMakeCache.txt").exists(), "ranktop is not in its build folder")
    prefix = here.folder / "prefix"
    here.output(require_program("cmake"), "--install", tools.RANKTOP.parent, "--prefix", prefix)
    assert_runs_the_demo(here, prefix / "bin/ranktop")
    assert_has_documents(here, prefix)
    assert_an_outside_project_builds(here, prefix)


def test_the_program_carries_the_licences_of_its_libraries(here):
    notices = here.output(packages.unpack(here) / "bin/ranktop", "--licenses")
    texts = dict(re.findall(r"(?s)={79}\n(\S+)[^\n]*\n={79}\n(.*?)(?=={79}|$)", notices))
    assert (tools.CHECKOUT / "LICENSE").read_text() in texts["ranktop"]
    for name in ("RapidJSON", "Zstandard"):
        assert "Redistribution and use in source and binary forms" in texts[name]
    for name in ("fmt", "RapidJSON"):
        assert "Permission is hereby granted" in texts[name]
    assert "Permission is granted to anyone" in texts["zlib"]
    assert "Runtime Library Exception" in texts["libstdc++"]
