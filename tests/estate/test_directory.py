"""Shared Projects, and the namespaces of other Projects."""

import pytest

from tests.support.estates import notes, pod, preview

STAGES = """
    environments:
      dev: {cluster: lab}
      prod: {cluster: main, promoteFrom: dev}
    """
OPERATOR = """
    shared: true
    releases: {operator: {chart: "oci://example.com/operator", version: 1.0.0}}
    """
SHOP = """
    dependsOn: [operator]
    workloads:
      web:
        image: example.com/shop:1
        env:
          CACHE: "redis.{{ projects.my-cache.namespace }}"
          OPERATOR: "{{ projects.operator.namespace }}"
    """


@pytest.fixture
def shop(estate):
    estate.platform(STAGES).project("operator", OPERATOR).project("shop", SHOP)
    return estate.project("my-cache", "namespace: {name: redis}")


def releases(objects):
    return [name for name in objects if name.startswith("HelmRelease/")]


def dependencies(objects, name):
    spec = objects[f"Kustomization/flux-system/{name}"]["spec"]
    return [each["name"] for each in spec.get("dependsOn", ())]


def variables(objects, namespace):
    [container] = pod(objects[f"Deployment/{namespace}/web"])["containers"]
    return [variable["value"] for variable in container["env"]]


def test_a_preview_uses_the_clusters_operator_and_its_own_cache(shop):
    shop.ok("build")
    shop.commit()
    shop.write(preview("pr-1", "cluster: lab\nprojects: [shop]"))
    objects = shop.objects()
    assert releases(objects) == ["HelmRelease/operator/operator"]
    assert dependencies(objects, "pr-1-shop") == ["dev-operator"]
    assert variables(objects, "shop-pr-1") == ["redis.redis-pr-1", "operator"]
    assert variables(objects, "shop") == ["redis.redis", "operator"]
    assert "Namespace/redis-pr-1" in objects
    assert "warning" not in shop.ok("build").err
    shop.merge()
    (shop.root / "environments/pr-1.yaml").unlink()
    assert [each for each in shop.merge()["findings"] if each["severity"] != "note"] == []


def test_each_cluster_has_its_copy_and_the_first_kept_stage_runs_it(shop):
    shop.platform(
        """
        environments:
          scratch: {cluster: lab, namespaceSuffix: -scratch, ephemeral: true}
          dev: {cluster: lab, namespaceSuffix: -dev}
          staging: {cluster: lab, namespaceSuffix: -staging, promoteFrom: dev}
          prod: {cluster: main, promoteFrom: staging}
        """
    )
    shop.ok("promote", "shop", "my-cache", "--to", "staging")
    assert dependencies(shop.objects(), "staging-shop") == ["dev-operator"]
    shop.ok("promote", "--all", "--to", "staging")
    shop.ok("promote", "--all", "--to", "prod")
    objects = shop.objects()
    assert releases(objects) == [
        "HelmRelease/operator-dev/operator",
        "HelmRelease/operator/operator",
    ]
    assert dependencies(objects, "scratch-shop") == dependencies(objects, "staging-shop")
    assert dependencies(objects, "prod-shop") == ["prod-operator"]
    assert variables(objects, "shop-staging") == ["redis.redis-staging", "operator-dev"]


def test_an_environment_that_leaves_it_out_waits_for_a_later_one(shop):
    shop.platform("environments: {dev: {namespaceSuffix: -dev}, prod: {}}")
    objects = shop.project("operator", OPERATOR + "environments: {dev: {enabled: false}}").objects()
    assert dependencies(objects, "dev-shop") == ["prod-operator"]


def test_what_a_shared_project_needs_is_not_copied_and_its_secrets_can_be(shop):
    more = "dependsOn: [base]\n    secrets: {token: {external: {store: vault, key: k}}}"
    shop.project("base").project("operator", OPERATOR + more)
    shop.project("shop", "secrets: {token: {copy: {from: operator/token}}}")
    objects = shop.write(preview("pr-1", "cluster: lab\nprojects: [shop, operator]")).objects()
    assert [name for name in objects if "/pr-1-" in name] == ["Kustomization/flux-system/pr-1-shop"]
    assert dependencies(objects, "pr-1-shop") == ["dev-operator"]
    [copy] = (body for name, body in objects.items() if name.startswith("Secret/shop-pr-1/"))
    assert notes(copy)["replicator.v1.mittwald.de/replicate-from"] == "operator/token"
    source = objects["ExternalSecret/operator/token"]["spec"]["target"]["template"]
    assert "shop,shop-pr-1" in notes(source).values()


@pytest.mark.parametrize(
    ("cluster", "fix"),
    [
        ("main", "first run: render promote operator --to prod"),
        ("far", "add an environment {cluster: far, projects: [operator]}"),
    ],
)
def test_no_preview_runs_it_for_the_others(shop, cluster, fix):
    for name in ("pr-1", "pr-2"):
        shop.write(preview(name, f"cluster: {cluster}\nprojects: [shop]"))
    said = shop.errors()
    assert fix in said and said.count("fix:") == 1


def test_a_preview_that_asks_for_it_gets_a_copy(shop):
    text = "cluster: lab\nprojects: [shop]\noverrides: {operator: {%s}}"
    assert "is shared and runs in 'dev'" in shop.write(preview("pr-1", text % "owner: a")).errors()
    objects = shop.write(preview("pr-1", text % "shared: false")).objects()
    assert variables(objects, "shop-pr-1")[1] == "operator-pr-1"


def test_a_template_names_a_namespace_too(shop):
    shop.project("shop", "configs: {c: {hashed: false, files: [url.j2]}}")
    shop.write({"projects/shop/url.j2": '{{ projects["my-cache"].namespace }}'})
    objects = shop.write(preview("pr-1", "cluster: lab\nprojects: [shop]")).objects()
    assert objects["ConfigMap/shop-pr-1/c"]["data"] == {"url": "redis-pr-1"}
    assert "Namespace/redis-pr-1" in objects


def test_a_named_project_must_be_there(shop):
    refused = shop.run("promote", "shop", "operator", "--to", "prod")
    assert "needs 'my-cache', which has not been promoted there" in refused.err
    said = shop.project("shop", SHOP.replace("my-cache", "my-cahce")).errors()
    assert said.startswith("projects/shop/project.yaml:10:14: ") and "'my-cache'?" in said
