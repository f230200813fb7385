"""The fields that let a live app keep its names and its Pods."""

import pytest

from tests.support.estates import marks, notes, pod

BARE = "workloads: {web: {defaults: false, image: example/web, %s}}\n"


def test_without_defaults_a_workload_has_only_what_is_written(estate):
    more = "limits: {cpu: 1}, ports: {z: 1, a: 2}, sidecars: {z: {image: z}, a: {image: a}}"
    spec = estate.project("app", BARE % more).objects()["Deployment/app/web"]["spec"]
    assert spec.keys() == {"selector", "template"}
    assert spec["template"]["metadata"] == {"labels": spec["selector"]["matchLabels"]}
    [(field, (main, *others))] = spec["template"]["spec"].items()
    assert (field, others) == ("containers", [{"name": n, "image": n} for n in "za"])
    assert main["resources"] == {"limits": {"cpu": "1"}}
    assert [port["name"] for port in main["ports"]] == ["z", "a"]


def test_without_defaults_a_job_keeps_its_name_and_a_user_adds_no_restriction(estate):
    job = estate.project("app", BARE % "kind: Job, user: 33").objects()["Job/app/web"]
    assert pod(job)["securityContext"] == {"runAsUser": 33}


def test_flux_substitutes_in_everything_but_the_backup_scripts(estate):
    source = {"kind": "Secret", "name": "vars"}
    body = f"flux: {{substituteFrom: [{source}]}}\n"
    body += "claims: {files: {size: 1Gi, durability: recoverable}}"
    objects = estate.project("app", body).objects()
    applier = objects["Kustomization/flux-system/default-app"]
    assert applier["spec"]["postBuild"] == {"substituteFrom": [source]}
    backup = objects["CronJob/app/files-backup"]
    assert notes(backup)["kustomize.toolkit.fluxcd.io/substitute"] == "disabled"


def test_a_manifest_can_be_create_only(estate):
    lease = "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: lock, "
    lease += "annotations: {gitops-render/create-only: 'true'}}}"
    estate.project("app", "manifests: [lease.yaml]").write({"projects/app/lease.yaml": lease})
    assert marks(estate.objects()["Lease/app/lock"]) == {"disabled", "IfNotPresent"}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (BARE % "user: 1000", "refuses a Pod without render's restrictions"),
        ("releases: {db: {chart: 'oci://example.com/db'}}", "has no version"),
        ("releases: {db: {version: 1, chartRef: {kind: OCIRepository, name: db}}}", "already says"),
        (
            "secrets: {key: {existing: true}}\n"
            "workloads: {web: {image: web, namespace: other, envFrom: [{secret: key}]}}",
            "another namespace",
        ),
    ],
)
def test_what_could_not_run_is_refused(estate, body, cause):
    estate.platform("tiers: {default: {podSecurity: restricted}}")
    assert cause in estate.project("app", body).errors()
