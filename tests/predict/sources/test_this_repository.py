import pytest

from tests.support.loading import (
    built,
    by_name,
    git_source,
    ids,
    only,
    transitions,
)
from tests.support.trees import claim, flux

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
