"""The hosts and paths that routes answer for, so that two never claim one in silence."""

import pytest

WEB = "workloads: {web: {image: i, ports: {http: 8080}}}\n"


@pytest.mark.parametrize("ingress", ["className: a", "gateway: net/a"])
def test_one_host_and_path_twice_on_a_cluster_is_a_warning(estate, ingress):
    def warnings(second):
        estate.project("b", WEB + f"routes: {{r: {{to: web, {second}}}}}")
        return [line for line in estate.ok("build").err.splitlines() if "warning" in line]

    estate.platform(f"ingress: {{{ingress}}}")
    estate.project("a", WEB + "routes: {r: {host: a.test, path: /x, to: web}}")
    [warning] = warnings("host: [b.test, a.test], path: /x/")
    assert warning.startswith("warning: projects/b/project.yaml:5:10: a.test/x on cluster 'main'")
    for apart in ("path: /y", "path: /x, className: b", "path: /x, gateway: net/b"):
        assert warnings(f"host: a.test, {apart}") == []


def test_environments_that_share_a_cluster_and_a_host_are_told_so(estate):
    estate.project("app", WEB + "routes: {r: {host: a.test, to: web}}")
    estate.platform("environments: {a: {namespaceSuffix: -a}, b: {}}")
    assert "give each environment a host of its own" in estate.ok("build").err
    assert (
        "warning" not in estate.platform("environments: {a: {cluster: a}, b: {}}").ok("build").err
    )
