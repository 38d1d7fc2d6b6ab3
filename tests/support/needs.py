"""Preconditions. A lack skips the test with its reason; where CI=true, nothing may lack, so it fails."""

import os
import shutil
import unittest


class Unavailable(unittest.SkipTest):
    """This machine cannot run the test."""


def require(condition: object, reason: str) -> None:
    if condition:
        return
    if os.environ.get("CI") == "true":
        raise AssertionError(f"{reason}, and CI may not skip")
    raise Unavailable(reason)


def require_root(purpose: str) -> None:
    require(os.geteuid() == 0, f"{purpose} needs root")


def require_program(name: str) -> str:
    """The full path of a program, given its name or its path."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
    require(path, f"{name} is not installed")
    return str(path)
