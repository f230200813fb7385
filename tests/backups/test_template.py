"""A durability class with a template, and the templates that the examples ship."""

import pytest

from tests.support.estates import marks, notes, objects_in

ENGINE = """
    apiVersion: backup.example.com/v1
    kind: Plan
    metadata: {name: {{ claim.name }}}
    spec:
      claim: [{{ claim.name }}, {{ claim.size }}, {{ claim.className }}]
      terms: [{{ backup.schedule }}, {{ backup.keep }}, {{ backup.repository }}]
      owner: [{{ backup.user }}, {{ backup.group }}, {{ project.name }}, {{ namespace }}]
    """
SPEC = "projects/app/project.yaml"


@pytest.fixture
def engine(estate):
    estate.platform("""
        storage: {className: fast}
        durability:
          irreplaceable:
            {template: engine.yaml.j2, schedule: "*/30 * * * *", repository: "s3:h/b"}""")
    return estate.write({"engine.yaml.j2": ENGINE}).project(
        "app",
        """
        claims: {data: {size: 3Gi, durability: irreplaceable, backup: {keep: 9}}}
        workloads: {web: {image: i, user: 1000, mounts: {/d: {claim: data}}}}""",
    )


def test_it_takes_the_place_of_the_cron_job_and_the_backup_claim(engine):
    objects = engine.objects()
    assert objects["Plan/app/data"]["spec"] == {
        "claim": ["data", "3Gi", "fast"],
        "terms": ["*/30 * * * *", 9, "s3:h/b/main/app/data"],
        "owner": [1000, 1000, "app", "app"],
    }
    assert [name for name in objects if "backup" in name] == []
    assert marks(objects["PersistentVolumeClaim/app/data"]) == {"disabled"}
    assert "restore it with the operator" in engine.run("restore", "app/data").err


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (SPEC, "{keep: 9}", "false", "its backups stop"),
        (SPEC, "keep: 9", "keep: 3", "keeps 3 snapshots of 9"),
        ("engine.yaml.j2", "spec:", "spec:\n  paused: true", "its backups stop"),
    ],
)
def test_losing_its_objects_is_backup_reduced(engine, file, old, new, words):
    engine.ok("build")
    engine.commit()
    findings = engine.edit(file, old, new).diff()["findings"]
    [found] = (each for each in findings if each["severity"] == "error")
    assert (found["code"], found["severity"]) == ("backup-reduced", "error")
    assert words in found["message"]


def test_it_is_the_platforms_and_so_is_not_pinned(engine):
    engine.edit(
        "platform.yaml",
        "storage:",
        "environments: {a: {}, b: {cluster: b, promoteFrom: a}}\nstorage:",
    )
    engine.ok("build")
    engine.commit()
    engine.ok("promote", "app", "--to", "b")
    engine.edit("engine.yaml.j2", "kind: Plan", "kind: Policy").ok("build")
    assert b"kind: Policy" in engine.files("rendered/projects/b/app")["backups.yaml"]


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("platform.yaml", "engine.yaml", "motor.yaml", "there is no file motor.yaml.j2"),
        ("engine.yaml.j2", "claim.size", "claim.sise", "engine.yaml.j2:6:1: 'sise' is undefined"),
        (SPEC, "backup:", "dump: {workload: web, command: [x]}, backup:", "runs no dump"),
    ],
)
def test_faults(engine, file, old, new, words):
    assert words in engine.edit(file, old, new).errors()


def example(estate, cluster):
    return objects_in(estate.copy("operators").root / f"rendered/projects/live.{cluster}")


def test_k8up_selects_the_claim_and_volsync_fills_a_new_one(estate):
    objects = example(estate, "east")
    [selector] = objects["Schedule/photos/albums"]["spec"]["backup"]["labelSelectors"]
    claims = {
        name: body for name, body in objects.items() if body["kind"] == "PersistentVolumeClaim"
    }
    wanted = selector["matchLabels"].items()
    assert [name for name in claims if wanted <= claims[name]["metadata"]["labels"].items()] == [
        "PersistentVolumeClaim/photos/albums"
    ]
    source = claims["PersistentVolumeClaim/photos/originals"]["spec"]["dataSourceRef"]
    assert f"{source['kind']}/photos/{source['name']}" in objects


def test_a_recovery_stops_the_operators_and_reads_the_former_clusters_repository(estate):
    objects = example(estate, "west")
    assert objects["ReplicationSource/photos/originals"]["spec"]["paused"] is True
    assert "Schedule/photos/albums" not in objects
    secret = objects["ExternalSecret/photos/originals-volsync-restore"]
    assert secret["spec"]["target"]["template"]["data"]["RESTIC_REPOSITORY"].endswith(
        "/north/photos/originals"
    )
    assert notes(secret)["gitops-render/backup-of"] == "originals"
