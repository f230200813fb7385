"""The manual's pages on moving data, followed commit by commit under the running controllers."""

import itertools

from tests.conformance.provided import data_in, deployed, flux_files
from tests.support.pages import follow

HANDOVER = "docs/importing.md"
RETARGETING = "docs/moving-data.md#Move or rename a Project"
RETIREMENT = "docs/moving-data.md#Delete a Project or a PVC"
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
    found = losses(lab, next(walks(HANDOVER, tmp_path)))
    assert len(found) >= 3
    assert {name.partition("/")[0] for name in set().union(*found)} == {"Kustomization"}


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
