"""The scenarios on what is found, built and left unread."""

import pytest

from tests.support.commands import program
from tests.support.scenarios import holds, scenarios


@pytest.mark.parametrize("scenario", scenarios("loading"), ids=lambda scenario: scenario.name)
def test_loading_scenario(scenario, tmp_path):
    program("helm")
    program("kustomize")
    result = scenario.diff(tmp_path)
    assert result.status in (0, 1), result.err
    assert [claim for claim in scenario.expectations if not holds(claim, result)] == []
