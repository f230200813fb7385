"""The manual's pages on moving data, followed commit by commit under the running controllers."""

import itertools
import json

from tests.conformance.lab.objects import claims_of, of_kind, status
from tests.conformance.provided import data_in, deployed, flux_files
from tests.support.charts import archive, chart_files
from tests.support.pages import follow
from tests.support.trees import claim

HANDOVER = "docs/importing.md"
RETARGETING = "docs/moving-data.md#Move or rename a Project"
RETIREMENT = "docs/moving-data.md#Delete a Project or a PVC"
RECOVERY = "docs/recovery.md"
UPLOADS = {f"PersistentVolumeClaim/notes/{name}" for name in ("uploads", "uploads-backup")}


def walks(page, folder):
    """For each repository that a page starts, the estate after each of its commits."""
    estates = (estate for estate, _ in follow(page, folder))
    return (commits for _, commits in itertools.groupby(estates, key=id))


def losses(lab, commits, cluster="main"):
    """Deploy the first commit, and list what each later one loses."""
    with deployed(lab, next(commits), cluster) as deployment:
        return [deployment.merge() for _ in commits]


def test_a_handover_there_and_back_replaces_no_object_of_the_app(lab, tmp_path):
    commits, is_rendered = next(walks(HANDOVER, tmp_path)), []
    with deployed(lab, next(commits)) as cluster:
        for _ in commits:
            assert [name for name in cluster.merge() if "Kustomization/" not in name] == []
            wiki = cluster.sync.state().objects["Kustomization/flux-system/wiki"]
            is_rendered.append(wiki["spec"]["path"].startswith("./rendered/"))
    assert [state for state, _ in itertools.groupby(is_rendered)] == [False, True, False]


def test_retargeting_deletes_only_the_old_placement(lab, tmp_path):
    commits = itertools.islice(next(walks(RETARGETING, tmp_path)), 4)
    opened, started, deleted = losses(lab, commits)
    assert opened == data_in(started) == set()
    assert all("lab" in name for name in started | deleted)
    claims = {f"PersistentVolumeClaim/wiki-lab/{name}" for name in ("pages", "pages-backup")}
    assert data_in(deleted) == {"Namespace/wiki-lab", *claims}


def test_retirement_stops_the_workloads_first_and_deletes_the_data_second(lab, estate, tmp_path):
    trees = [flux_files(one) for one, _ in itertools.islice(follow(RETIREMENT, tmp_path), 4)]
    with deployed(lab, estate.copy("starter")) as cluster:
        first, second = map(cluster.merge, trees[:2])
    assert "Deployment/notes/web" in first
    whole = UPLOADS | {"Namespace/notes", "PersistentVolumeClaim/notes/thumbnails"}
    assert (data_in(first), data_in(second)) == (set(), whole)
    with deployed(lab, estate) as cluster:
        first, second = map(cluster.merge, trees[2:])
    assert (data_in(first), data_in(second)) == (set(), UPLOADS)


def mounted_by(state, kind):
    """Name the claims of the Jobs that are done, or of the Deployments that have a Pod."""
    return {
        name
        for body in of_kind(state.objects, kind)
        if status(body).get("succeeded") or status(body).get("replicas")
        for name in claims_of(body["spec"]["template"] | {"metadata": body["metadata"]})
        if not name.endswith("-backup")
    }


def test_recovery_fills_the_claims_before_any_workload_starts_on_them(lab, tmp_path):
    commits = next(walks(RECOVERY, tmp_path))
    next(commits)  # what the lost cluster ran
    with deployed(lab, next(commits)) as cluster:
        recovering = cluster.sync.state()
        next(commits)
        lost = cluster.merge()
        started = cluster.sync.state()
    filled = mounted_by(recovering, "Job")
    assert "PersistentVolumeClaim/notes/uploads" in filled
    assert filled.isdisjoint(mounted_by(recovering, "Deployment"))
    assert filled <= mounted_by(started, "Deployment")
    assert {name.partition("/")[0] for name in lost} == {"Job"}


def test_helm_adopts_the_claim_that_a_recovery_has_filled(lab, estate):
    store = "durability: {irreplaceable: {repository: 's3:https://s3.example.com/b'}}\n"
    store += "backup: {secret: store}\n"
    release = """
        secrets: {store: {existing: true}}
        releases:
          wiki:
            chart: oci://registry.example.com/wiki
            version: 1.0.0
            durability: irreplaceable
            claims: {pages: {size: 2Gi}}"""
    pages = claim("pages", namespace=None, storageClassName=None)
    charts = {"wiki": archive(chart_files({"templates/claim.yaml": json.dumps(pages)}, "wiki"))}
    estate.project("app", release).platform(store + "environments: {default: {recover: true}}")
    with deployed(lab, estate, charts=charts) as cluster:
        assert mounted_by(cluster.sync.state(), "Job") == {"PersistentVolumeClaim/app/pages"}
        estate.platform(store)
        assert data_in(cluster.merge()) == set()
        adopted = cluster.sync.state().objects["PersistentVolumeClaim/app/pages"]
    assert adopted["metadata"]["labels"]["helm.toolkit.fluxcd.io/name"] == "wiki"
