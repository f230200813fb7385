"""What a Kustomization waits for."""

import pytest

APP = """
    claims: {data: {size: 1Gi, durability: recoverable}}
    workloads: {web: {image: i, mounts: {/data: {claim: data}}}}
    """
CLAIMS_ARE_READY = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "current": "true"}
ISSUER = "apiVersion: cert-manager.io/v1\nkind: Issuer\nmetadata: {name: ca}\n"


def spec_of(estate):
    return estate.objects()["Kustomization/flux-system/default-app"]["spec"]


def patched(spec):
    return APP + f"patches: [{{target: Kustomization/app, merge: {{spec: {spec}}}}}]"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (APP, APP.replace("web", "site")),
        ("workloads: {web: {image: i}}", APP),
        ("workloads: {a: {kind: Job, image: i}}", "workloads: {a: {kind: Job, image: j}}"),
    ],
    ids=["rename", "first claim", "new Job"],
)
def test_the_spec_from_before_a_change_fits_the_objects_after_it(estate, first, second):
    before = spec_of(estate.project("app", first))
    assert before == spec_of(estate.project("app", second))
    assert before["wait"] is True and "healthChecks" not in before
    assert before["healthCheckExprs"] == [CLAIMS_ARE_READY]


@pytest.mark.parametrize(
    "body", ["", APP + "retire: done", "workloads: {a: {image: i, schedule: '@daily'}}"]
)
def test_a_project_that_runs_nothing_waits_for_nothing(estate, body):
    assert not spec_of(estate.project("app", body)).keys() & {"wait", "healthCheckExprs"}


def test_custom_resources_hold_no_dependant_back(estate):
    more = "manifests: [issuer.yaml]\n    secrets: {s: {external: {store: vault, key: k}}}"
    estate.project("app", APP + more).write({"projects/app/issuer.yaml": ISSUER})
    ready = [(each["kind"], each["current"]) for each in spec_of(estate)["healthCheckExprs"]]
    assert ready == [
        ("PersistentVolumeClaim", "true"),
        ("Issuer", "true"),
        ("ExternalSecret", "true"),
    ]


def test_a_patch_says_when_a_kind_is_ready_and_claims_still_hold_nothing_back(estate):
    own = {"apiVersion": "cert-manager.io/v1", "kind": "Issuer", "current": "has(status)"}
    estate.project("app", patched({"healthCheckExprs": [own]}) + "\n    manifests: [issuer.yaml]")
    estate.write({"projects/app/issuer.yaml": ISSUER})
    assert spec_of(estate)["healthCheckExprs"] == [own, CLAIMS_ARE_READY]


def test_health_checks_from_a_patch_are_not_overridden_by_wait(estate):
    own = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "db", "namespace": "other"}
    spec = spec_of(estate.project("app", patched({"healthChecks": [own]})))
    assert "wait" not in spec
    assert spec["healthChecks"] == [own | {"name": "web", "namespace": "app"}, own]
