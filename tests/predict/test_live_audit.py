"""`render audit --live`."""

import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from tests.support.commands import ROOT, render, write_files
from tests.support.live import FakeKubectl, bootstrapped, installed, not_ready, settled, volume
from tests.support.live_cases import HOME, PG, RELEASE, on_cluster
from tests.support.trees import MARK, ONCE, app, claim, namespace, release, stateful_set, thing

SCHEMA = json.loads((ROOT / "spec/v1/report.schema.json").read_text())


@pytest.fixture
def audit(tmp_path, monkeypatch):
    kubectl = FakeKubectl(tmp_path / "bin", monkeypatch)

    def run(cluster, tree, *flags, **serving):
        kubectl.serve(cluster, **serving)
        folder = (
            write_files(tmp_path / "tree", bootstrapped(tree)) if isinstance(tree, dict) else tree
        )
        result = render("audit", "--live", "prod", "--format", "json", *flags, cwd=folder)
        assert result.status < 2, result.err
        Draft202012Validator(SCHEMA).validate(result.json)
        return result.json

    return run


def said(report):
    found = (f for f in report["findings"] if f["severity"] != "note")
    return {(f["severity"], f["code"], f["id"]) for f in found}


def test_a_cluster_that_has_the_marks_passes_even_where_flux_skips_the_object(audit):
    tree = app(HOME, claim(notes=MARK | ONCE))
    report = audit(on_cluster(tree), tree)
    assert (said(report), report["complete"]) == (set(), True)
    assert report["coverage"][0]["judgedFrom"] == "cluster"


def test_it_fails_until_a_mark_has_landed(audit):
    cluster = not_ready(on_cluster(app(namespace(), claim())), "app", "DependencyNotReady")
    report = audit(cluster, app(HOME, claim(notes=MARK)))
    assert said(report) == {
        ("error", "mark-never-lands", PG),
        ("error", "mark-never-lands", "Namespace/data"),
        ("warning", "change-skipped", "Kustomization/flux-system/app"),
    }
    assert report["data"][0]["risks"] == ["mark-never-lands"]


def test_it_warns_until_a_retirement_has_landed(audit):
    retired = {"gitops-render/retired": "unused"}
    tree = app(HOME, claim(notes=retired))
    waiting = audit(on_cluster(app(HOME, claim(notes=MARK))), tree)
    assert said(waiting) == {("warning", "change-skipped", PG)}
    assert said(audit(on_cluster(tree), tree)) == set()


def test_a_removal_that_flux_has_yet_to_carry_out_is_an_error(audit):
    assert said(audit(on_cluster(app(HOME, claim())), app(HOME))) == {("error", "data-loss", PG)}


def test_data_outside_git_is_listed_with_what_made_it(audit):
    tree = app(HOME, stateful_set(), release(notes=MARK))
    released = volume("old", "gone", "Retain") | {"status": {"phase": "Released"}}
    others = [claim("data-db-0"), claim("left"), released, volume("bound", "left", "Delete")]
    cluster = installed(on_cluster(tree), RELEASE, [claim()]) | dict(enumerate(others))
    report = audit(cluster, tree)
    assert {one["id"]: one["owner"] for one in report["data"]} == {
        "PersistentVolume/old": None,
        "PersistentVolumeClaim/data/left": None,
        "PersistentVolumeClaim/data/data-db-0": "StatefulSet/data/db",
        PG: RELEASE,
        "StatefulSet/data/db": "Kustomization/flux-system/app",
    }
    assert said(report) == {
        ("warning", "orphaned", "PersistentVolume/old"),
        ("warning", "orphaned", "PersistentVolumeClaim/data/left"),
    }


def test_data_outside_git_is_at_risk_from_its_namespace_and_its_release(audit):
    tree = app(namespace(), release())
    report = audit(installed(on_cluster(tree), RELEASE, [claim()]), tree)
    assert said(report) == {("error", "namespace-unprotected", PG), ("error", "unprotected", PG)}


@pytest.mark.parametrize("time", ["2026-03-01T02:00:07Z", None])
def test_a_rendered_claim_shows_its_last_good_backup(audit, estate, time):
    estate.copy("starter").ok("build")
    files = {
        str(path.relative_to(estate.root)): path.read_text()
        for path in (estate.root / "rendered").rglob("*.yaml")
    }
    cluster = settled(files, "rendered/clusters/main")
    for body in cluster.values():
        if body["kind"] == "CronJob":
            body["status"] = {
                "lastSuccessfulTime": time,
                "lastScheduleTime": "2026-03-02T02:00:00Z",
            }
    cluster["source"] = thing("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system")
    report = audit(cluster, estate.root)
    backups = {one["id"]: one["lastBackup"] for one in report["data"] if one["lastBackup"]}
    kept = ["PersistentVolumeClaim/notes/uploads", "PersistentVolumeClaim/data-system/postgres"]
    assert backups == dict.fromkeys(kept, time or "never")
    assert said(report) == {("warning", "backup-reduced", name) for name in kept if not time}


def test_a_forbidden_kind_makes_it_incomplete(audit):
    tree = app(HOME, claim(notes=MARK))
    assert not audit(on_cluster(tree), tree, forbidden=["PersistentVolumeClaim"])["complete"]


def test_marks_that_fix_has_just_written_have_not_landed(audit, tmp_path):
    tree = app(HOME, claim())
    files = bootstrapped(tree) | {"app/objects.yaml": yaml.safe_dump_all(tree["app"])}
    assert said(audit(on_cluster(tree), write_files(tmp_path / "own", files), "--fix")) == {
        ("error", "mark-never-lands", PG)
    }
