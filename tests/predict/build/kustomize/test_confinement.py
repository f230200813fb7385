"""A pull request is untrusted: it reaches no server, no plugin and no file outside."""

import json

import pytest

from render import limits
from render.predict.build.outcome import unseen_objects
from tests.support.loading import built, ids, kustomized
from tests.support.trees import config


def plugin(kind, **fields):
    return json.dumps({"apiVersion": "builtin", "kind": kind, "metadata": {"name": "p"}} | fields)


FIELDS = [
    *({name: ["REF"]} for name in ("resources", "bases", "components", "crds", "configurations")),
    *({name: ["REF"]} for name in ("generators", "transformers", "validators", "Resources")),
    {"patchesStrategicMerge": ["REF"]},
    {"patches": [{"path": "REF"}]},
    {"PATCHES": [{"PATH": "REF"}]},
    {"patchesJson6902": [{"path": "REF", "target": {"name": "settings"}}]},
    {"replacements": [{"path": "REF"}]},
    {"openapi": {"path": "REF"}},
    {"configMapGenerator": [{"name": "a", "files": ["REF"]}]},
    {"configMapGenerator": [{"name": "a", "file\u017f": ["key=REF"]}]},
    {"secretGenerator": [{"name": "a", "envs": ["REF"]}]},
    {"secretGenerator": [{"name": "a", "env": "REF"}]},
    {"generators": [plugin("ConfigMapGenerator", files=["REF"])]},
    {"transformers": [plugin("PatchTransformer", path="REF")]},
    {"transformers": [plugin("PatchStrategicMergeTransformer", paths=["REF"])]},
    {"transformers": [plugin("ReplacementTransformer", replacements=[{"path": "REF"}])]},
    {"transformers": [plugin("ValueAddTransformer", targetFilePath="REF")]},
]


def files_with(fields, reference):
    text = json.dumps(fields).replace("REF", reference)
    return {
        "app/kustomization.yaml": "resources: [x.yaml, ../inner]",
        "app/x.yaml": config(),
        "inner/kustomization.yaml": text,
    }


@pytest.mark.parametrize("fields", FIELDS, ids=json.dumps)
def test_no_field_reaches_a_server(remote, fields):
    build = kustomized(files_with(fields, f"http://{remote}/x.yaml"))
    assert "not fetched" in unseen_objects(build)[0]


@pytest.mark.parametrize("fields", FIELDS, ids=json.dumps)
@pytest.mark.parametrize("form", ["{}", "file://{}", "../" * 30 + "{}", "sub/../../../x"])
def test_no_field_reaches_a_file_outside(tmp_path, fields, form):
    outside = tmp_path / "outside.yaml"
    outside.write_text(json.dumps(config("private")))
    reference = form.format("/" + outside.as_posix().lstrip("/"))
    assert "outside the repository" in built(files_with(fields, reference)).cause


def test_a_folder_that_looks_like_a_url_is_not_fetched(remote):
    place = f"{remote}/x.yaml"
    files = files_with({"resources": ["REF"], "namespace": "a"}, f"http://{place}")
    assert ids(kustomized(files | {f"inner/http:/{place}": config("b")})) == [
        "ConfigMap/data/settings"
    ]


def test_a_quoted_merge_key_carries_no_reference_past_the_check(remote):
    hidden = plugin("PatchTransformer", **{"<<": {"path": "REF"}})
    url = f"http://{remote}/x.yaml"
    assert kustomized(files_with({"transformers": [hidden]}, url)).cause


def test_a_patched_plugin_configuration_is_not_run():
    files = files_with({"transformers": ["../plugins"]}, "") | {
        "plugins/kustomization.yaml": "{resources: [p.yaml], patches: [{path: p.yaml}]}",
        "plugins/p.yaml": plugin("PatchTransformer"),
    }
    assert "takes its plugins from a build" in built(files).reason


@pytest.mark.parametrize(
    "fields",
    [
        {"helmCharts": [{"name": "chart"}]},
        {"generators": [plugin("HelmChartInflationGenerator")]},
        {"generators": [plugin("Script", apiVersion="example.com/v1")]},
    ],
)
def test_helm_and_plugins_fail_as_they_do_in_flux(fields):
    assert "which Flux does not allow" in built(files_with(fields, "")).cause


def test_a_remote_bases_credentials_are_not_shown(remote):
    url = f"https://user:hunter2@{remote}/base?token=hunter2&ref=v1"
    [gap] = built(files_with({"resources": ["REF"]}, url)).gaps
    assert f"https://{remote}/base?ref=v1 " in gap.reason


def test_includes_that_double_at_every_level_are_refused():
    files = {
        f"d{n}/kustomization.yaml": f"resources: [../d{n + 1}, ../d{n + 1}]" for n in range(40)
    } | {"d40/kustomization.yaml": "resources: []"}
    assert "too often" in built(files, path="d0").cause


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))


@pytest.mark.parametrize(
    "fields",
    [
        {"resources": ["bomb.yaml"]},
        {"patches": [{"path": "bomb.yaml"}]},
        {"patches": [{"patch": BOMB}]},
    ],
    ids=["resource", "patch file", "inline patch"],
)
def test_aliases_that_expand_without_end_never_reach_kustomize(monkeypatch, fields):
    monkeypatch.setattr(limits, "VALUES", 10_000)
    files = files_with(fields | {"namespace": "a"}, "") | {"inner/bomb.yaml": BOMB}
    assert "aliases expanded" in built(files).cause
