"""Services, routes, monitors, policies and accounts, and a Kustomization in another namespace."""

import pytest

from tests.support.estates import pod

WEB = "workloads: {web: {image: i, ports: {http: 8080}}}\n"


def test_a_route_follows_the_services_name_and_port(estate):
    estate.project(
        "app",
        """
        workloads:
          web: {image: i, ports: {http: {port: 8080, service: 80}}, service: {name: front}}
        routes:
          a: {host: [a.test, b.test], to: "web:8080", labels: {probe: on}}
          b: {host: a.test, to: web, gateway: [net/public:https, own]}""",
    )
    objects = estate.objects()
    assert objects["Service/app/front"]["spec"]["ports"][0]["port"] == 80
    ingress, route = objects["Ingress/app/a"], objects["HTTPRoute/app/b"]["spec"]
    assert [rule["host"] for rule in ingress["spec"]["rules"]] == ["a.test", "b.test"]
    backend = ingress["spec"]["rules"][1]["http"]["paths"][0]["backend"]
    assert backend == {"service": {"name": "front", "port": {"number": 80}}}
    assert ingress["metadata"]["labels"]["probe"] == "on"
    assert route["rules"][0]["backendRefs"] == [{"name": "front", "port": 80}]
    listener = {"name": "public", "namespace": "net", "sectionName": "https"}
    assert route["parentRefs"] == [listener, {"name": "own"}]


def test_a_monitor_selects_the_service_if_that_has_the_port_and_else_the_pods(estate):
    estate.platform("monitoring: {labels: {release: prometheus}}").project(
        "app",
        """
        workloads:
          a: {image: i, sidecars: {s: {image: j, ports: {m: 9}}}, metrics: {port: m}}
          b: {image: i, ports: {h: 1, m: {port: 9, service: false}}, metrics: {port: m}}""",
    )
    objects = estate.objects()
    by_service, by_pod = objects["ServiceMonitor/app/a"], objects["PodMonitor/app/b"]
    selects = by_service["spec"]["selector"]["matchLabels"].items()
    selected = [
        n for n in "ab" if selects <= objects[f"Service/app/{n}"]["metadata"]["labels"].items()
    ]
    assert selected == ["a"]
    assert by_pod["spec"]["selector"] == objects["Deployment/app/b"]["spec"]["selector"]
    assert [port["name"] for port in objects["Service/app/b"]["spec"]["ports"]] == ["h"]
    assert by_pod["metadata"]["labels"]["release"] == "prometheus"


def test_allow_from_means_a_projects_namespace_in_the_same_environment(estate):
    estate.platform("environments: {dev: {namespaceSuffix: -dev}}")
    estate.project("shop", "namespace: {name: store}")
    estate.project("app", "workloads: {w: {image: i, allowFrom: [shop, network, 10.0.0.0/8]}}")
    objects = estate.objects()
    own, *named, addresses = objects["NetworkPolicy/app-dev/w"]["spec"]["ingress"][0]["from"]
    assert (own, addresses) == ({"podSelector": {}}, {"ipBlock": {"cidr": "10.0.0.0/8"}})
    namespaces = [[*peer["namespaceSelector"]["matchLabels"].values()] for peer in named]
    assert namespaces == [["store-dev"], ["network"]]
    assert "dependsOn" not in objects["Kustomization/flux-system/dev-app"]["spec"]


def test_each_environment_of_a_cluster_binds_its_own_account(estate):
    estate.platform("environments: {a: {namespaceSuffix: -a}, b: {}}")
    rule = "[{apiGroups: [''], resources: [pods], verbs: [get]}]"
    account = f"serviceAccount: {{rules: {rule}, clusterRules: {rule}}}"
    objects = estate.project("app", f"workloads: {{w: {{image: i, {account}}}}}").objects()
    assert pod(objects["Deployment/app-a/w"])["serviceAccountName"] == "w"
    subject = {"kind": "ServiceAccount", "name": "w", "namespace": "app-a"}
    for binding, scope in (("RoleBinding/app-a/w", "app-a/"), ("ClusterRoleBinding/app-a.w", "")):
        assert objects[binding]["subjects"] == [subject]
        role = objects[binding]["roleRef"]
        assert objects[f"{role['kind']}/{scope}{role['name']}"]["rules"][0]["verbs"] == ["get"]


def test_a_kustomization_in_another_namespace_finds_its_source_and_its_neighbours(estate):
    estate.project("db").project("top", "dependsOn: [app]")
    estate.project("app", "flux: {namespace: games, timeout: 15m}\ndependsOn: [db]")
    assert "namespaces: games" in estate.ok("build").err
    objects = estate.objects()
    spec = objects["Kustomization/games/default-app"]["spec"]
    assert (spec["sourceRef"]["namespace"], spec["timeout"]) == ("flux-system", "15m")
    assert spec["dependsOn"] == [{"name": "default-db", "namespace": "flux-system"}]
    after = objects["Kustomization/flux-system/default-top"]["spec"]["dependsOn"]
    assert after == [{"name": "default-app", "namespace": "games"}]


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
