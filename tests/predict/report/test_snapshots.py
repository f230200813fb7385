"""Every word of the reports of the plain, transformed and Helm scenarios."""

import pytest

from tests.support.commands import program
from tests.support.scenarios import scenarios


def reports(scenario, folder):
    result = scenario.diff(folder, "--save", "text:report.txt", "--save", "markdown:report.md")
    saved = ((folder / name).read_text(encoding="utf-8") for name in ("report.txt", "report.md"))
    return "\n".join([*saved, result.out])


@pytest.mark.parametrize("scenario", scenarios("plain"), ids=lambda scenario: scenario.name)
def test_plain_reports(scenario, tmp_path, snapshot):
    assert reports(scenario, tmp_path) == snapshot


@pytest.mark.parametrize("scenario", scenarios("transformed"), ids=lambda scenario: scenario.name)
def test_transformed_reports(scenario, tmp_path, snapshot):
    program("kustomize")
    assert reports(scenario, tmp_path) == snapshot


@pytest.mark.parametrize("scenario", scenarios("helm"), ids=lambda scenario: scenario.name)
def test_helm_reports(scenario, tmp_path, snapshot):
    program("helm")
    assert reports(scenario, tmp_path) == snapshot
