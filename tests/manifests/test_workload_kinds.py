"""StatefulSets, DaemonSets, Jobs and autoscalers, and the rules that reach them."""

import pytest

from tests.support.estates import marks, pod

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


def blocking(report):
    return {found["code"] for found in report["findings"] if found["severity"] == "error"}


def test_each_replicas_claim_is_kept_and_backed_up_beside_its_own_pod(estate):
    objects = estate.project("app", DATABASE).objects()
    spec = objects["StatefulSet/app/db"]["spec"]
    assert set(spec["persistentVolumeClaimRetentionPolicy"].values()) == {"Retain"}
    assert "volumes" not in spec["template"]["spec"]
    for name in ("db-0", "db-1"):
        claim = objects[f"PersistentVolumeClaim/app/data-{name}"]
        assert marks(claim) == {"disabled"}
        assert spec["volumeClaimTemplates"] == [
            {"metadata": {"name": "data"}, "spec": claim["spec"]}
        ]
        backup = pod(objects[f"CronJob/app/data-{name}-backup"])
        assert f"'statefulset.kubernetes.io/pod-name': '{name}'" in str(backup["affinity"])
        assert backup["securityContext"]["runAsUser"] == 999


def test_a_replicas_claim_grows_and_goes_under_its_own_name(estate):
    before = estate.project("app", DATABASE).objects()["StatefulSet/app/db"]
    estate.commit()
    estate.edit(SPEC, "size: 1Gi", "size: 2Gi")
    assert "apply-rejected" in blocking(estate.diff())
    fewer = DATABASE.replace("replicas: 2", "replicas: 1")
    assert estate.project("app", fewer).diff()["blocked"]
    named = "claims: {data-db-1: {size: 2Gi, durability: recoverable%s}}"
    assert estate.project("app", DATABASE + named % "").objects()["StatefulSet/app/db"] == before
    estate.merge()
    estate.project("app", fewer + named % ", retire: scaled down").merge()
    estate.project("app", fewer).merge()


def test_pausing_keeps_every_replicas_claim(estate):
    objects = estate.project("app", DATABASE + "    paused: true").objects()
    assert objects["StatefulSet/app/db"]["spec"]["replicas"] == 0
    assert "PersistentVolumeClaim/app/data-db-1" in objects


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


def test_a_mistake_in_a_template_is_reported_at_the_template(estate):
    errors = estate.project("app", DATABASE.replace("recoverable", "irreplaceable")).errors()
    assert errors.startswith(f"{SPEC}:11:52: claim 'data-db-0' is irreplaceable")


def test_a_backup_follows_a_sidecar_and_the_pods_placement(estate):
    estate.project(
        "app",
        """
        claims: {data: {size: 1Gi, durability: recoverable}}
        workloads:
          w:
            image: i
            pod: {nodeSelector: {disk: ssd}, tolerations: [{key: a, operator: Exists}]}
            sidecars: {s: {image: j, user: 7, group: 8, mounts: {/d: {claim: data}}}}""",
    )
    objects = estate.objects()
    workload, backup = objects["Deployment/app/w"], pod(objects["CronJob/app/data-backup"])
    assert workload["spec"]["strategy"] == {"type": "Recreate"}
    assert {"runAsUser": 7, "runAsGroup": 8}.items() <= backup["securityContext"].items()
    assert backup["tolerations"] == pod(workload)["tolerations"]
    assert backup["nodeSelector"] == {"disk": "ssd"}
    assert "podAffinity" in backup["affinity"]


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


def test_dependants_wait_for_a_job_whose_sidecars_end_with_it(estate):
    estate.project("app", JOB.replace("Job,", "Job, sidecars: {proxy: {image: j}},"))
    objects = estate.objects()
    [job] = of_kind(objects, "Job")
    assert objects["Kustomization/flux-system/default-app"]["spec"]["wait"] is True
    assert [c["restartPolicy"] for c in pod(job)["initContainers"]] == ["Always"]
    assert len(pod(job)["containers"]) == 1


def test_an_autoscaler_owns_the_replicas_until_the_workload_is_paused(estate):
    estate.project("app", "workloads: {w: {image: i, replicas: {min: 2, max: 6, cpu: 70}}}")
    objects = estate.objects()
    assert "replicas" not in objects["Deployment/app/w"]["spec"]
    scaler = objects["HorizontalPodAutoscaler/app/w"]["spec"]
    assert (scaler["minReplicas"], scaler["maxReplicas"]) == (2, 6)
    assert scaler["metrics"][0]["resource"]["target"]["averageUtilization"] == 70
    assert objects["PodDisruptionBudget/app/w"]["spec"]["maxUnavailable"] == 1
    objects = estate.edit(SPEC, "image: i", "image: i, paused: true").objects()
    assert objects["Deployment/app/w"]["spec"]["replicas"] == 0
    assert not of_kind(objects, "HorizontalPodAutoscaler")


@pytest.mark.parametrize(
    ("fields", "strategy"),
    [
        ("spec: {strategy: {type: Recreate}}", {"type"}),
        ("mounts: {/d: {existingClaim: c}}", {"type"}),
        ("mounts: {/d: {existingClaim: c}}, replicas: 2", {"type", "rollingUpdate"}),
        (
            "mounts: {/d: {existingClaim: c}}, spec: {strategy: {rollingUpdate: {maxSurge: 1}}}",
            {"type", "rollingUpdate"},
        ),
    ],
)
def test_a_strategy_is_whole(estate, fields, strategy):
    objects = estate.project("app", f"workloads: {{w: {{image: i, {fields}}}}}").objects()
    assert objects["Deployment/app/w"]["spec"]["strategy"].keys() == strategy


def test_a_retired_project_keeps_nothing_of_its_workloads_but_their_claims(estate):
    estate.copy("workloads")
    for name in ("media", "queue", "probe", "legacy"):
        estate.edit(f"projects/{name}/project.yaml", "\nworkloads:", "\nretire: done\nworkloads:")
    assert {body["kind"] for body in estate.objects().values()} == {
        *("Kustomization", "Namespace", "PersistentVolumeClaim", "ConfigMap", "Secret"),
        *("ExternalSecret", "Password", "HelmRelease", "OCIRepository"),
    }
