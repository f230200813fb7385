"""A change to what is only partly known is told of, as a warning where it may prune."""

import json

import pytest

from tests.support.commands import program
from tests.support.loading import SYNC, bootstrap, judge, repository, verdict
from tests.support.trees import (
    ENTRY,
    app,
    claim,
    config,
    edited,
    flux,
    release,
    thing,
    workload,
)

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


def test_a_foreign_source_is_a_note_and_its_removal_a_warning():
    base = {ENTRY: [flux("app", sourceRef=THEIRS)]}
    added = judge({ENTRY: []}, base)
    assert (added.alarms, added.notes) == (set(), {"not-analysed app"})
    assert judge(base, {ENTRY: []}).warnings == {"not-analysed app"}
    goes_dark = judge(app(claim()), base | {"app": [claim()]})
    assert (goes_dark.actions, goes_dark.warnings) == ({}, {"not-analysed app"})


def test_dropping_a_remote_base_is_a_warning():
    base = repository({"app/kustomization.yaml": "resources: [https://git.example.com/base]"})
    head = repository({"app/kustomization.yaml": "resources: []"})
    assert verdict(base, head).warnings == {"not-analysed app"}
    assert verdict(base, base).alarms == set()


def test_a_chart_upgrade_is_a_note():
    result = judge(app(release()), app(release(values={"image": "2"})))
    assert (result.alarms, result.notes) == (set(), {"not-analysed wiki"})


def test_a_new_branch_for_the_source_is_a_warning():
    def source(**spec):
        return app(
            thing(
                "source.toolkit.fluxcd.io/v1",
                "GitRepository",
                "flux-system",
                None,
                "flux-system",
                spec=spec,
            )
        )

    assert judge(source(), source(ref={"branch": "next"})).warnings == {"not-analysed flux-system"}
    assert judge(source(), source(interval="5m")).alarms == set()


def test_mending_a_build_may_prune_what_it_applied_before():
    assert judge({ENTRY: [flux("app")]}, app()).warnings == {"not-analysed app"}


def with_remote_base(patch="a", config_value="1", sibling=None, spec=None, **fields):
    listed = {
        "resources": ["https://git.example.com/base", "x.yaml", "../own"],
        "components": ["c"],
    }
    patches = [{"path": "patch.yaml", "target": {"kind": "Deployment"}}]
    files = {
        "app/kustomization.yaml": listed | fields,
        "app/x.yaml": config(value=config_value),
        "app/c/kustomization.yaml": {"kind": "Component", "patches": patches},
        "app/c/patch.yaml": workload(app=patch),
        "own/kustomization.yaml": {"resources": []} | (sibling or {}),
    }
    return repository(files, **spec or {})


@pytest.mark.parametrize(
    ("edit", "is_complete"),
    [
        ({"config_value": "2"}, True),
        ({"images": [{"name": "a", "newTag": "2"}]}, True),
        ({"sibling": {"namespace": "other"}}, True),
        ({"spec": {"interval": "1h"}}, True),
        ({"namePrefix": "new-"}, False),
        ({"patch": "b"}, False),
        ({"spec": {"targetNamespace": "other"}}, False),
        ({"spec": {"force": True}}, False),
        ({"spec": {"postBuild": {"substitute": {"A": "b"}}}}, False),
    ],
    ids=str,
)
def test_a_remote_base_is_named_only_if_the_change_can_reach_it(edit, is_complete):
    program("kustomize")
    assert verdict(with_remote_base(), with_remote_base(**edit)).verdict.complete is is_complete


def test_a_replacement_can_carry_any_edit_into_a_remote_base():
    program("kustomize")
    copy = {"source": {"name": "settings"}, "targets": [{"select": {"name": "theirs"}}]}
    sides = (with_remote_base(config_value=value, replacements=[copy]) for value in "12")
    assert not verdict(*sides).verdict.complete


@pytest.mark.parametrize(("path", "is_complete"), [("password", True), ("claim", False)])
def test_a_single_value_that_git_does_not_show_matters_only_to_data(path, is_complete):
    program("helm")
    template = json.dumps(claim("NAME")).replace("NAME", "{{ .Values.claim | default `pg` }}")
    chart = {"wiki/Chart.yaml": "{name: wiki, version: 1.0.0}", "wiki/templates/a.yaml": template}

    def tree(tag):
        unseen = [{"kind": "Secret", "name": "unseen", "targetPath": path}]
        body = release(values={"tag": tag}, valuesFrom=unseen)
        source = flux("app")["spec"]["sourceRef"]
        return repository(chart | {"app/x.yaml": edited(body, "spec.chart.spec.sourceRef", source)})

    assert verdict(tree(1), tree(2)).verdict.complete is is_complete


@pytest.mark.parametrize(
    ("before", "after", "is_complete"),
    [
        ([config()], [config(value="${A}")], True),
        ([], [claim(size="${A}")], True),
        ([workload(mounts="pg")], [edited(workload(mounts="pg"), "spec.replicas", "${A}")], True),
        ([claim()], [claim(size="${A}")], False),
        ([workload(mounts="pg")], [workload(mounts="${A}")], False),
    ],
    ids=["a config", "a new claim", "replicas", "a claim's size", "a mount"],
)
def test_a_new_unknown_variable_is_named_if_it_bears_on_data(before, after, is_complete):
    sides = (app(*objects, postBuild=ELSEWHERE) for objects in (before, after))
    assert judge(*sides).verdict.complete is is_complete
