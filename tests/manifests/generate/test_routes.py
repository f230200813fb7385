"""Ingresses, or HTTPRoutes where there is a gateway."""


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


def test_a_gateway_turns_routes_into_http_routes(estate):
    objects = estate.copy("starter").platform("ingress: {gateway: net/public}").objects()
    spec = objects["HTTPRoute/notes/web"]["spec"]
    assert spec["parentRefs"] == [{"name": "public", "namespace": "net"}]
    assert spec["rules"][0]["backendRefs"] == [{"name": "web", "port": 8080}]
    assert "Ingress/notes/web" not in objects
