"""A Kustomization with many apps is split by namespace."""

import yaml

from tests.support.estates import PRUNE, marks, objects_in
from tests.support.handover import (
    both_steps,
    hand_written,
    handed_over,
    imported,
    listing,
    spec_of,
    write,
)
from tests.support.trees import ENTRY, claim, config, edited, flux, namespace, thing, workload

APPS = ("blog", "shop", "wiki")
MARKER = 'example/db:1 # {"$imagepolicy": "flux-system:shop"}'


def many_apps(estate, *beside, is_listed=True):
    for name in APPS:
        objects = [
            edited(each, "metadata.namespace", name) for each in (claim(), config(), workload())
        ]
        role = thing("rbac.authorization.k8s.io/v1", "ClusterRole", name, None, None)
        write(estate, {f"apps/{name}": [namespace(name), *objects, role]})
        if is_listed:
            estate.write({f"apps/{name}/kustomization.yaml": listing("objects.yaml")})
    if is_listed:
        estate.write({"apps/kustomization.yaml": listing(*APPS, "objects.yaml")})
    common = config("common", namespace="flux-system")
    return write(estate, {ENTRY: [flux("apps"), *beside], "apps": [common]})


def test_each_namespace_gets_a_project_and_its_temporary_marks_are_not_kept(estate):
    handed_over(many_apps(estate), "apps")
    shop = objects_in(estate.root / "rendered/projects/main/shop")
    assert {name for name in shop if "backup" not in name and marks(shop[name])} == {
        *("Namespace/shop", "PersistentVolumeClaim/shop/pg")
    }
    assert {"ClusterRole/shop", "Deployment/shop/db"} <= shop.keys()
    assert [*spec_of(estate, "apps")["configs"]] == ["common"]
    assert hand_written(estate).keys() == {f"{ENTRY}/estate.yaml"}


def test_a_namespace_that_is_refused_stays_hand_written(estate):
    many_apps(estate).edit("apps/shop/objects.yaml", "example/db:1", MARKER)
    before = estate.files()
    steps = both_steps(estate, "apps", status=1)
    assert PRUNE.encode() in next(steps).files()[f"{ENTRY}/objects.yaml"]
    left = hand_written(next(steps))
    assert "shop (from flux-system/apps) is not imported: Flux's image automation" in estate.said
    assert yaml.safe_load(left.pop("apps/kustomization.yaml")) == {
        "resources": ["shop", "objects.yaml"]
    }
    del left[f"{ENTRY}/estate.yaml"]
    assert left.items() <= before.items() and "apps/shop/objects.yaml" in left
    assert {path.split("/")[1] for path in left} == {"main", "shop", "objects.yaml"}


def test_apps_are_taken_out_of_a_folder_that_flux_scans(estate):
    many_apps(estate, is_listed=False).edit("apps/shop/objects.yaml", "example/db:1", MARKER)
    handed_over(estate, "apps", status=1)
    assert estate.files("apps").keys() == {"objects.yaml", "shop/objects.yaml"}


def test_it_says_why_it_writes_one_huge_spec(estate):
    write(many_apps(estate, flux("late", after=["apps"])), {"late": [namespace()]})
    said = imported(estate, "apps")
    assert "one huge spec for the apps of 3 namespaces" in said
    assert "since flux-system/late waits for all of it" in said
    assert {path.partition("/")[0] for path in estate.files("projects")} == {"apps"}
