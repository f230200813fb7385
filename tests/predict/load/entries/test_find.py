import pytest

from render.diagnostics import InputError
from tests.support.commands import program
from tests.support.loading import SYNC, URL, bootstrap, by_name, repository, transitions, verdict
from tests.support.trees import claim, config, flux, release, thing

APP = {"app/claim.yaml": claim()}
SYNCED = {"kind": "GitRepository", "url": URL, "ref": "refs/heads/main", "path": "k8s/prod"}
VALUES = {"instance": {"sync": SYNCED}}
RENDERED = {
    "rendered/clusters/main/dev-db.yaml": """\
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: dev-db, namespace: flux-system}
        spec:
          path: ./rendered/projects/dev/db
          prune: true
          sourceRef: {kind: GitRepository, name: flux-system}
        """,
    "rendered/projects/dev/db/claims.yaml": claim("db"),
}


def clusters(files, entries=()):
    return {t.cluster: sorted(by_name(t.head)) for t in transitions(files, files, entries)}


def instance(**sync):
    return thing("fluxcd.controlplane.io/v1", "FluxInstance", "flux", spec={"sync": SYNCED | sync})


@pytest.mark.parametrize(
    "declaration",
    [
        instance() | {"metadata": {"name": "flux", "namespace": "flux-system"}},
        release("flux-instance", values=VALUES),
        "instance:\n  sync: {path: k8s/prod}\n",
        config(value="instance:\n  sync: {path: ./k8s/prod/}\n"),
    ],
    ids=["object", "release", "values file", "ConfigMap"],
)
def test_a_flux_instance_names_the_entry(declaration):
    files = APP | {"k8s/prod/app.yaml": flux("app"), "setup/flux.yaml": declaration}
    assert clusters(files) == {"prod": ["app", "flux-system"]}


def test_pointing_an_instance_at_another_branch_is_not_passed_in_silence():
    base = APP | {"k8s/prod/app.yaml": flux("app"), "setup/flux.yaml": instance()}
    result = verdict(base, base | {"setup/flux.yaml": instance(ref="refs/heads/old")})
    assert any("follows branch old" in found.message for found in result.verdict.findings)


def test_an_instance_that_syncs_another_repository_is_no_entry():
    files = repository(APP) | {"spoke/flux.yaml": instance(path="clusters/elsewhere")}
    assert list(clusters(files)) == ["main"]


def test_a_bootstrap_file_that_is_still_empty_marks_the_entry():
    assert clusters(repository(APP) | {SYNC: "# to come\n"}) == {"main": ["app", "flux-system"]}


def test_a_kustomization_that_points_at_its_own_entry_is_that_entry():
    files = APP | {"flux/self.yaml": flux("root", "flux", prune=False), "flux/a.yaml": flux("app")}
    for entries in (["flux"], ["./flux/"], []):
        assert clusters(files, entries) == {"flux": ["app", "root"]}
        assert verdict(files, files | {"flux/a.yaml": None}, entries).errors == set()


def test_an_entry_that_starts_to_declare_itself_is_no_rename():
    base = APP | {"flux/app.yaml": flux("app")}
    head = base | {"flux/self.yaml": flux("root", "flux")}
    assert verdict(base, head, ["flux"]).alarms == set()


def test_bootstrapping_a_rendered_folder_is_no_rename():
    sync = {
        "rendered/clusters/main/flux-system/gotk-sync.yaml": bootstrap("rendered/clusters/main")
    }
    assert verdict(RENDERED, RENDERED | sync).alarms == set()
    assert clusters(RENDERED | sync) == {"main": ["dev-db", "flux-system"]}


def test_the_entry_has_the_spec_that_its_own_patches_give_it():
    program("kustomize")
    patch = '[{"op": "replace", "path": "/spec/prune", "value": false}]'
    base = repository(APP) | {
        "clusters/main/flux-system/kustomization.yaml": {
            "resources": ["gotk-sync.yaml"],
            "patches": [{"patch": patch, "target": {"kind": "Kustomization"}}],
        }
    }
    assert verdict(base, base | {"clusters/main/app.yaml": None}).errors == set()


def test_deleting_the_bootstrap_file_makes_flux_prune_itself():
    base = repository(APP)
    assert "data-loss pg" in verdict(base, base | {SYNC: None}).errors


def test_pointing_the_entry_elsewhere_prunes_what_is_not_there():
    base = repository(APP)
    head = base | {
        SYNC: bootstrap("clusters/next"),
        "clusters/next/sync.yaml": bootstrap("clusters/next"),
    }
    assert "data-loss pg" in verdict(base, head).errors


def test_a_rendered_folder_that_another_entry_reaches_is_no_cluster_of_its_own():
    files = RENDERED | {
        "clusters/prod/flux-system/gotk-sync.yaml": bootstrap("clusters/prod"),
        "clusters/prod/estate.yaml": flux("estate", "rendered/clusters/main"),
    }
    assert clusters(files) == {"prod": ["dev-db", "estate", "flux-system"]}


def test_a_rendered_folder_joins_the_cluster_of_its_name():
    base = repository({"app/claim.yaml": claim("db", size="1Gi")})
    assert verdict(base, base | RENDERED).errors >= {"two-owners db"}


def test_entries_with_the_same_last_folder_stay_apart():
    files = APP | {"eu/flux/app.yaml": flux("app"), "us/flux/app.yaml": flux("app")}
    assert list(clusters(files, ["eu/flux", "us/flux"])) == ["eu/flux", "us/flux"]


def test_moving_an_estate_loses_nothing():
    moved = {f"ops/{path}": content for path, content in RENDERED.items()}
    entry = "ops/rendered/clusters/main/dev-db.yaml"
    moved[entry] = moved[entry].replace("./rendered", "./ops/rendered")
    assert verdict(RENDERED, moved).alarms == set()


def test_dropping_flux_path_from_an_estate_in_a_subfolder_breaks_its_builds():
    bare = {f"ops/{path}": content for path, content in RENDERED.items()}
    entry = "ops/rendered/clusters/main/dev-db.yaml"
    right = bare | {entry: bare[entry].replace("./rendered", "./ops/rendered")}
    assert verdict(right, bare).errors == {"build-fails dev-db"}
    assert verdict(bare, right).alarms == set()


def test_one_side_may_have_no_entry():
    [added], [removed] = transitions({}, RENDERED), transitions(RENDERED, {})
    assert (added.base, removed.head) == ({}, {})
    assert added.head.keys() == removed.base.keys()


def test_no_entry_suggests_where_the_kustomizations_start():
    files = APP | {"setup/root.yaml": flux("root", "flux"), "flux/app.yaml": flux("app")}
    with pytest.raises(InputError, match=r"no-entry\]\n.*--entry PATH, perhaps setup$"):
        clusters(files)


@pytest.mark.parametrize("entry", ["nowhere", "../outside", "app/claim.yaml"])
def test_a_named_entry_must_be_a_folder_of_the_repository(entry):
    with pytest.raises(InputError, match="no such folder in base or in head"):
        clusters(repository(APP), [entry])
