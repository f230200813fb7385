"""A workload's objects: what runs its Pods, and all that goes with that."""

import pytest

from tests.support.estates import marks, pod

CLAIM = "claims: {data: {size: 1Gi, durability: recoverable}}\n"
MOUNT = "mounts: {/data: {claim: data}}"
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
BARE = "workloads: {web: {defaults: false, image: example/web, %s}}\n"


def of_kind(objects, kind):
    return [body for body in objects.values() if body["kind"] == kind]


def blocking(report):
    return {found["code"] for found in report["findings"] if found["severity"] == "error"}


def test_strategy_follows_the_claim(estate):
    estate.project("app", CLAIM + f"workloads: {{a: {{image: i, {MOUNT}}}, b: {{image: i}}}}")
    objects = estate.objects()
    assert objects["Deployment/app/a"]["spec"]["strategy"] == {"type": "Recreate"}
    rolling = objects["Deployment/app/b"]["spec"]["strategy"]["rollingUpdate"]
    assert rolling.keys() == {"maxSurge", "maxUnavailable"}
    estate.edit("projects/app/project.yaml", "a: {", "a: {replicas: 2, ")
    estate.edit("projects/app/project.yaml", "data: {replicas: 2, ", "data: {")
    assert "2 replicas cannot share" in estate.errors()


def test_adding_siblings_changes_nothing_that_exists(estate):
    before = estate.copy("starter").objects()
    spec = "projects/notes/project.yaml"
    estate.edit(spec, "workloads:\n", "workloads:\n  api: {image: i, ports: {http: 80}}\n")
    estate.edit(spec, "claims:\n", "claims:\n  a: {size: 1Gi, durability: recoverable}\n")
    after = estate.objects()
    changed = [name for name in before if before[name] != after[name]]
    assert changed == []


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
