"""A container of a Pod, from its short fields."""


def test_liveness_and_startup_start_from_the_readiness_probe(pod_of):
    [container] = pod_of(
        """ports: {http: 80}, health: {port: http, path: /ready, periodSeconds: 5,
        successThreshold: 2, liveness: {path: /alive}, startup: {command: [up]}}"""
    )["containers"]
    ready, alive = ({"httpGet": {"path": path, "port": "http"}} for path in ("/ready", "/alive"))
    assert container["readinessProbe"] == ready | {"periodSeconds": 5, "successThreshold": 2}
    assert container["livenessProbe"] == alive | {"periodSeconds": 5}
    assert container["startupProbe"] == {"exec": {"command": ["up"]}, "periodSeconds": 5}
    [container] = pod_of("health: {port: 80, readiness: false, liveness: true}")["containers"]
    assert [key for key in container if key.endswith("Probe")] == ["livenessProbe"]


def test_only_a_container_without_an_image_takes_the_workloads_environment_and_mounts(pod_of):
    spec = pod_of(
        """env: {A: a}, args: [serve], mounts: {/t: {scratch: 1Gi}}, readOnlyRoot: true,
        limits: {memory: 1Gi, example.com/gpu: 1},
        init: {second: {command: [migrate], env: {B: b}}, first: {image: j, limits: {}}}"""
    )
    own, other = spec["initContainers"]
    assert (own["name"], own["image"], other["name"]) == ("second", "i", "first")
    assert [variable["name"] for variable in own["env"]] == ["A", "B"]
    assert own["volumeMounts"] == spec["containers"][0]["volumeMounts"]
    assert own["resources"]["limits"] == {"memory": "1Gi"}
    assert "args" not in own
    assert not other.keys() & {"env", "volumeMounts"}
    assert "limits" not in other["resources"]
    assert other["securityContext"]["readOnlyRootFilesystem"] is True
    assert len(spec["volumes"]) == 1
