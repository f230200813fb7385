import pytest

from tests.support.loading import judge
from tests.support.trees import (
    MARK,
    app,
    claim,
    stateful_set,
    thing,
)


def scaled(autoscaler=None, **spec):
    objects = [stateful_set(retention={"whenScaled": "Delete"}, **spec)]
    if autoscaler:
        target = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db"}
        limits = dict(zip(("minReplicas", "maxReplicas"), autoscaler, strict=True))
        spec = {"scaleTargetRef": target} | limits
        objects.append(thing("autoscaling/v2", "HorizontalPodAutoscaler", "scaler", spec=spec))
    return app(*objects)


@pytest.mark.parametrize(
    ("policy", "replicas", "alarms"),
    [("Delete", 1, {"data-loss db"}), ("Delete", 3, set()), ("Retain", 1, set())],
)
def test_scaling_down_can_delete_claims(policy, replicas, alarms):
    base, head = (
        app(stateful_set(retention={"whenScaled": policy}, replicas=n)) for n in (2, replicas)
    )
    assert judge(base, head).alarms == alarms


@pytest.mark.parametrize(
    ("base", "head", "loses"),
    [
        (scaled(replicas=2), scaled(replicas=2, ordinals={"start": 1}), True),
        (scaled(replicas=2, ordinals={"start": 1}), scaled(replicas=3), False),
        (scaled(replicas=1), scaled(), False),
        (scaled(replicas=3), scaled((3, 5)), True),
        (scaled(replicas=3), scaled((3, 5), replicas=3), False),
        (scaled((2, 5)), scaled((1, 5)), True),
        (scaled((2, 5)), scaled((3, 9)), False),
        (scaled((2, 5)), scaled(), False),
        (scaled((2, 5)), scaled(replicas=2), True),
    ],
)
def test_each_way_to_scale_down(base, head, loses):
    assert judge(base, head).errors == ({"data-loss db"} if loses else set())


def test_a_set_takes_a_claim_along_only_under_its_live_policy():
    own, owning = claim("data-db-0", MARK), stateful_set(retention={"whenDeleted": "Delete"})
    assert judge(app(own, owning), app(own)).actions["data-db-0"] == "recreated"
    assert "data-db-0" not in judge(app(own, stateful_set()), app(own)).actions
