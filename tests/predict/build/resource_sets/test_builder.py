import pytest

from tests.support.commands import program
from tests.support.loading import judge
from tests.support.trees import app, secret, thing

PULL = "kubernetes.io/dockerconfigjson"


def copying(**fields):
    copy = secret("copy", {"fluxcd.controlplane.io/copyFrom": "data/key"}, **fields)
    return thing("fluxcd.controlplane.io/v1", "ResourceSet", "set", spec={"resources": [copy]})


@pytest.mark.parametrize(
    ("originals", "errors"),
    [
        ([], set()),
        ([secret(type=PULL, stringData={".dockerconfigjson": "{}"})], set()),
        ([secret(stringData={"a": "b"})], {"apply-rejected copy"}),
    ],
    ids=["not in Git", "of that type", "of another type"],
)
def test_a_copy_without_a_type_has_that_of_its_original(originals, errors):
    program("helm")
    assert judge(app(copying(), *originals), app(copying(type=PULL), *originals)).errors == errors
