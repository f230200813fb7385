import pytest

from tests.support.loading import (
    SYNC,
    bootstrap,
    built,
    by_name,
    git_source,
    ids,
    only,
    repository,
    transitions,
    verdict,
)
from tests.support.trees import claim, config, flux, thing

APP = {"app/claim.yaml": claim()}
OTHER = {"kind": "GitRepository", "name": "other"}


def through(source, place="clusters/main/source.yaml"):
    return built(APP | {place: source}, sourceRef=OTHER)


@pytest.mark.parametrize(
    "url",
    [
        "https://git.example.com/team/fleet.git",
        "ssh://git@git.example.com:2222/team/fleet",
        "git@git.example.com:Team/Fleet.git",
    ],
)
@pytest.mark.parametrize("place", ["clusters/main/source.yaml", "applied-by-hand/source.yaml"])
def test_this_repository_under_another_name(url, place):
    assert only(through(git_source("other", url), place)).id.name == "pg"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (git_source("other", "https://git.example.com/team/else"), "is not this repository"),
        (git_source("other", ref={"tag": "v1"}), "follows tag v1"),
        (git_source("other", ref={"branch": "next"}), "follows branch next"),
        (None, "is not defined in this repository"),
    ],
)
def test_any_other_source_is_opaque_although_the_path_exists_here(source, reason):
    assert reason in through(source).reason


def test_a_named_entry_takes_the_source_whose_paths_are_here():
    files = APP | {
        "flux/sources.yaml": [git_source("ours"), git_source("other", "https://example.com/x")],
        "flux/apps.yaml": [
            flux("app", sourceRef=OTHER | {"name": "ours"}),
            flux("typo", sourceRef=OTHER | {"name": "ours"}),
            flux("theirs", "deploy", sourceRef=OTHER),
        ],
    }
    found = by_name(transitions(files, files, ["flux"])[0].head)
    assert ids(found["app"].build) == ["PersistentVolumeClaim/data/pg"]
    assert "does not exist" in found["typo"].build.cause
    assert found["theirs"].build.reason


@pytest.mark.parametrize(
    ("rules", "kept"),
    [
        ({}, "a b c"),
        ({".sourceignore": "# only a comment\n"}, "a b c"),
        ({".sourceignore": "b.yaml\r\n"}, "a c ci"),
        ({".sourceignore": "deep/"}, "a ci"),
        ({".sourceignore": "a.yaml/"}, "a b c ci"),
        ({".sourceignore": "/*\n!/clusters/\n!/app/deep/"}, "b c"),
        ({".sourceignore": "/app/**/c.y[a-z]ml\n.*/"}, "a b"),
        ({"app/deep/.sourceignore": "/b.yaml\na.yaml"}, "a c ci"),
        ({".sourceignore": "deep", "app/deep/.sourceignore": "!c.yaml"}, "a c ci"),
        ({SYNC: bootstrap(ignore="/app/deep")}, "a ci"),
        ({SYNC: bootstrap(sparseCheckout=["clusters", "app/deep"])}, "b c"),
    ],
)
def test_ignored_files_never_reach_flux(rules, kept):
    files = {
        "app/a.yaml": config("a"),
        "app/deep/b.yaml": config("b"),
        "app/deep/er/c.yaml": config("c"),
        "app/.github/ci.yaml": config("ci"),
    }
    assert sorted(name.name for name in built(files | rules).objects) == kept.split()


def test_ignoring_a_claim_prunes_it():
    base = repository(APP | {"app/config.yaml": config()})
    assert verdict(base, base | {".sourceignore": "claim*"}).errors == {"data-loss pg"}


def test_a_listed_file_that_is_ignored_names_the_cause():
    files = {
        "app/kustomization.yaml": "resources: [cloudbuild.yaml]",
        "app/cloudbuild.yaml": claim(),
    }
    assert "left out of Flux's source" in built(files).cause


def test_an_included_repository_is_a_gap():
    include = [{"repository": {"name": "shared"}, "toPath": "app/shared"}]
    build = built(APP | {SYNC: bootstrap(include=include)})
    assert only(build).id.name == "pg"
    assert [gap.hides_objects for gap in build.gaps] == [True]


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
