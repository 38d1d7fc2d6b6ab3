"""The cache of clang-tidy's passes never hides a finding."""

import os
import shutil

import pytest

from support.needs import require_program
from tidy import Tidy

CONFIGURATION = "Checks: '-*,{}'\nWarningsAsErrors: '*'\nHeaderFilterRegex: '.*'\n"


def write(path, text):
    path.write_text(text)
    os.utime(path, (1, 1))  # a file that changes during a run is not cached


@pytest.fixture
def check(tmp_path):
    program = shutil.which("clang-tidy-19") or require_program("clang-tidy")

    def run(checkout, *flags):
        tidy = Tidy(program, checkout, checkout / "build", tmp_path / "cache")
        (report,) = tidy.check({checkout / "main.cpp": ["/usr/bin/g++", f"-I{checkout}", *flags]})
        return "cached" if report.cached else "findings" if report.findings else "clean"

    return run


@pytest.fixture
def checkout(tmp_path, check):
    """A project that has passed once."""
    folder = tmp_path / "first"
    folder.mkdir()
    write(folder / ".clang-tidy", CONFIGURATION.format("modernize-use-nullptr"))
    write(folder / "main.cpp", "#include <outer.hpp>\n#ifdef BAD\nint* bad = 0;\n#endif\ntypedef int Id;\n")
    write(folder / "outer.hpp", '#include "inner.hpp"\n')
    write(folder / "inner.hpp", "")
    assert check(folder) == "clean"
    return folder


def test_a_clone_elsewhere_hits_the_cache(check, checkout):
    assert check(checkout.rename(checkout.with_name("second"))) == "cached"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("main.cpp", "int* bad = 0;\n"),
        ("inner.hpp", "int* bad = 0;\n"),
        (".clang-tidy", CONFIGURATION.format("modernize-use-using")),
    ],
)
def test_a_changed_input_is_checked_until_it_passes(check, checkout, name, text):
    clone = shutil.copytree(checkout, checkout.with_name("second"))
    write(clone / name, text)
    assert [check(clone), check(clone)] == ["findings", "findings"]


def test_changed_flags_are_checked(check, checkout):
    assert check(checkout, "-DBAD") == "findings"
