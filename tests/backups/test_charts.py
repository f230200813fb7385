"""The claims that a release's chart makes."""

import pytest

from tests.support.estates import files_in, marks, notes, pod

SPEC = "projects/app/project.yaml"
CLAIMS = "claims: {pages: {size: 8Gi, backup: {user: 65532, podLabels: {app: wiki}}}}"


@pytest.fixture
def wiki(app):
    return app.project(
        "app",
        f"""
        secrets: {{credentials: {{existing: true}}}}
        releases:
          wiki:
            chart: oci://registry.example.com/wiki
            version: 1.0.0
            durability: irreplaceable
            {CLAIMS}""",
    )


def test_it_is_saved_and_recovered_but_rendered_only_for_helm_to_adopt(wiki, node):
    objects = node.apply(wiki)
    assert "PersistentVolumeClaim/app/pages" not in objects
    assert marks(objects["PersistentVolumeClaim/app/pages-backup"]) == {"disabled"}
    assert "'app': 'wiki'" in str(pod(objects["CronJob/app/pages-backup"])["affinity"])
    node.write("pages", {"page": b"years"})
    assert node.run(objects["CronJob/app/pages-backup"]), node.log
    wiki.commit()

    node.lose_cluster()
    recover = "environments: {default: {recover: true}}\n"
    objects = node.apply(wiki.edit("platform.yaml", "durability:", recover + "durability:"))
    assert objects["HelmRelease/app/wiki"]["spec"]["suspend"] is True
    claim = objects["PersistentVolumeClaim/app/pages"]
    assert claim["metadata"]["labels"]["app.kubernetes.io/managed-by"] == "Helm"
    assert notes(claim)["meta.helm.sh/release-name"] == "wiki"
    assert marks(claim) == {"disabled", "IfNotPresent"}
    [job] = (body for body in objects.values() if body["kind"] == "Job")
    assert "tolerations" not in pod(job)
    assert node.run(job), node.log
    assert files_in(node.claim("pages")) == {"page": b"years"}
    wiki.merge()

    report = wiki.edit("platform.yaml", recover, "").merge()
    assert [each for each in report["findings"] if each["severity"] != "note"] == []


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (CLAIMS, "", "write 'durability: kept'"),
        ("durability: irreplaceable", "", "is only kept, so its claims would get no backup"),
        ("version:", "namespace: other\n    version:", "in another namespace"),
        ("version:", "spec: {targetNamespace: other}\n    version:", "in another namespace"),
        (
            "releases:",
            "claims: {pages: {size: 1Gi, durability: recoverable}}\nreleases:",
            "already has a claim",
        ),
        ("8Gi", "8GB", "project.yaml:11:28: "),
    ],
)
def test_refusals(wiki, old, new, words):
    assert words in wiki.edit(SPEC, old, new).errors()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("irreplaceable", "recoverable", "loses one of its repositories"),
        ("user:", "keep: 5, user:", "keeps 5 snapshots of 90"),
        (f"irreplaceable\n    {CLAIMS}", "kept", "its backups stop"),
    ],
)
def test_a_weaker_backup_blocks(wiki, old, new, words):
    wiki.ok("build")
    wiki.commit()
    findings = wiki.edit(SPEC, old, new).diff()["findings"]
    [found] = (each for each in findings if each["code"] == "backup-reduced")
    assert (found["id"], found["severity"]) == ("PersistentVolumeClaim/app/pages", "error")
    assert words in found["message"]


def test_a_restore_over_it_needs_the_charts_pods_stopped(wiki):
    assert "in use by HelmRelease/wiki" in wiki.run("restore", "app/pages", "--overwrite").err
    wiki.ok("restore", "app/pages", "--overwrite", "--stopped")
