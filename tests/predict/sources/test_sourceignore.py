import pytest

from tests.support.loading import (
    SYNC,
    bootstrap,
    built,
    repository,
    verdict,
)
from tests.support.trees import claim, config

APP = {"app/claim.yaml": claim()}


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
