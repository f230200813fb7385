import pytest

from tests.support.loading import judge
from tests.support.trees import app, edited, release, thing

WIDGET = thing("example.com/v1", "Widget", "w", spec={"replicas": 1})
STORING = edited(WIDGET, "spec.server.persistence", "on")


def test_an_unknown_kind_is_a_warning_when_it_goes():
    assert judge(app(WIDGET), app()).warnings == {"not-analysed w"}
    monitor = thing("monitoring.coreos.com/v1", "ServiceMonitor", "m")
    assert judge(app(monitor), app()).verdict.findings == ()


@pytest.mark.parametrize(
    ("before", "after", "is_complete"),
    [
        (WIDGET, edited(WIDGET, "spec.replicas", 2), True),
        (STORING, edited(STORING, "metadata.labels.team", "a"), True),
        (STORING, edited(STORING, "spec.replicas", 2), False),
        (STORING, WIDGET, False),
        (WIDGET | {"kind": "Database"}, WIDGET | {"kind": "Database", "spec": {}}, False),
    ],
)
def test_an_edit_of_an_unknown_kind_is_named_if_it_shows_storage(before, after, is_complete):
    result = judge(app(before), app(after))
    assert (result.alarms, result.verdict.complete) == (set(), is_complete)


def test_a_release_that_is_pointed_at_another_cluster_is_a_warning():
    moved = release(kubeConfig={"secretRef": {"name": "other"}})
    assert "another cluster" in str(judge(app(release()), app(moved)).verdict.findings)
