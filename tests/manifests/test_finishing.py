"""What depends on a generated object's final form, and so waits for the patches."""

import pytest

from tests.support.estates import marks

SPEC = "projects/app/project.yaml"
DATABASE = """
workloads:
  db:
    kind: StatefulSet
    image: i
    user: 999
    replicas: 2
    claimTemplates: {data: {size: 1Gi, durability: recoverable}}
    mounts: {/data: {claim: data}}
"""
JOB = "workloads: {run: {kind: Job, image: 'i:1', envFrom: [{config: c}]}}\nconfigs: {c: {}}\n"


def of_kind(objects, kind):
    return [body for body in objects.values() if body["kind"] == kind]


@pytest.mark.parametrize("when", ["whenDeleted", "whenScaled"])
@pytest.mark.parametrize(
    "way", ["    spec: %s", "patches: [{target: StatefulSet/db, merge: {spec: %s}}]"]
)
def test_nothing_has_kubernetes_delete_kept_claims(estate, way, when):
    policy = f"{{persistentVolumeClaimRetentionPolicy: {{{when}: Delete}}}}"
    errors = estate.project("app", DATABASE + way % policy).errors()
    assert errors.startswith(f"{SPEC}:13:")
    assert "kept claim 'data-db-0' [marker-against-rule]" in errors
    objects = estate.edit(SPEC, "recoverable", "reconstructible").objects()
    assert marks(objects["StatefulSet/app/db"]) == set()


def test_a_job_is_renamed_by_whatever_could_not_be_updated_and_by_nothing_else(estate):
    def name(spec):
        [job] = of_kind(estate.project("app", spec).objects(), "Job")
        return job["metadata"]["name"]

    label = "{spec: {template: {metadata: {labels: {a: b}}}}}"
    changed = [
        JOB,
        JOB.replace("i:1", "i:2"),
        JOB.replace("c: {}", "c: {values: {A: a}}"),
        JOB.replace("Job,", "Job, spec: {completions: 2},"),
        JOB + f"patches: [{{target: Job/run, merge: {label}}}]",
    ]
    assert len({name(spec) for spec in changed}) == len(changed)
    assert name(JOB.replace("Job,", "Job, paused: true, spec: {backoffLimit: 1},")) == name(JOB)
    estate.commit()
    assert estate.project("app", changed[1]).diff()["findings"] == []
