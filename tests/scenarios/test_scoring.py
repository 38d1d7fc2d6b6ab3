"""The labels, and the arithmetic behind the score."""

import pytest

from scenarios.labels import LAUNCHERS, PROGRAMS, VERDICTS, all_scenarios, read_scenario
from scenarios.scoring import Answer, odd_one_out


def labelled(folder, label):
    path = folder / "job.c"
    path.write_text(f"// A story.\n// label: {label}\n")
    return read_scenario(path)


def snapshot(lines):
    frames = {ranks: [{"function": "f", "file": "a.py", "line": line}] for ranks, line in lines.items()}
    return {"groups": [{"ranks": ranks, "frames": stack} for ranks, stack in frames.items()]}


def test_every_program_has_a_label():
    unlabelled = {path.name for path in PROGRAMS.iterdir() if path.is_file() and not read_scenario(path)}
    assert unlabelled == {"stage.py", "stage.h", "outsider.py"}


def test_a_third_of_the_suite_works_and_the_quick_ones_cover_it():
    scenarios = all_scenarios()
    assert 3 * sum(scenario.verdict != "hung" for scenario in scenarios) >= len(scenarios)
    quick = [scenario for scenario in scenarios if "quick" in scenario.flags]
    assert {scenario.verdict for scenario in quick} == set(VERDICTS)
    assert {scenario.launcher for scenario in quick} == set(LAUNCHERS)


@pytest.mark.parametrize("fault", ["certian", "size=0", "hosts=3", "verdict=stuck", "launcher=lsf", "rank=1"])
def test_a_faulty_label_is_refused(tmp_path, fault):
    with pytest.raises(ValueError, match=r"job\.c"):
        labelled(tmp_path, f"launcher=mpich size=4 verdict=hung {fault}")


def test_verdict_culprits_and_confidence_all_count(tmp_path):
    hung = labelled(tmp_path, "launcher=mpich size=4 verdict=hung culprits=0-1,3|none")
    assert Answer("hung", frozenset({0, 1, 3})).right(hung)
    assert Answer("hung").right(hung)
    assert not Answer("hung", frozenset({0, 1})).right(hung)
    assert not Answer("healthy").right(hung)
    assert Answer("hung", certain=True).wrongly_certain(hung)
    proven = labelled(tmp_path, "launcher=mpich size=4 verdict=hung culprits=2 certain")
    assert not Answer("hung", frozenset({2}), certain=True).wrongly_certain(proven)
    assert Answer("hung", frozenset({1}), certain=True).wrongly_certain(proven)
    assert not Answer("hung").false_alarm(proven)
    assert Answer("hung").false_alarm(labelled(tmp_path, "launcher=mpich size=4 verdict=slow culprits=2"))


@pytest.mark.parametrize(
    ("lines", "blamed"), [({"0-3": 5}, []), ({"0,2-3": 5, "1": 9}, [1]), ({"0": 5, "1": 9}, [0, 1])]
)
def test_the_baseline_blames_the_minority_of_a_still_job(lines, blamed):
    assert odd_one_out(snapshot(lines), snapshot(lines)) == Answer("hung", frozenset(blamed))
    assert odd_one_out(snapshot({"0-3": 1}), snapshot(lines)) == Answer("healthy")
