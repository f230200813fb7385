"""The table of updates that the model is tested with, put to the real API server."""

import pytest

from render.kube.objects import annotations
from render.predict.apiserver.force import unchecked_edits
from render.predict.apiserver.server import ApiServer
from tests.conformance.lab.api import eventually
from tests.conformance.races.repository import isolated
from tests.support.trees import namespace, thing, workload
from tests.support.updates import (
    ACCEPTED,
    INVALID,
    ODD_VALUES,
    OLD_CLASS,
    QUEUES,
    REFUSED,
    SETTING,
    SWEPT,
    UPDATES,
)

OWNER = {"name": "updates", "namespace": "flux-system"}


@pytest.fixture(scope="module", autouse=True)
def _setting(cluster):
    assert cluster.driver.ask("seed", OWNER, SETTING)["error"] == ""
    cluster.await_served(QUEUES)


def volume_for(cluster, claim):
    spec, metadata = claim["spec"], claim["metadata"]
    volume = {
        "capacity": spec["resources"]["requests"],
        "accessModes": spec["accessModes"],
        "storageClassName": spec.get("storageClassName", annotations(claim).get(OLD_CLASS)),
        "claimRef": {"namespace": metadata["namespace"], "name": metadata["name"]},
        "nfs": {"server": "nfs.example.com", "path": "/"},
    }
    name = spec.get("volumeName", metadata["namespace"])
    created = cluster.create(thing("v1", "PersistentVolume", name, namespace=None, spec=volume))
    eventually(lambda: cluster.get(created)["status"]["phase"] == "Available", "the volume")


def is_bound(cluster, claim):
    """A write makes the binder look again, in case it saw the claim before the volume."""
    nudge = {"metadata": {"annotations": {"example.com/nudge": cluster.new_tag()}}}
    return cluster.get(claim)["status"]["phase"] == "Bound" or not cluster.patch(claim, nudge)


@pytest.mark.parametrize("name", UPDATES)
def test_the_api_server_answers_as_the_table_says(cluster, name):
    *bodies, expected = UPDATES[name]
    tag = cluster.new_tag()
    space, live, desired = (isolated(body, tag, ()) for body in (namespace(), *bodies))
    is_claim = live["kind"] == "PersistentVolumeClaim"
    if is_claim:
        volume_for(cluster, live)
    assert cluster.driver.ask("apply", OWNER, [space, live])["error"] == ""
    if is_claim:
        eventually(lambda: is_bound(cluster, live), "the binding")
    answer = cluster.driver.ask("apply", OWNER, [desired])
    found = ACCEPTED if not answer["error"] else INVALID if answer["immutable"] else REFUSED
    assert found == expected, answer["error"]


@pytest.mark.parametrize("field", SWEPT)
def test_no_value_is_called_valid_or_invalid_against_the_api_server(cluster, field):
    """Under force, the first would be a missed loss, and the second a false alarm."""
    live, with_value = SWEPT[field]
    wrong = []
    for value in ODD_VALUES:
        desired = with_value(value)
        tag = cluster.new_tag()
        space, old, new = (isolated(body, tag, ()) for body in (namespace(), live, desired))
        assert cluster.driver.ask("apply", OWNER, [space, old])["error"] == ""
        answer = cluster.driver.ask("apply", OWNER, [new])
        refusal = ApiServer([], []).refusal(live, desired)
        is_invalid = bool(refusal and refusal.invalid)
        is_known = refusal.sure if refusal else not unchecked_edits(live, desired)
        if is_known and is_invalid != bool(answer["error"] and answer["immutable"]):
            wrong.append((value, refusal, answer["error"]))
    assert wrong == []


@pytest.mark.parametrize(("amount", "is_refused"), [("25%", True), (1, False)])
def test_only_a_rolling_update_that_drifts_prepares_the_switch_to_recreate(
    cluster, amount, is_refused
):
    tag = cluster.new_tag()
    rolling = {"rollingUpdate": {"maxSurge": amount, "maxUnavailable": amount}}
    merges = [
        namespace(),
        workload(),
        workload(strategy=rolling),
        workload(strategy={"type": "Recreate"}),
    ]
    answers = [cluster.driver.ask("apply", OWNER, [isolated(body, tag, ())]) for body in merges]
    assert [bool(answer["error"]) for answer in answers] == [False, False, False, is_refused]
