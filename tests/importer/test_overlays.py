"""A base with overlays is one Project, and a file that several apps share stays one file."""

import yaml

from tests.support.estates import objects_in
from tests.support.handover import (
    hand_written,
    handed_over,
    imported,
    listing,
    spec_of,
    write,
    written,
)
from tests.support.trees import ENTRY, claim, edited, flux, namespace, thing, workload

WEB = workload("web", app="web", mounts="pg")
CERTIFICATE = thing(
    "cert-manager.io/v1",
    "Certificate",
    "web",
    namespace=None,
    spec={"secretName": "only-once", "issuerRef": {"name": "a"}, "commonName": "base"},
)


def overlay(estate, folder, space, tag):
    operations = yaml.dump([{"op": "replace", "path": "/spec/commonName", "value": tag}])
    text = listing(
        "../base",
        namespace=space,
        images=[{"name": "example/db", "newTag": tag}],
        patches=[{"target": {"kind": "Certificate"}, "patch": operations}],
    )
    write(estate, {"wiki/base": [namespace(), claim(), WEB, CERTIFICATE]})
    estate.write({"wiki/base/kustomization.yaml": listing("objects.yaml")})
    estate.write({f"wiki/{folder}/kustomization.yaml": text})


def rendered(estate, environment, space):
    objects = objects_in(estate.root / "rendered/projects" / environment)
    container = objects[f"Deployment/{space}/web"]["spec"]["template"]["spec"]["containers"][0]
    return container["image"], objects[f"Certificate/{space}/web"]["spec"]["commonName"]


def projects(estate):
    return {path.partition("/")[0] for path in estate.files("projects")}


def test_an_overlay_for_each_cluster(estate):
    for name, tag in {"prod": "v1", "staging": "v2"}.items():
        overlay(estate, name, "data", tag)
        write(estate, {f"clusters/{name}": [flux("wiki", f"wiki/{name}", retryInterval="1m")]})
    handed_over(estate, "wiki")
    assert projects(estate) == {"wiki"}
    assert (written(estate).count("/data:"), written(estate).count("only-once")) == (1, 1)
    assert rendered(estate, "prod", "data") == ("example/db:v1", "v1")
    assert rendered(estate, "staging", "data") == ("example/db:v2", "v2")
    assert hand_written(estate).keys() == {f"clusters/{x}/estate.yaml" for x in ("prod", "staging")}


def test_overlays_on_one_cluster_get_an_environment_each(estate):
    for name in ("demo", "test"):
        overlay(estate, name, name, name)
    entry = [flux("wiki-demo", "wiki/demo"), flux("wiki-test", "wiki/test", after=["other"])]
    write(estate, {ENTRY: [*entry, flux("other")], "other": [namespace("other")]})
    handed_over(estate, "--all")
    assert projects(estate) == {"wiki", "other"}
    assert rendered(estate, "demo", "demo") == ("example/db:demo", "demo")
    assert rendered(estate, "test", "test") == ("example/db:test", "test")
    appliers = objects_in(estate.root / "rendered/clusters/main")
    assert {name.rpartition("/")[2] for name in appliers} == {"wiki-demo", "wiki-test", "other"}
    assert (
        appliers["Kustomization/flux-system/wiki-test"]["spec"]["dependsOn"][0]["name"] == "other"
    )


def test_what_only_one_overlay_has_is_in_its_override(estate):
    write(estate, {f"clusters/{name}": [flux("app", name)] for name in ("east", "west")})
    imported(write(estate, {"east": [claim(), claim("more")], "west": [claim()]}))
    spec = spec_of(estate)
    assert ([*spec["claims"]], [*spec["environments"]["east"]["claims"]]) == (["pg"], ["more"])


def test_an_overlay_that_is_not_imported_keeps_its_base(estate):
    for name in ("demo", "test"):
        overlay(estate, name, name, name)
    write(estate, {ENTRY: [flux(f"wiki-{name}", f"wiki/{name}") for name in ("demo", "test")]})
    before = estate.files("wiki/base")
    assert "it is still in use:\n  wiki/base/kustomization.yaml" in handed_over(estate, "wiki-demo")
    assert estate.files("wiki/base") == before and not estate.files("wiki/demo")


def sharing_a_policy(estate):
    policy = thing(
        "networking.k8s.io/v1", "NetworkPolicy", "deny", None, None, spec={"podSelector": {}}
    )
    write(estate, {ENTRY: [flux("app-a", "apps/a"), flux("app-b", "apps/b")], "common": [policy]})
    for name in "ab":
        write(
            estate, {f"apps/{name}": [namespace(), edited(workload(), "spec.replicas", ord(name))]}
        )
        text = listing("objects.yaml", "../../common/objects.yaml", namespace=name)
        estate.write({f"apps/{name}/kustomization.yaml": text})
    return estate


def test_a_file_that_two_apps_share_stays_where_it_is(estate):
    before = sharing_a_policy(estate).files("common")
    handed_over(estate, "--all")
    assert projects(estate) == {"app-a", "app-b"} and estate.files("common") == before
    assert spec_of(estate, "app-b")["manifests"] == ["../../common/objects.yaml"]
    assert {"NetworkPolicy/a/deny", "NetworkPolicy/b/deny"} <= estate.objects().keys()


def test_it_stays_one_file_when_the_apps_are_imported_one_by_one(estate):
    before = sharing_a_policy(estate).files("common")
    handed_over(estate, "app-a")
    handed_over(estate, "app-b")
    assert estate.files("common") == before and "podSelector" not in written(estate)


def test_it_moves_into_an_estate_that_cannot_reach_it(estate):
    content = sharing_a_policy(estate).files()["common/objects.yaml"]
    handed_over(estate, "--all", "--dir=estate")
    copies = [path for path, data in estate.files().items() if data == content]
    assert copies == ["estate/projects/_shared/manifests/objects.yaml"]


def test_a_shared_file_with_the_apps_name_as_a_variable_becomes_one_template(estate):
    saver = thing("example.com/v1", "Saver", "${APP}-saver", spec={"of": "${APP}", "keep": "long"})
    entry = [flux(name, postBuild={"substitute": {"APP": name}}) for name in ("blog", "shop")]
    write(estate, {ENTRY: entry, "common": [saver]})
    for name in ("blog", "shop"):
        write(estate, {name: [workload(name)]})
        text = listing("objects.yaml", "../common/objects.yaml")
        estate.write({f"{name}/kustomization.yaml": text})
    handed_over(estate, "--all")
    assert written(estate).count("keep: long") == 1 and not estate.files("common")
    assert estate.objects()["Saver/data/shop-saver"]["spec"] == {"of": "shop", "keep": "long"}


def test_a_later_import_goes_to_the_clusters_own_environment(estate):
    for name in ("demo", "test"):
        overlay(estate, name, name, name)
    entry = [flux("wiki-demo", "wiki/demo"), flux("wiki-test", "wiki/test"), flux("a"), flux("b")]
    write(estate, {ENTRY: entry, "a": [namespace("a")], "b": [namespace("b")]})
    imported(estate, "wiki-demo", "wiki-test", "a")
    imported(estate, "b")
    estate.ok("build")
    assert estate.files("rendered/projects/main/b")
