import pytest

from tests.support.commands import program
from tests.support.scenarios import holds, scenarios


def unmet(scenario, folder):
    result = scenario.diff(folder)
    assert result.status in (0, 1), result.err
    return [expectation for expectation in scenario.expectations if not holds(expectation, result)]


@pytest.mark.parametrize("scenario", scenarios("plain"), ids=lambda scenario: scenario.name)
def test_plain_scenario(scenario, tmp_path):
    assert unmet(scenario, tmp_path) == []


@pytest.mark.parametrize(
    "scenario", scenarios("transformed") + scenarios("effects"), ids=lambda scenario: scenario.name
)
def test_transformed_scenario(scenario, tmp_path):
    program("kustomize")
    assert unmet(scenario, tmp_path) == []


@pytest.mark.parametrize(
    "scenario", scenarios("helm") + scenarios("resource_sets"), ids=lambda scenario: scenario.name
)
def test_templated_scenario(scenario, tmp_path):
    program("helm")
    assert unmet(scenario, tmp_path) == []
