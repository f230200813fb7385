"""A change to what is only partly known is told of, as a warning where it may prune."""

import pytest

from tests.support.commands import program
from tests.support.loading import SYNC, bootstrap, judge, verdict
from tests.support.trees import ENTRY, app, claim, config, flux, thing

THEIRS = {"kind": "GitRepository", "name": "theirs"}
ELSEWHERE = {"substituteFrom": [{"kind": "ConfigMap", "name": "not-in-git"}]}


@pytest.mark.parametrize(
    ("edit", "is_warning"),
    [
        ({"path": "other"}, True),
        ({"targetNamespace": "other"}, True),
        ({"namePrefix": "new-"}, True),
        ({"sourceRef": THEIRS | {"name": "others"}}, True),
        ({"path": "other", "prune": False}, False),
        ({"interval": "1h"}, False),
    ],
    ids=str,
)
def test_an_unread_kustomization_that_is_repointed_may_prune(edit, is_warning):
    spec = {"sourceRef": THEIRS, "prune": edit.get("prune", True)}
    result = judge({ENTRY: [flux("shop", **spec)]}, {ENTRY: [flux("shop", **spec | edit)]})
    assert (result.warnings if is_warning else result.notes) == {"not-analysed shop"}


def test_a_set_that_loses_its_dynamic_inputs_may_prune():
    program("helm")
    api = "fluxcd.controlplane.io/v1"
    inputs = [{"kind": "ResourceSetInputProvider", "selector": {"matchLabels": {"a": "b"}}}]
    previews = thing(api, "ResourceSet", "previews", spec={"inputsFrom": inputs})
    spec = {"type": "GitHubPullRequest"}
    provider = thing(api, "ResourceSetInputProvider", "pulls", labels={"a": "b"}, spec=spec)
    assert judge(app(previews, provider), app(previews)).warnings == {"not-analysed previews"}


def test_a_claim_whose_size_was_unknown_is_not_taken_to_keep_it():
    before, after = (
        app(claim(size=size), postBuild=ELSEWHERE, force=True) for size in ("${SIZE}", "2Gi")
    )
    assert not judge(before, after).verdict.complete


def test_nor_one_that_was_named_by_a_variables_default():
    before, after = (
        app(claim("${NAME:=pg}"), postBuild=variables)
        for variables in (ELSEWHERE, {"substitute": {"OTHER": "a"}})
    )
    assert "NAME" in judge(before, after).finding("not-analysed", "app").message


def test_an_unknown_variable_that_leaves_a_stateless_object_is_no_gap():
    before, after = (app(config(value=value), postBuild=ELSEWHERE) for value in ("${A}", "a"))
    assert judge(before, after).verdict.complete


@pytest.mark.parametrize("kind", ["OCIRepository", "Bucket"])
@pytest.mark.parametrize("sources", [{}, {"flux-system": ""}], ids=["found", "named"])
def test_any_source_can_ignore_a_claims_file(kind, sources):
    def tree(**spec):
        source = bootstrap()[0]
        named = {"sourceRef": {"kind": kind, "name": "flux-system"}}
        return {
            SYNC: [source | {"kind": kind, "spec": spec}, flux("flux-system", ENTRY, **named)],
            f"{ENTRY}/app.yaml": flux("app", **named),
            "app/claim.yaml": claim(),
            "app/config.yaml": config(),
        }

    assert verdict(tree(), tree(ignore="claim.yaml"), sources=sources).errors == {"data-loss pg"}
