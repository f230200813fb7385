"""Hand-written apps go through both steps of `render import`, and keep every UID."""

import pytest
import yaml

from tests.conformance.lab.sync import losses
from tests.conformance.provided import flux_files
from tests.conformance.races.orders import record
from tests.support.estates import Estate
from tests.support.handover import both_steps, write
from tests.support.trees import (
    ENTRY,
    claim,
    config,
    edited,
    flux,
    namespace,
    pod,
    stateful_set,
    thing,
    workload,
)

TASK = pod("task") | {"spec": pod("task", "pg")["spec"] | {"restartPolicy": "Never"}}
REPOSITORY = {
    ENTRY: [flux("app", "apps/app")],
    "apps/app": [
        *(namespace(), claim(), config(), workload("web", app="web", mounts="pg"), stateful_set()),
        thing("batch/v1", "Job", "task", spec={"template": TASK}),
    ],
}
APP = {
    *("Namespace/data", "PersistentVolumeClaim/data/pg", "ConfigMap/data/settings"),
    *("Deployment/data/web", "StatefulSet/data/db", "Job/data/task"),
}


def merges(estate):
    """Give the repository as it was, and after each step."""
    return [flux_files(estate), *map(flux_files, both_steps(estate, "--all"))]


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    return merges(write(Estate(tmp_path_factory.mktemp("import") / "repository"), REPOSITORY))


def small_app(name):
    objects = [claim(), config(), workload("web", app="web", mounts="pg")]
    return [namespace(name), *(edited(each, "metadata.namespace", name) for each in objects)]


def test_the_running_controllers_keep_every_uid(lab, estate):
    """A parent with a child, two overlays, an app that is switched off, and one that is split."""
    parent = [flux("app", "apps/app"), *(flux(f"wiki-{x}", f"apps/wiki/{x}") for x in "ab")]
    write(estate, {ENTRY: [flux("parent", "apps/parent"), flux("many", "apps/many")]})
    write(estate, {"apps/parent": parent, "apps/app": REPOSITORY["apps/app"]})
    write(estate, {f"apps/many/{name}": small_app(name) for name in ("x", "y", "z")})
    write(estate, {"apps/wiki/base": small_app("wiki"), "apps/many/off": small_app("off")})
    listings = {
        "many": {"resources": [f"{name}/objects.yaml" for name in "xyz"]},
        "wiki/base": {"resources": ["objects.yaml"]},
        **{f"wiki/{x}": {"namespace": f"wiki-{x}", "resources": ["../base"]} for x in "ab"},
    }
    estate.write({f"apps/{at}/kustomization.yaml": yaml.dump(x) for at, x in listings.items()})
    trees = merges(estate)
    assert {"projects/wiki/project.yaml", "projects/x/project.yaml"} <= estate.files().keys()
    assert losses(lab, ENTRY, *trees) == [set(), set()]


@pytest.mark.parametrize("merge", [1, 2])
def test_each_merge_keeps_every_uid_in_each_order(cluster, trees, merge):
    played = record(cluster, trees[merge - 1], trees[merge])
    assert played.is_complete and played.existing >= APP
    assert {(frozenset(ending.lost), ending.errors) for ending in played.endings} == {
        (frozenset(), "")
    }


def test_without_the_first_merge_some_order_loses_the_app(cluster, trees):
    played = record(cluster, trees[0], trees[2])
    assert any(ending.lost >= APP for ending in played.endings)
