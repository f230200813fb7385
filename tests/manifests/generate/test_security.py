"""Who a Pod and its containers run as, and what they may do."""


def test_a_group_apart_from_the_user_and_a_read_only_root(pod_of):
    spec = pod_of("user: 0x10, group: 0, readOnlyRoot: true")
    assert {"runAsUser": 16, "runAsGroup": 0, "fsGroup": 0}.items() <= spec[
        "securityContext"
    ].items()
    assert spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"] is True


def test_the_images_user_keeps_its_capabilities_unless_it_is_known_not_to_be_root(pod_of):
    spec = pod_of("user: image")
    assert spec["securityContext"].keys() == {"seccompProfile"}
    assert "capabilities" not in spec["containers"][0]["securityContext"]
    spec = pod_of("user: image, pod: {securityContext: {runAsNonRoot: true}}")
    assert spec["containers"][0]["securityContext"]["capabilities"] == {"drop": ["ALL"]}


def test_a_sidecar_can_have_its_images_user_while_the_workload_has_a_number(pod_of):
    spec = pod_of("user: 7, sidecars: {a: {image: j, user: image}, b: {image: j, user: 0}}")
    assert "runAsUser" not in spec["securityContext"]
    users = {c["name"]: c["securityContext"].get("runAsUser") for c in spec["containers"]}
    assert users == {"w": 7, "a": None, "b": 0}
    assert spec["containers"][2]["securityContext"]["runAsNonRoot"] is False


def test_a_privileged_container_is_not_also_denied_escalation(pod_of):
    [container] = pod_of("user: 0, container: {securityContext: {privileged: true}}")["containers"]
    assert container["securityContext"] == {"privileged": True}
