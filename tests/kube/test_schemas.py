import pytest

from render.kube.schemas import Flaw, last_release_with, type_faults, type_of

CONTAINER, POD_SPEC = "io.k8s.api.core.v1.Container", "io.k8s.api.core.v1.PodSpec"


def faults(**fields):
    found = type_faults({"name": "app", **fields}, CONTAINER)
    return [(fault.flaw, str(fault)) for fault in found]


def test_a_sound_container_has_no_fault():
    probe = {"httpGet": {"port": "http"}, "tcpSocket": {"port": 80}}
    resources = {"limits": {"cpu": 0.5, "memory": "1Gi", "example.com/gpu": None}}
    assert faults(livenessProbe=probe, resources=resources, env=None) == []


@pytest.mark.parametrize(
    ("fields", "flaw", "text"),
    [
        ({"imagee": "hunter2"}, Flaw.UNKNOWN_FIELD, "imagee is not a known field"),
        ({"env": [{"name": "A", "value": True}]}, Flaw.WRONG_TYPE, "env[0].value must be a string"),
        ({"args": "hunter2"}, Flaw.WRONG_TYPE, "args must be a list"),
        ({"ports": [{}]}, Flaw.MISSING_FIELD, "ports[0].containerPort is required"),
        (
            {"resources": {"limits": {"memory": "1GB"}}},
            Flaw.WRONG_TYPE,
            "resources.limits.memory must be a quantity, such as 250m or 20Gi",
        ),
    ],
)
def test_a_fault_names_its_field_and_never_the_value(fields, flaw, text):
    assert faults(**fields) == [(flaw, text)]


def test_an_unknown_field_comes_with_its_known_neighbours():
    pod = {"containers": [{"name": "app", "securityContext": {"runAsUsr": 1}}]}
    (fault,) = type_faults(pod, POD_SPEC)
    assert fault.path == ("containers", 0, "securityContext", "runAsUsr")
    assert "runAsUser" in fault.known_fields


def test_a_kind_has_a_type_only_in_the_releases_that_serve_its_version():
    assert type_of("v1", "Secret") == "io.k8s.api.core.v1.Secret"
    assert last_release_with("autoscaling/v2beta2", "HorizontalPodAutoscaler") == "1.25"
    assert not type_of("autoscaling/v2beta2", "HorizontalPodAutoscaler")
