"""Runs clang-tidy in parallel, leaving out files that passed before and whose inputs are unchanged."""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# clang cannot read g++'s precompiled headers.
_PRECOMPILED = re.compile(r' -Winvalid-pch| -include (\S*cmake_pch\.hxx|"[^"]*cmake_pch\.hxx")')


@dataclass(frozen=True)
class Report:
    source: Path
    cached: bool = False
    findings: str = ""


def compile_flags(build: Path) -> dict[Path, list[str]]:
    """For each source of a CMake build: its compiler, and the flags that bear on how it parses."""
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(_PRECOMPILED.sub("", entry["command"]))
        flags[Path(entry["file"])] = [word for word in words[: words.index("-o")] if word != "-Werror"]
    return flags


@functools.cache
def flags_to_act_as(compiler: str) -> list[str]:
    """They lead clang to that compiler's standard library, wherever clang itself comes from."""
    target, sysroot = (
        subprocess.check_output([compiler, question], text=True).strip()
        for question in ("-dumpmachine", "-print-sysroot")
    )
    place = ["-ccc-install-dir", str(Path(compiler).parent)]
    return [*place, "--no-default-config", f"--target={target}", f"--sysroot={sysroot or '/'}"]


class Tidy:
    """A pass is kept under a key of the tool's version, its configuration, the flags and the source's
    text, and lists every header that was read with its digest. No part of it names the checkout's or the
    build's own path, so it holds for any clone."""

    def __init__(self, program: str, checkout: Path, build: Path, cache: Path) -> None:
        self._program = program
        self._checkout = checkout
        self._cache = cache
        self._places = {"{build}": f"{build}/", "{checkout}": f"{checkout}/"}
        self._version = subprocess.check_output([program, "--version"], text=True).splitlines()[:2]
        self._digests: dict[Path, str | None] = {}
        self._began = time.time()

    def check(self, sources: Mapping[Path, Sequence[str]]) -> Iterator[Report]:
        """Takes each source with its compiler and flags."""
        self._cache.mkdir(parents=True, exist_ok=True)
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            yield from pool.map(self._check_one, sources, sources.values())

    def _check_one(self, source: Path, command: Sequence[str]) -> Report:
        entry = self._cache / self._key(source, command)
        if self._still_holds(entry):
            return Report(source, cached=True)

        compiler, *flags = command
        # -H lists each header on stderr, after dots for its depth.
        words = [self._program, "--quiet", str(source), "--", *flags_to_act_as(compiler), "-H", *flags]
        # The header filter is read from the working folder's configuration, not from the source's.
        run = subprocess.run(words, cwd=self._checkout, capture_output=True, text=True)
        if run.returncode != 0:
            return Report(source, findings=run.stdout or f"{source}: clang-tidy failed\n{run.stderr[-2000:]}")

        headers = {(self._checkout / name).resolve() for name in re.findall(r"(?m)^\.+ (.*)$", run.stderr)}
        if all(path.stat().st_mtime < self._began for path in [source, *headers]):
            entry.write_text(json.dumps({self._portable(str(path)): self._digest(path) for path in headers}))
        return Report(source)

    def _key(self, source: Path, command: Sequence[str]) -> str:
        folders = [folder for folder in source.parents if folder.is_relative_to(self._checkout)]
        contents = [self._digest(path) for path in [source, *(folder / ".clang-tidy" for folder in folders)]]
        words = [self._portable(f"{word}/") for word in [str(source), *command]]
        return hashlib.sha256(json.dumps([self._version, contents, words]).encode()).hexdigest()

    def _still_holds(self, entry: Path) -> bool:
        try:
            headers = json.loads(entry.read_text())
        except (OSError, ValueError):
            return False
        return all(self._digest(self._local(name)) == digest for name, digest in headers.items())

    def _digest(self, path: Path) -> str | None:
        if path not in self._digests:
            self._digests[path] = hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
        return self._digests[path]

    def _portable(self, text: str) -> str:
        for mark, place in self._places.items():
            text = text.replace(place, mark)
        return text

    def _local(self, name: str) -> Path:
        for mark, place in self._places.items():
            name = name.replace(mark, place)
        return Path(name)
