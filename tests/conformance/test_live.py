"""`--live` through the real kubectl, on a real API server, under the documented least role."""

import json

import pytest

from render.predict.start.live.kubectl import PAGE_SIZE
from tests.support.live import settled
from tests.support.live_cases import CASES
from tests.support.live_plane import live_plane
from tests.support.scenarios import LOST, scenarios

SCENARIOS = {scenario.name: scenario for scenario in scenarios("plain")}
LIVE = ("--live", "least")
NOT_MADE_BY_ONE_APPLY = {
    "keep_live_then_uninstalled",
    "keep_annotated_by_hand_then_uninstalled",
    "keep_is_stored_although_git_has_dropped_it",
    "release_has_not_acted_on_its_spec",
}
"""They set `managedFields` or `generation`, which are the server's. live/ plays their histories."""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with live_plane(tmp_path_factory.mktemp("live")) as plane:
        yield plane


@pytest.fixture
def plane(running, monkeypatch):
    """After each test, the server's own log must show that the user has only listed."""
    monkeypatch.setenv("KUBECONFIG", str(running.kubeconfig))
    monkeypatch.setenv("KUBECACHEDIR", str(running.plane.folder / "cache"))
    yield running
    for request in running.requests():
        resource = request.get("objectRef", {}).get("resource")
        assert request["verb"] == ("list" if resource else "get"), request
        assert resource != "secrets"
        assert not resource or f"limit={PAGE_SIZE}" in request["requestURI"]


def losses(result):
    changes = result.json["changes"]
    return result.status, {(c["id"], c["certain"]) for c in changes if c["action"] in LOST}


@pytest.mark.parametrize("name", sorted(CASES.keys() - NOT_MADE_BY_ONE_APPLY))
def test_the_cluster_tells_what_git_cannot(name, plane, tmp_path):
    with plane.holding(CASES[name].cluster):
        assert CASES[name].faults(tmp_path, *LIVE) == []


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_settled_cluster_loses_what_the_base_tree_does(name, plane, tmp_path):
    scenario = SCENARIOS[name]
    with plane.holding(settled(scenario.before)):
        live = scenario.diff(tmp_path, *LIVE)
    assert live.status < 2, live.err
    assert [one["judgedFrom"] for one in live.json["coverage"]] == ["cluster"]
    assert losses(live) == losses(scenario.diff(tmp_path))


def test_a_forbidden_kind_makes_the_report_incomplete(plane, tmp_path):
    case, kubectl = CASES["mark_merge_skipped"], plane.plane.kubectl
    rules = json.loads(kubectl("get", "clusterrole/render-live", "--output=json").stdout)["rules"]
    role = {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole"}
    role["metadata"] = {"name": "render-live"}
    plane.patch(role, {"rules": [rules[0] | {"resources": ["namespaces"]}, *rules[1:]]})
    try:
        with plane.holding(case.cluster):
            report = case.diff(tmp_path, *LIVE).json
    finally:
        plane.patch(role, {"rules": rules})
    assert not report["complete"]
    assert "may not list persistentvolumeclaims and persistentvolumes" in str(report["findings"])


def test_a_cluster_without_this_repository_and_an_unknown_context_are_refused(plane, tmp_path):
    case = CASES["mark_merge_skipped"]
    empty, unknown = case.diff(tmp_path, *LIVE), case.diff(tmp_path, "--live", "none")
    assert (empty.status, unknown.status) == (2, 2)
    assert "[wrong-cluster]" in empty.err
    assert "[cluster-unreadable]" in unknown.err
