import pytest

from tests.support.loading import (
    built,
    only,
)
from tests.support.trees import config, thing


def generated(*copies, path="./"):
    spec = {
        "sources": [
            {"alias": "repo", "kind": "GitRepository", "name": "flux-system"},
            {"alias": "far", "kind": "OCIRepository", "name": "far"},
        ],
        "artifacts": [{"name": "made", "copy": list(copies)}],
    }
    api = "source.extensions.fluxcd.io/v1beta1"
    files = {
        "clusters/main/z.yaml": thing(
            api, "ArtifactGenerator", "g", None, "flux-system", spec=spec
        ),
        "src/a.yaml": config("a"),
        "src/deep/b.yaml": config("b"),
    }
    return built(files, sourceRef={"kind": "ExternalArtifact", "name": "made"}, path=path)


@pytest.mark.parametrize(
    ("copy", "path", "origins"),
    [
        ({"from": "@repo/src/**", "to": "@artifact/"}, "deep", ["src/deep/b.yaml"]),
        ({"from": "@repo/src/deep", "to": "@artifact/x/"}, "x/deep", ["src/deep/b.yaml"]),
        ({"from": "@repo/src/*.yaml", "to": "@artifact/x/"}, "x/src", ["src/a.yaml"]),
        ({"from": "@repo/src/a.yaml", "to": "@artifact/x/new.yaml"}, "x", ["src/a.yaml"]),
        (
            {"from": "@repo/src/**", "to": "@artifact/", "exclude": ["{{a},z}.*"]},
            "/",
            ["src/deep/b.yaml"],
        ),
        (
            {"from": "@repo/src/**", "to": "@artifact/", "exclude": ["**/deep/**"]},
            "/",
            ["src/a.yaml"],
        ),
    ],
)
def test_an_artifact_generator_moves_paths(copy, path, origins):
    assert [found.at.file for found in generated(copy, path=path).objects.values()] == origins


def test_an_artifact_generator_may_copy_from_elsewhere_or_from_nowhere():
    ours = {"from": "@repo/src/a.yaml", "to": "@artifact/"}
    build = generated(ours, {"from": "@far/**", "to": "@artifact/vendor/"})
    assert (only(build).id.name, len(build.gaps)) == ("a", 1)
    assert "finds nothing" in generated({"from": "@repo/gone/**", "to": "@artifact/"}).cause
