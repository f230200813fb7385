"""The backup Pod follows the Pod that mounts the claim, whatever made that Pod."""

import textwrap

import pytest

from tests.support.estates import pod

CLAIM = "claims:\n  data: {size: 5Gi, durability: recoverable%s}\n"
STATEFUL_SET = """
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: db}
    spec:
      replicas: 1
      selector: {matchLabels: {app: db}}
      template:
        metadata: {labels: {app: db}}
        spec:
          securityContext: {runAsUser: 999, fsGroup: 998, supplementalGroups: [5]}
          containers:
            - {name: reader, image: i, securityContext: {runAsUser: 7},
               volumeMounts: [{name: d, mountPath: /d, readOnly: true}]}
            - {name: db, image: i, volumeMounts: [{name: d, mountPath: /d}]}
          volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]
    """
PATCHED = """
workloads:
  web: {image: i, mounts: {/d: {claim: data}}}
patches:
  - target: Deployment/web
    merge:
      spec:
        template:
          spec:
            nodeSelector: {gpu: "true"}
            tolerations: [{key: gpu, operator: Exists}]
            securityContext: {runAsUser: 1000, runAsGroup: 100, fsGroup: 100}
"""
RELEASE = """
releases:
  app:
    chart: oci://registry.example.com/charts/app
    version: 1.0.0
    values: {persistence: {existingClaim: data}}
"""


@pytest.fixture
def raw(estate):
    estate.project("app", CLAIM % "" + "manifests: [db.yaml]")
    return estate.write({"projects/app/db.yaml": STATEFUL_SET})


def backup_pod(estate, claim="data"):
    return pod(estate.objects()[f"CronJob/app/{claim}-backup"])


def identity(spec):
    return [spec["securityContext"].get(key) for key in ("runAsUser", "runAsGroup", "fsGroup")]


def beside(spec):
    terms = spec.get("affinity", {}).get("podAffinity", {}).values()
    return [term["labelSelector"]["matchLabels"] for [term] in terms]


def test_it_follows_a_manifests_writer_and_mounts_read_only(raw):
    spec = backup_pod(raw)
    assert (identity(spec), beside(spec)) == ([999, 999, 998], [{"app": "db"}])
    assert spec["securityContext"]["supplementalGroups"] == [5]
    assert spec["volumes"][0]["persistentVolumeClaim"] == {"claimName": "data", "readOnly": True}
    assert "warning" not in raw.ok("build").err


def test_it_follows_the_one_replica_whose_claim_it_is(raw):
    raw.edit("projects/app/project.yaml", "  data:", "  d-db-1:")
    template = "volumeClaimTemplates: [{metadata: {name: d}}]\n  replicas:"
    raw.edit("projects/app/db.yaml", "replicas:", template)
    assert beside(backup_pod(raw, "d-db-1")) == [], "there is no such Pod to wait for"
    raw.edit("projects/app/db.yaml", "replicas: 1", "replicas: 2")
    spec = backup_pod(raw, "d-db-1")
    assert beside(spec) == [{"statefulset.kubernetes.io/pod-name": "db-1"}]


@pytest.mark.parametrize("dump", ["", ", dump: {workload: web, command: [x]}"])
def test_it_follows_patches_and_so_does_a_restore(estate, restore, dump):
    estate.project("app", CLAIM % dump + PATCHED)
    for spec in (backup_pod(estate), pod(restore("app/data"))):
        assert identity(spec) == [1000, 100, 100]
        assert beside(spec) == [{"gitops-render/workload": "web"}]
        assert spec["nodeSelector"] == {"gpu": "true"}
        assert spec["tolerations"] == [{"key": "gpu", "operator": "Exists"}]


def test_it_follows_a_sidecar_and_the_pods_own_fields(estate):
    body = """
        workloads:
          web:
            image: i
            pod: {tolerations: [{key: storage, operator: Exists}]}
            sidecars: {sync: {image: j, user: 1234, mounts: {/d: {claim: data}}}}
        """
    spec = backup_pod(estate.project("app", CLAIM % "" + textwrap.dedent(body)))
    assert (identity(spec)[0], beside(spec)) == (1234, [{"gitops-render/workload": "web"}])
    assert spec["tolerations"] == [{"key": "storage", "operator": "Exists"}]


def test_a_patch_on_the_backup_reaches_the_restore(estate, restore):
    keys = "{volumes: [{name: k, secret: {secretName: k}}], containers: [%s]}" % (  # noqa: UP031
        "{name: local, volumeMounts: [{name: k, mountPath: /k}]}"
    )
    merge = "{spec: {jobTemplate: {spec: {template: {spec: " + keys + "}}}}}"
    estate.project(
        "app", CLAIM % "" + f"patches: [{{target: CronJob/data-backup, merge: {merge}}}]"
    )
    spec = pod(restore("app/data"))
    assert {"name": "k", "mountPath": "/k"} in spec["containers"][0]["volumeMounts"]
    assert {"name": "k", "secret": {"secretName": "k"}} in spec["volumes"]


def test_a_restore_gives_no_group_to_files_whose_pod_gives_none(raw, restore):
    raw.edit("projects/app/db.yaml", " fsGroup: 998,", "")
    assert identity(backup_pod(raw)) == [999, 999, 999]
    spec = pod(restore("app/data"))
    assert identity(spec) == [999, 999, None]
    assert spec["securityContext"]["supplementalGroups"] == [5, 999]


def test_a_restore_into_another_claim_follows_that_claims_pod(estate, restore):
    other = "  other: {size: 1Gi, durability: reconstructible}\n"
    estate.project("app", CLAIM % "" + other + PATCHED.replace("claim: data", "claim: other"))
    assert identity(backup_pod(estate)) == [65532] * 3
    spec = pod(restore("app/data", "--into", "other"))
    assert (identity(spec), spec["nodeSelector"]) == ([1000, 100, 100], {"gpu": "true"})


def test_an_image_user_must_be_named(raw):
    raw.edit("projects/app/db.yaml", "runAsUser: 999, ", "")
    assert "StatefulSet/db runs as its image's user" in raw.ok("build").err
    raw.edit("projects/app/project.yaml", "recoverable", "recoverable, backup: {user: 70}")
    assert "warning" not in raw.ok("build").err
    assert identity(backup_pod(raw)) == [70, 70, 998]


@pytest.mark.parametrize("release", [RELEASE, RELEASE.replace("existingClaim: data", "")])
def test_a_charts_pod_must_be_described(estate, release):
    said = estate.project("app", CLAIM % "" + release).ok("build").err
    assert "warning: projects/app/project.yaml:5:3: HelmRelease/app may mount 'data'" in said
    estate.project("app", CLAIM % ", backup: {user: 1000, group: 9, podLabels: {a: b}}" + release)
    assert "warning" not in estate.ok("build").err
    spec = backup_pod(estate)
    assert (identity(spec), beside(spec)) == ([1000, 9, 9], [{"a": "b"}])


@pytest.mark.parametrize(
    ("rest", "user", "stopped_by_hand"),
    [
        (PATCHED, "Deployment/web", False),
        ("manifests: [../../db.yaml]", "StatefulSet/db", True),
        (RELEASE, "HelmRelease/app", True),
        (
            PATCHED.split("patches")[0].replace("{image", "{kind: DaemonSet, image"),
            "DaemonSet/web",
            True,
        ),
    ],
)
def test_overwrite_is_refused_under_any_pod(estate, rest, user, stopped_by_hand):
    modes = ", accessModes: [ReadWriteMany]" * ("DaemonSet" in rest)
    estate.write({"db.yaml": STATEFUL_SET}).project("app", CLAIM % modes + rest)
    result = estate.run("restore", "app/data", "--overwrite")
    assert (result.status, result.out) == (2, "")
    assert f"claim 'data' is in use by {user}" in result.err
    result = estate.run("restore", "app/data", "--overwrite", "--stopped")
    assert (result.status == 0) == stopped_by_hand
    assert "podAffinity" not in result.out


def test_overwrite_is_refused_under_a_pod_that_only_the_claim_names(estate):
    estate.project("app", CLAIM % ", backup: {podLabels: {a: b}}")
    assert "backup.podLabels" in estate.run("restore", "app/data", "--overwrite").err
    estate.ok("restore", "app/data", "--overwrite", "--stopped")


def test_another_project_in_the_namespace_counts_until_it_is_scaled_down(raw):
    raw.project("app", CLAIM % "")
    raw.project("guest", "namespace: {name: app, create: false}\nmanifests: [../app/db.yaml]")
    assert beside(backup_pod(raw)) == [{"app": "db"}]
    assert "in use by StatefulSet/db" in raw.run("restore", "app/data", "--overwrite").err
    raw.edit("projects/app/db.yaml", "replicas: 1", "replicas: 0")
    assert "runAsUser: 999" in raw.ok("restore", "app/data", "--overwrite").out


REPLICAS = """
    claims:
      exports: {size: 1Gi, durability: recoverable, dump: {workload: db, command: [x]}}
    workloads:
      db:
        kind: StatefulSet
        image: i
        replicas: 2
        mounts: {/data: {claim: data}, /log: {claim: log}}
        claimTemplates:
          data: {size: 1Gi, durability: recoverable, dump: {workload: db, command: [x]}}
          log: {size: 1Gi, durability: reconstructible}
    """


@pytest.mark.parametrize(
    ("claim", "replica"), [("data-db-0", "db-0"), ("data-db-1", "db-1"), ("exports", "db-0")]
)
def test_a_dump_sees_the_files_of_its_replica(estate, claim, replica):
    """Without them sqlite3 dumps a new, empty database, which pushes the good snapshots out."""
    spec = backup_pod(estate.project("app", REPLICAS), claim)
    claims = {v["name"]: v.get("persistentVolumeClaim", {}) for v in spec["volumes"]}
    mounts = spec["initContainers"][0]["volumeMounts"]
    assert {m["mountPath"]: claims[m["name"]].get("claimName") for m in mounts} == {
        "/data": f"data-{replica}",
        "/log": f"log-{replica}",
        "/mnt/claim": None,
        "/mnt/backup-script": None,
    }
    assert beside(spec) == [{"statefulset.kubernetes.io/pod-name": replica}]


def test_a_dump_cannot_follow_a_workload_in_another_namespace(estate):
    claim = CLAIM % ", dump: {workload: db, command: [x]}"
    estate.project("app", claim + "workloads: {db: {image: i, namespace: other}}")
    assert "'db' runs in the namespace 'other'" in estate.errors()
    estate.edit("projects/app/project.yaml", "other", "app")
    assert backup_pod(estate)["initContainers"][0]["image"] == "i"
