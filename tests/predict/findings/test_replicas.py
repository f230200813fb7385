"""An autoscaler that takes over a fixed count."""

import pytest

WEB = "workloads: {web: {image: i, kind: %s, replicas: %s}}"


def findings(estate, kind, before, after):
    estate.project("app", WEB % (kind, before)).ok("build")
    estate.commit()
    return estate.project("app", WEB % (kind, after)).diff()["findings"]


@pytest.mark.parametrize("kind", ["Deployment", "StatefulSet"])
def test_the_drop_to_one_pod_is_announced(estate, kind):
    [found] = findings(estate, kind, 8, "{min: 8, max: 20}")
    assert (found["code"], found["severity"]) == ("replicas-reset", "warning")
    assert "its 8 Pods drop to one" in found["message"]


@pytest.mark.parametrize(
    ("before", "after"),
    [(1, "{min: 2, max: 4}"), ("{max: 3}", "{max: 4}"), ("{max: 3}", 2), (8, 1)],
)
def test_no_other_change_of_the_count_is(estate, before, after):
    assert findings(estate, "Deployment", before, after) == []
