"""./dev test: builds and runs the unit tests and pytest's, and ends with one total.

Usage: run_tests.py BUILD_FOLDER UNIT_TESTS_BUILD_FOLDER [tests/unit[/FOLDER]...] [PYTEST_ARGUMENT...]
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

UNIT = Path("tests/unit")

# Keys: passed, failed, skipped.
Tally = Counter[str]


def outcomes(report: Path) -> list[tuple[str, str]]:
    """The name and outcome of each case in a JUnit report; none if the report was never finished."""
    try:
        cases = list(ElementTree.parse(report).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        return []

    def outcome(case: ElementTree.Element) -> str:
        tags = {child.tag for child in case}
        if tags & {"failure", "error"}:
            return "failed"
        return "skipped" if "skipped" in tags or case.get("status") == "notrun" else "passed"

    return [(case.get("name", ""), outcome(case)) for case in cases]


def tally(report: Path, succeeded: bool) -> Tally:
    """A runner that fails without blaming a case, as in a crash, counts as one failure."""
    counts = Counter(outcome for _, outcome in outcomes(report))
    if not succeeded and not counts["failed"]:
        counts["failed"] = 1
    return counts


def unit_programs(selection: Sequence[Path]) -> list[str]:
    """ctest's names for the programs that hold the selected files and folders."""
    tests = [
        test for test in UNIT.rglob("*_test.cpp") if any(test.is_relative_to(path) for path in selection)
    ]
    return sorted({"_".join(test.parent.relative_to(UNIT).parts) for test in tests})


def run_ctest(build: Path, programs: Sequence[str], reports: Path) -> Tally:
    summary = reports / "ctest.xml"
    command = ["ctest", "--test-dir", str(build), "--output-on-failure", "--output-junit", str(summary)]
    command += ["-j", str(len(os.sched_getaffinity(0))), "-R", f"^({'|'.join(programs)})$"]
    settings = {"GTEST_OUTPUT": f"xml:{reports}/", "UBSAN_OPTIONS": "print_stacktrace=1"}
    subprocess.run(command, env=os.environ | settings)
    ran = dict(outcomes(summary))
    return sum((tally(reports / f"test_{name}.xml", ran.get(name) == "passed") for name in programs), Tally())


def run_pytest(arguments: Sequence[str], reports: Path) -> Tally:
    report = reports / "pytest.xml"
    # The tests mostly wait, and each worker has a lab of its own. A selection may ask for workers itself.
    workers = [] if arguments else ["-n", str(min(len(os.sched_getaffinity(0)) + 1, 8))]
    run = subprocess.run([sys.executable, "-m", "pytest", f"--junit-xml={report}", *workers, *arguments])
    return tally(report, run.returncode == 0)


def main(build: Path, unit_build: Path, selection: Sequence[str]) -> int:
    for_pytest = [word for word in selection if not Path(word).is_relative_to(UNIT)]
    units = [Path(word) for word in selection if word not in for_pytest] if selection else [UNIT]
    if empty := [str(path) for path in units if not unit_programs([path])]:
        print(f"dev: no unit tests in {', '.join(empty)}", file=sys.stderr)
        return 2
    programs = unit_programs(units)
    with_pytest = bool(for_pytest) or not selection

    wanted = [(build, ["all"] if with_pytest else []), (unit_build, [f"test_{name}" for name in programs])]
    for folder, targets in wanted:
        if targets and subprocess.run(["ninja", "-C", folder, *targets]).returncode != 0:
            return 1

    total = Tally()
    with tempfile.TemporaryDirectory(prefix="ranktop-reports-") as reports:
        if programs:
            total += run_ctest(unit_build, programs, Path(reports))
        if with_pytest:
            total += run_pytest(for_pytest, Path(reports))
    print(f"\n{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
