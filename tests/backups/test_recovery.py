"""`recover` on an environment, and the page that tells how to use it."""

import random
import re

import pytest

from tests.support.estates import files_in, pod
from tests.support.pages import follow

SPEC = "projects/app/project.yaml"
OFFSITE = "s3:https://s3.example.com/b/main/app/precious"
FILES = {"a b/ü.bin": bytes(range(256)) * 99, ".hidden": b"", "app.db": b"years"}


def recovering(estate, environment="recover: true"):
    return estate.edit(
        "platform.yaml", "durability:", f"environments: {{default: {{{environment}}}}}\ndurability:"
    )


def jobs_in(objects, claim=""):
    return [body for name, body in objects.items() if re.match(f"Job/.*/{claim}.*-recover-", name)]


def test_the_page_brings_every_byte_of_the_full_example_back(node, tmp_path):
    draw = random.Random(0).randbytes
    uploads = {f"2031/{number}.jpg": draw(number * 7000) for number in range(9)} | FILES
    dump = draw(50_000)
    node.install("pg_dumpall", dump)
    steps = follow("docs/recovery.md", tmp_path)

    def production(estate):
        return node.apply(estate, "rendered/projects/production")

    estate, _ = next(steps)
    objects = production(estate)
    node.write("uploads", uploads)
    node.write("postgres", {"pgdata/PG_VERSION": b"17"}, user=999)
    for name in ("CronJob/notes/uploads-backup", "CronJob/data-system/postgres-backup"):
        assert node.run(objects[name]), node.log
    node.lose_cluster()

    held = production(next(steps)[0])
    assert held["Deployment/notes/web"]["spec"]["replicas"] == 0
    assert held["Deployment/data-system/postgres"]["spec"]["replicas"] == 0
    assert all(
        body["spec"]["suspend"]
        for name, body in held.items()
        if name.endswith("-backup") and "CronJob" in name
    )
    assert [node.run(job) for job in jobs_in(held)] == [True, True], node.log
    assert files_in(node.claim("uploads")) == uploads
    assert files_in(node.claim("postgres")) == {"dump": dump}

    assert production(next(steps)[0]) == objects
    node.write("uploads", {"app.db": b"and a day"})
    assert node.run(objects["CronJob/notes/uploads-backup"]), node.log
    assert "held" not in node.log, "a recovered claim continues its backups"
    assert list(steps) == []


@pytest.fixture
def lost(app, node):
    """The Job for the claim `precious`, on a new cluster."""
    node.write("precious", FILES)
    assert node.run(node.apply(app)["CronJob/app/precious-backup"], only="offsite"), node.log
    node.lose_cluster()
    [job] = jobs_in(node.apply(recovering(app, "cluster: edge, recover: {cluster: main}")))
    return job


def test_a_claim_that_holds_data_is_never_touched(lost, node):
    (node.claim("precious") / "made by the kubelet").mkdir()
    assert node.run(lost), node.log
    assert files_in(node.claim("precious")) == FILES
    node.write("precious", {"app.db": b"newer"})
    assert node.run(lost), node.log
    assert files_in(node.claim("precious")) == FILES | {"app.db": b"newer"}


def test_a_job_that_was_cut_off_goes_on(lost, node):
    node.hook("restic", 'case " $* " in *" restore "*) echo half >app.db; exit 137 ;; esac')
    assert not node.run(lost)
    node.hook("restic", "")
    assert node.run(lost), node.log
    assert files_in(node.claim("precious")) == FILES


def test_a_wrong_former_cluster_fails_and_a_claim_that_was_empty_does_not(app, node):
    assert node.run(node.apply(app)["CronJob/app/precious-backup"]), node.log
    [job] = jobs_in(node.apply(recovering(app, "recover: {cluster: other}")))
    assert not node.run(job)
    assert "Is recover.cluster right?" in node.log
    [job] = jobs_in(node.apply(app.edit("platform.yaml", "other", "main")))
    assert node.run(job), node.log


def test_it_does_not_choose_across_a_break(app, node, restore):
    backup = node.apply(app)["CronJob/app/precious-backup"]
    for files in (FILES, {"settings": b"defaults"}):
        node.write("precious", files)
        assert node.run(backup, only="offsite"), node.log
        node.lose_cluster()
    [job] = jobs_in(node.apply(recovering(app, "cluster: edge, recover: {cluster: main}")))
    assert not node.run(job)
    assert files_in(node.claim("precious")) == {}
    [held] = node.snapshots("precious", "held", OFFSITE)
    assert node.run(restore("app/precious", "--offsite", "--snapshot", held)), node.log
    assert node.run(job), node.log
    assert files_in(node.claim("precious")) == FILES


WORKLOADS = """
    secrets: {credentials: {existing: true}}
    claims:
      shared: {size: 1Gi, durability: irreplaceable, accessModes: [ReadWriteMany]}
      cache: {size: 1Gi, durability: reconstructible}
    workloads:
      db:
        kind: StatefulSet
        image: i
        replicas: 2
        mounts: {/d: {claim: data}, /l: {claim: log}}
        claimTemplates:
          data: {size: 1Gi, durability: irreplaceable}
          log: {size: 1Gi, durability: reconstructible}
      agent: {kind: DaemonSet, image: i, mounts: {/s: {claim: shared}}}
      report: {image: i, schedule: "@daily", mounts: {/s: {claim: shared}}}
      migrate: {kind: Job, image: i}
      proxy: {image: i, mounts: {/c: {claim: cache}}}
    patches:
      - {target: StatefulSet/db, merge: {spec: {replicas: 2}}}
    """


def test_whatever_mounts_a_kept_claim_is_held_and_flux_waits_for_the_jobs(app):
    guest = """
        namespace: {name: app, create: false}
        workloads: {w: {image: i, mounts: {/s: {existingClaim: shared}}}}"""
    app.project("app", WORKLOADS).project("guest", guest).ok("build")
    app.commit()
    objects = recovering(app).objects()
    assert objects["StatefulSet/app/db"]["spec"]["replicas"] == 0
    assert objects["Deployment/app/w"]["spec"]["replicas"] == 0
    assert objects["Deployment/app/proxy"]["spec"]["replicas"] == 1
    assert pod(objects["DaemonSet/app/agent"])["nodeSelector"] == {"gitops-render/held": "true"}
    assert objects["CronJob/app/report"]["spec"]["suspend"] is True
    assert [body["spec"]["suspend"] for name, body in objects.items() if "migrate" in name] == [
        True
    ]

    def claims_of(job):
        sources = (volume.get("persistentVolumeClaim") for volume in pod(job)["volumes"])
        return [source["claimName"] for source in sources if source]

    assert [claims_of(job) for job in jobs_in(objects)] == [
        ["data-db-0", "data-db-0-backup", "log-db-0"],
        ["data-db-1", "data-db-1-backup", "log-db-1"],
        ["shared", "shared-backup"],
    ]
    assert not any("affinity" in pod(job) for job in jobs_in(objects))
    checks = objects["Kustomization/flux-system/default-app"]["spec"]["healthChecks"]
    assert [each["name"] for each in checks] == [
        job["metadata"]["name"] for job in jobs_in(objects)
    ]
    assert [each for each in app.merge()["findings"] if each["severity"] != "note"] == []
    report = app.edit("platform.yaml", "recover: true", "").merge()
    assert [each for each in report["findings"] if each["severity"] != "note"] == []


def test_a_project_that_needs_a_held_one_does_not_keep_the_next_waiting(app):
    app.project("api", "dependsOn: [app]\nworkloads: {api: {image: i}}")
    app.project("apart", "workloads: {web: {image: i}}")
    objects = recovering(app).objects()
    assert "wait" not in objects["Kustomization/flux-system/default-api"]["spec"]
    assert objects["Kustomization/flux-system/default-apart"]["spec"]["wait"] is True


def test_one_cluster_of_several_can_be_recovered(app):
    recovering(app, "clusters: {east: {}, west: {recover: {cluster: east}}}").ok("build")
    assert "recovery.yaml" not in app.files("rendered/projects/default.east/app")
    assert (
        b"/b/east/app/precious" in app.files("rendered/projects/default.west/app")["recovery.yaml"]
    )


def test_the_build_lists_what_cannot_come_back(app):
    more = "releases: {r: {chart: 'oci://h/c', version: 1.0.0}}\n"
    more += "claims:\n  own: {size: 1Gi, durability: recoverable, backup: false}"
    app.edit(SPEC, "claims:", more).edit(
        SPEC, "8Mi\n    durability: recoverable", "8Mi\n    durability: irreplaceable"
    )
    said = re.findall(
        r"(?m)^warning: \S+ (.* in 'default' .*) \[backup\]$", recovering(app).ok("build").err
    )
    assert sorted(said) == [
        "claim 'db' in 'default' comes back as the file 'dump'",
        "claim 'files' in 'default' cannot come back: its only backup is on the cluster",
        "claim 'own' in 'default' cannot come back: it has no backup",
        "the data of HelmRelease/r in 'default' cannot come back by recover",
        "the data of Secret/credentials in 'default' cannot come back by recover",
    ]


def test_an_ephemeral_environment_has_nothing_to_recover(app):
    assert (
        "no backups to recover from" in recovering(app, "ephemeral: true, recover: true").errors()
    )
