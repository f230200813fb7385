"""Whole changes, in the shapes that hand-written repositories give them."""

import pytest

from tests.support.commands import program
from tests.support.loading import verdict
from tests.support.trees import claim, flux, namespace, release, thing

SYNC = {"url": "https://git.example.com/home", "path": "flux/home"}
DEFAULTS = {
    "patch": "{apiVersion: v1, kind: Kustomization, metadata: {name: any}, spec: {wait: false}}",
    "target": {"kind": "Kustomization"},
}


def home(*apps):
    """Each app is a child in its own namespace, and a component gives it a claim by variable."""
    return {
        "setup/flux.yaml": release("flux", values={"instance": {"sync": SYNC}}),
        "flux/home/root.yaml": flux("root", "apps", patches=[DEFAULTS]),
        "apps/media/kustomization.yaml": "{namespace: media, resources: [all.yaml]}",
        "apps/media/all.yaml": [namespace("any"), *apps],
        "apps/media/wiki/release.yaml": release(),
        "parts/disk/kustomization.yaml": "{kind: Component, resources: [claim.yaml]}",
        "parts/disk/claim.yaml": claim("${APP}", size="${SIZE:=5Gi}"),
    }


def wiki(name="wiki", components=("../../../parts/disk",)):
    spec = {"targetNamespace": "media", "postBuild": {"substitute": {"APP": "wiki"}}}
    return flux(name, "apps/media/wiki", components=list(components), **spec)


@pytest.mark.parametrize(
    ("apps", "actions"),
    [
        ([wiki(components=())], {"PersistentVolumeClaim": "deleted"}),
        ([], {"PersistentVolumeClaim": "deleted", "HelmRelease": "deleted"}),
        ([wiki("docs")], {"PersistentVolumeClaim": "recreated", "HelmRelease": "recreated"}),
    ],
    ids=["component dropped", "app removed", "Kustomization renamed"],
)
def test_a_claim_that_no_file_names_is_followed(apps, actions):
    program("kustomize")
    judged = verdict(home(wiki()), home(*apps))
    changes = [change for change in judged.verdict.changes if change.id.kind != "Kustomization"]
    assert {change.id.kind: change.action for change in changes} == actions
    assert "5Gi" in judged.finding("data-loss", "wiki").message


def test_moving_a_folder_with_its_path_deletes_nothing_and_without_it_fails():
    base = {"flux/app.yaml": flux("app", "old"), "old/x.yaml": claim()}
    moved = base | {"old/x.yaml": None, "new/x.yaml": claim()}
    assert verdict(base, moved, ["flux"]).errors == {"build-fails app"}
    assert verdict(base, moved | {"flux/app.yaml": flux("app", "new")}, ["flux"]).actions == {}


def test_a_forgotten_namespace_blocks_and_adding_it_loses_nothing():
    def fleet(*objects):
        return {"flux/app.yaml": flux("app"), "app/x.yaml": [thing("v1", "Secret", "s"), *objects]}

    forgotten = fleet(claim(namespace=None))
    assert verdict(fleet(), forgotten, ["flux"]).errors == {"apply-rejected pg"}
    assert verdict(forgotten, fleet(claim()), ["flux"]).errors == set()
