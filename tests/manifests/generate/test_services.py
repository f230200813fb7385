"""A workload's Service, its NetworkPolicy and its monitor."""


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
