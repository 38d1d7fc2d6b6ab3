"""The checks of ./dev lint, and ./dev format."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import layers
import tidy

CHECKOUT = Path(__file__).resolve().parents[1]
CACHE = Path(os.environ["RANKTOP_DEV_CACHE"])


class MissingToolError(Exception):
    pass


def files(*suffixes: str) -> list[Path]:
    folders = ("src", "tests", "bench", "scripts", "python")
    return sorted(path for folder in folders for path in Path(folder).rglob("*") if path.suffix in suffixes)


def cxx_files() -> list[Path]:
    return files(".c", ".cpp", ".h", ".hpp")


def tool(name: str) -> str:
    """Versions disagree, so the pinned one comes first: clang-format's 19, and the others' environments."""
    pinned = CACHE / "envs" / ("tidy" if name == "clang-tidy" else "lint") / "bin"
    found = shutil.which(name, path=pinned) or shutil.which(f"{name}-19") or shutil.which(name)
    if not found:
        raise MissingToolError(f"{name} is not installed; ./dev gets it with micromamba, mamba or conda")
    return found


def succeeds(name: str, *arguments: str | Path) -> bool:
    return subprocess.run([tool(name), *arguments]).returncode == 0


def check_includes(_: Path) -> bool:
    found = list(layers.violations(CHECKOUT / "src", layers.TABLE))
    for message in found:
        print(message)
    return not found


def check_format(_: Path) -> bool:
    return succeeds("clang-format", "--dry-run", "--Werror", *cxx_files())


def check_ruff(_: Path) -> bool:
    python = files(".py")
    return succeeds("ruff", "check", "-q", *python) & succeeds("ruff", "format", "-q", "--diff", *python)


def check_mypy(_: Path) -> bool:
    def typed(path: Path) -> bool:
        if path.is_relative_to("tests"):
            return path.is_relative_to("tests/support") and not path.name.startswith("test_")
        return True

    return succeeds("mypy", "--no-error-summary", "--cache-dir", CACHE / "mypy", *filter(typed, files(".py")))


def check_shell(_: Path) -> bool:
    return succeeds("shellcheck", "--external-sources", "dev", ".ci/run", "tests/lab/lab", *files(".sh"))


def check_tidy(build: Path) -> bool:
    known = tidy.compile_flags(build)
    compiler = next(iter(known.values()))[0]
    paths = [CHECKOUT / path for path in files(".c", ".cpp")]
    # The build does not know the programs of tests/targets: the tests that run them compile them.
    standards = {".c": "-std=gnu17", ".cpp": "-std=c++23"}
    mpi = [f"-isystem{folder}" for folder in Path("/usr/lib").glob("*/openmpi/include")]
    library = f"-I{CHECKOUT}/src/dist/include"
    nvml = [f"-isystem{folder}" for folder in CACHE.glob("envs/nvml/targets/*/include")]
    sources = {
        path: known.get(path, [compiler, standards[path.suffix], *mpi, *nvml, library]) for path in paths
    }

    failed = cached = 0
    for report in tidy.Tidy(tool("clang-tidy"), CHECKOUT, build, CACHE / "tidy").check(sources):
        failed += bool(report.findings)
        cached += report.cached
        if not report.cached:
            print(report.findings or f"  {report.source.relative_to(CHECKOUT)}")
    print(f"  {len(sources)} files, {cached} unchanged since they passed, {failed} with findings")
    return failed == 0


# Quickest first. Each takes the build folder.
CHECKS: dict[str, Callable[[Path], bool]] = {
    "includes": check_includes,
    "format": check_format,
    "ruff": check_ruff,
    "mypy": check_mypy,
    "shell": check_shell,
    "tidy": check_tidy,
}


def reformat(_: Path) -> bool:
    return (
        succeeds("clang-format", "-i", *cxx_files())
        & succeeds("ruff", "check", "-q", "--select", "I", "--fix", *files(".py"))
        & succeeds("ruff", "format", "-q", *files(".py"))
    )


def passes(name: str, step: Callable[[Path], bool], build: Path) -> bool:
    print(f"lint: {name}")
    try:
        return step(build)
    except MissingToolError as error:
        print(error)
        return False


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", usage=f"%(prog)s [{' | '.join(CHECKS)}]...")
    parser.add_argument("--reformat", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("checks", nargs="*", help="all, if none is named")
    arguments = parser.parse_args()
    if unknown := set(arguments.checks) - CHECKS.keys():
        parser.error(f"no such check: {', '.join(sorted(unknown))}")

    chosen = {name: CHECKS[name] for name in arguments.checks or CHECKS}
    steps = {"reformat": reformat} if arguments.reformat else chosen
    failed = [name for name, step in steps.items() if not passes(name, step, arguments.build)]
    print(f"lint: failed: {', '.join(failed)}" if failed else "lint: clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
