import pytest

from render.flux.kustomization import Kustomization
from tests.support.trees import flux


@pytest.mark.parametrize(
    ("kube_config", "name"),
    [
        ({}, ""),
        ({"secretRef": {"name": "edge"}}, "flux-system/edge"),
        ({"secretRef": {"name": "edges", "key": "north"}}, "flux-system/edges/north"),
        ({"configMapRef": {"name": "edge"}}, "flux-system/edge"),
    ],
)
def test_a_kube_config_names_another_cluster(kube_config, name):
    assert Kustomization.parse(flux("app", kubeConfig=kube_config)).kube_config == name
