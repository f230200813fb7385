import pytest

from render.flux.versions import versions_in
from tests.support.trees import definition, edited, release, thing

SOURCE = "source.toolkit.fluxcd.io/v1"


def artifact(kind="OCIRepository", **reference):
    return thing(SOURCE, kind, "wiki", spec={"url": "oci://example.com/wiki", "ref": reference})


def running(**image):
    return release(chart=None, values={"image": image})


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (thing(SOURCE, "HelmChart", "a", spec={"chart": "wiki", "version": "1"}), "chart wiki 1"),
        (thing(SOURCE, "HelmChart", "a", spec={"version": "1"}), None),
        (artifact(semver="1.x", tag="1"), "artifact example.com/wiki 1.x"),
        (artifact(tag="1", digest="sha256:a"), "artifact example.com/wiki 1@sha256:a"),
        (artifact(), None),
        (artifact("GitRepository", tag="1"), None),
        (thing("example.com/v1", "Cluster", "db", spec={"imageName": "pg:16"}), "image pg 16"),
        (edited(definition(), "spec.default.image", "pg:16"), None),
        (running(tag=1.5), "image wiki 1.5"),
        (running(registry="", repository="shop", tag="1"), "image shop 1"),
        (running(repository="shop", tag={"from": "app"}), None),
    ],
)
def test_the_version_that_an_object_names(body, expected):
    named = versions_in(body).items()
    found = [f"{kind} {name} {version}" for (kind, name), each in named for version in each]
    assert found == ([expected] if expected else [])
