import json

import pytest

from tests.support.loading import verdict
from tests.support.releases import KEEP, installing, judge_releases, with_chart
from tests.support.trees import app, claim, secret, stateful_set


def templating(body, tree=None, **metadata):
    """A repository whose chart has the object as a template of its own."""
    files = {"templates/own.yaml": json.dumps(body)}
    return with_chart(tree or app(installing()), files, **metadata)


@pytest.mark.parametrize(
    ("version", "errors"), [("1.0.0", {"mark-never-lands pg"}), ("1.0.1", set())]
)
def test_keep_in_a_chart_lands_only_with_a_new_version(version, errors):
    result = verdict(templating(claim()), templating(claim(notes=KEEP), version=version))
    assert result.alarms == result.errors == errors


def test_keep_from_the_values_lands_while_an_edit_of_the_chart_waits():
    base = with_chart(app(installing(claim())))
    result = verdict(base, with_chart(app(installing(claim(notes=KEEP))), {"README.md": "Wiki"}))
    assert (result.alarms, result.notes) == (set(), {"change-skipped wiki"})


@pytest.mark.parametrize(
    ("data", "warns"), [([claim()], True), ([stateful_set()], True), ([], False)]
)
def test_a_random_password_matters_where_data_outlives_it(data, warns):
    drawn = secret(stringData={"password": "{{ randAlphaNum 9 }}"})
    base, head = (templating(drawn, app(installing(*data, tag=tag))) for tag in "12")
    assert verdict(base, head).alarms == ({"secret-regenerated key"} if warns else set())


def test_only_a_new_release_on_a_shared_record_blocks():
    sharing = app(installing(), installing(name="new", releaseName="wiki"))
    assert judge_releases(app(installing()), sharing).errors == {"two-owners new"}
    assert judge_releases(sharing, sharing).alarms == set()
