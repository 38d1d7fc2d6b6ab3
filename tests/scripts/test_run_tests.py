from pathlib import Path

import run_tests

REPORT = """<testsuites><testsuite>
<testcase name="a"/><testcase name="b"><skipped/></testcase><testcase name="c" status="notrun"/>{}
</testsuite></testsuites>"""


def test_cases_are_counted_by_outcome(tmp_path):
    report = tmp_path / "report.xml"
    report.write_text(REPORT.format("<testcase><failure/></testcase><testcase><error/></testcase>"))
    assert run_tests.tally(report, succeeded=False) == {"passed": 1, "failed": 2, "skipped": 2}


def test_a_runner_that_dies_counts_as_a_failure(tmp_path):
    report = tmp_path / "report.xml"
    assert run_tests.tally(report, succeeded=False) == {"failed": 1}
    report.write_text(REPORT.format(""))
    assert run_tests.tally(report, succeeded=False) == {"passed": 1, "failed": 1, "skipped": 2}


def test_a_path_selects_the_programs_below_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("base/fd_test.cpp", "node/python/lines_test.cpp", "node/procfs/stat_test.cpp"):
        (run_tests.UNIT / name).parent.mkdir(parents=True)
        (run_tests.UNIT / name).touch()
    assert run_tests.unit_programs([Path("tests/unit/node")]) == ["node_procfs", "node_python"]
    assert run_tests.unit_programs([Path("tests/unit/base/fd_test.cpp")]) == ["base"]
