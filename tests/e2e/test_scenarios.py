"""`ranktop why` on the quick subset of tests/scenarios."""

import pytest

from scenarios.labels import all_scenarios
from scenarios.trial import Extras, run_live

QUICK = [scenario for scenario in all_scenarios() if "quick" in scenario.flags]


@pytest.mark.parametrize("scenario", QUICK, ids=lambda scenario: scenario.name)
def test_the_verdict_matches_the_label(lab, scenario):
    trial = run_live(lab, scenario, Extras())
    assert trial.passed, f"{trial}\n{trial.stacks}"
