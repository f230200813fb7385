"""Entries that no gotk-sync.yaml or FluxInstance declares, and where their source starts."""

import pytest

from render.diagnostics import InputError
from tests.support.commands import program
from tests.support.loading import SYNC, bootstrap, git_source, repository, verdict
from tests.support.trees import claim, config, flux, thing

APP = {"app/claim.yaml": claim(), "app/config.yaml": config()}
FLEET = {"kind": "GitRepository", "name": "fleet"}
OTHER_CLUSTER = {"clusters/new/flux-system/gotk-sync.yaml": bootstrap("clusters/new")}
ROOTS = {
    "applies itself": {"flux/sync.yaml": bootstrap("flux"), "flux/app.yaml": flux("app")},
    "applies the folder above": {
        "flux/config/kustomization.yaml": "resources: [sync.yaml]",
        "flux/config/sync.yaml": bootstrap("flux"),
        "flux/app.yaml": flux("app"),
    },
    "is beside its source": {
        "flux/source.yaml": git_source("fleet"),
        "flux/apps.yaml": flux("apps", sourceRef=FLEET),
        "apps/app.yaml": flux("app", sourceRef=FLEET),
    },
    "lists a shared base": {
        "flux/kustomization.yaml": "resources: [../base]",
        "base/kustomization.yaml": "resources: [sync.yaml, app.yaml]",
        "base/sync.yaml": bootstrap("flux"),
        "base/app.yaml": flux("app"),
    },
}


def claim_removed(files, entries=(), path="app/claim.yaml"):
    return verdict(files, files | {path: None}, entries)


def entries_of(result):
    return {(e.path, e.found_by.value) for one in result.verdict.coverage for e in one.entries}


@pytest.mark.parametrize("beside", [{}, OTHER_CLUSTER], ids=["alone", "beside another"])
@pytest.mark.parametrize("root", ROOTS)
def test_every_root_is_followed(root, beside):
    result = claim_removed(APP | ROOTS[root] | beside)
    assert result.errors == {"data-loss pg"}
    assert {path for path, _ in entries_of(result)} - {"clusters/new"} == {"flux"}


def test_a_root_is_still_followed_in_the_change_that_adds_a_cluster():
    base = APP | ROOTS["applies itself"]
    result = verdict(base, base | OTHER_CLUSTER | {"app/claim.yaml": None})
    assert result.errors == {"data-loss pg"}


def test_a_guess_is_followed_among_known_entries_and_offered_when_alone():
    folders = ("clusters/edge", "lab")
    guesses = APP | {f"{folder}/app.yaml": flux("app") for folder in folders}
    assert entries_of(claim_removed(guesses | OTHER_CLUSTER)) == {
        ("clusters/new", "bootstrap"),
        ("clusters/edge", "unreferenced"),
    }
    with pytest.raises(InputError, match=r"perhaps clusters/edge or lab$"):
        claim_removed(guesses)


def test_a_kustomization_at_the_top_is_an_entry_by_itself():
    files = APP | {"sync.yaml": [git_source(), flux("app")], "ci.yaml": "steps: []"}
    assert claim_removed(files).errors == {"data-loss pg"}


@pytest.mark.parametrize(
    "leftover",
    [
        {"archive/wiki/ks.yaml": flux("wiki", "apps/wiki")},
        {".attic/ks.yaml": flux("again", "app")},
        {"app/kustomization.yaml": "resources: []", "app/off/ks.yaml": flux("off", "app/off")},
    ],
    ids=["its path is gone", "hidden", "not listed"],
)
def test_what_is_left_over_is_no_cluster(leftover):
    files = repository(APP | leftover)
    assert entries_of(verdict(files, files)) == {("clusters/main", "bootstrap")}


@pytest.mark.parametrize("patch", ["", "# ./clusters/trial"], ids=["as it is", "patched"])
def test_a_copied_cluster_is_none_until_its_bootstrap_points_at_it(patch):
    copy = {
        "clusters/trial/flux-system/gotk-sync.yaml": bootstrap(),
        "clusters/trial/flux-system/kustomization.yaml": f"resources: [gotk-sync.yaml] {patch}",
        "clusters/trial/app.yaml": flux("app"),
    }
    files = repository(APP | copy)
    found = {path for path, _ in entries_of(verdict(files, files))}
    assert found == {"clusters/main", "clusters/trial" if patch else "clusters/main"}


def test_a_folder_that_the_change_stops_applying_is_no_new_cluster():
    base = repository(APP | {"app/child.yaml": flux("child"), "child/x.yaml": config("x")})
    result = verdict(base, base | {"clusters/main/app.yaml": None})
    assert entries_of(result) == {("clusters/main", "bootstrap")}


def test_a_patch_is_not_taken_for_an_entry():
    program("kustomize")
    files = APP | {
        "flux/kustomization.yaml": {
            "resources": ["../root.yaml"],
            "patches": [{"path": "../demo/patch.yaml"}],
        },
        "root.yaml": [git_source(), flux("flux-system", "${NAME}"), flux("app"), flux("demo", "x")],
        "demo/patch.yaml": flux("demo"),
        "demo/kustomization.yaml": "resources: []",
    }
    result = claim_removed(files)
    assert (result.errors, entries_of(result)) == ({"data-loss pg"}, {("flux", "unreferenced")})


@pytest.mark.parametrize("entries", [["deploy/clusters/main"], []], ids=["named", "found"])
def test_a_source_may_start_in_a_subfolder(entries):
    files = repository(APP) | ({SYNC: None} if entries else {})
    moved = {f"deploy/{path}": content for path, content in files.items()}
    assert claim_removed(moved, entries, "deploy/app/claim.yaml").errors == {"data-loss pg"}


@pytest.mark.parametrize(("branch", "is_read"), [("main", True), ("team", False)])
def test_another_branch_is_not_this_tree(branch, is_read):
    tenant = [git_source("fleet", ref={"branch": branch}), flux("app", sourceRef=FLEET)]
    result = claim_removed(APP | {SYNC: bootstrap(ref={}), "clusters/main/app.yaml": tenant})
    assert (result.verdict.blocked, result.verdict.complete) == (is_read, is_read)


def test_a_git_source_beside_an_artifact_is_known_by_its_paths():
    artifact = flux(
        "flux-system", "clusters/main", sourceRef={"kind": "OCIRepository", "name": "a"}
    )
    files = {
        SYNC: artifact,
        "clusters/main/app.yaml": [git_source("fleet"), flux("app", sourceRef=FLEET)],
    }
    assert claim_removed(APP | files).errors == {"data-loss pg"}


def test_a_source_starts_where_the_paths_of_a_shared_base_begin():
    files = APP | {
        "clusters/prod/kustomization.yaml": "resources: [../base] # kustomize.toolkit.fluxcd.io/v1",
        "clusters/base/kustomization.yaml": "resources: [app.yaml]",
        "clusters/base/app.yaml": flux("app"),
    }
    moved = {f"k8s/{path}": content for path, content in files.items()}
    result = claim_removed(moved, ["k8s/clusters/prod"], "k8s/app/claim.yaml")
    assert result.errors == {"data-loss pg"}


def test_an_overlay_that_fills_in_its_bases_paths_is_offered():
    files = {
        "clusters/prod/kustomization.yaml": "resources: [../base]",
        "clusters/base/kustomization.yaml": "resources: [app.yaml]",
        "clusters/base/app.yaml": flux("app", "providers/PROVIDER/app"),
        "providers/cloud/app/claim.yaml": claim(),
    }
    with pytest.raises(InputError, match=r"perhaps clusters/prod$"):
        verdict(files, files)


def published(kind, *folders):
    """An entry beside its source, whose paths exist only below each of the folders."""
    source = thing("source.toolkit.fluxcd.io/v1", kind, "shop", namespace="flux-system", spec={})
    sync = [source, flux("app", sourceRef={"kind": kind, "name": "shop"})]
    files = {f"{folder}/{path}": body for folder in folders for path, body in APP.items()}
    return files | {"flux/prod/sync.yaml": sync}


@pytest.mark.parametrize(
    ("kind", "entries"), [("OCIRepository", []), ("GitRepository", ["flux/prod"])]
)
def test_a_source_may_start_in_a_folder_beside_its_entry(kind, entries):
    result = claim_removed(published(kind, "manifests"), entries, "manifests/app/claim.yaml")
    assert result.errors == {"data-loss pg"}


def test_of_two_such_folders_the_user_names_one():
    files = published("OCIRepository", "new", "old")
    with pytest.raises(InputError, match=r"perhaps flux/prod$"):
        verdict(files, files)
    with pytest.raises(InputError, match=r"below new and below old.*\n.*--source shop=FOLDER"):
        verdict(files, files, ["flux/prod"])
    head = files | {"new/app/claim.yaml": None}
    assert verdict(files, head, ["flux/prod"], sources={"shop": "new"}).errors == {"data-loss pg"}


def test_an_instance_may_sync_an_artifact_of_a_subfolder():
    sync = {"kind": "OCIRepository", "url": "oci://example.com/fleet", "path": "prod"}
    instance = thing("fluxcd.controlplane.io/v1", "FluxInstance", "flux", spec={"sync": sync})
    instance["metadata"]["namespace"] = "flux-system"
    source = {"kind": "OCIRepository", "name": "flux-system"}
    files = APP | {"prod/app.yaml": flux("app", sourceRef=source)}
    moved = {f"k8s/{path}": body for path, body in files.items()} | {"setup/flux.yaml": instance}
    assert claim_removed(moved, path="k8s/app/claim.yaml").errors == {"data-loss pg"}
