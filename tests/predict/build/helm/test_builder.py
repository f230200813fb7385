"""Which charts a command opens, and what it then prints."""

import base64
import hashlib
import json
import re
from collections import Counter

import pytest

from render.predict.build.helm import template
from tests.support.charts import archive, chart_files
from tests.support.commands import program, render, write_files
from tests.support.trees import (
    ENTRY,
    MARK,
    app,
    claim,
    config,
    definition,
    files_of,
    flux,
    release,
    secret,
    thing,
)

CLAIM = json.dumps(claim("NAME")).replace("NAME", "{{ .Values.claim | default .Release.Name }}")
SETTINGS = """\
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}, labels: {helm.sh/chart: wiki-{{ .Chart.Version }} } }
data:
  hash: {{ sha256sum (toString .Values.password) }}
  backwards: {{ splitList "" (toString .Values.password) | reverse | join "" | quote }}
  twice: {{ toString .Values.password | b64enc | b64enc }}
  queues: '{{ .Capabilities.APIVersions.Has "example.com/v1/Queue" }}'
"""
TEMPLATES = {"templates/claim.yaml": CLAIM, "templates/settings.yaml": SETTINGS}


def wiki(name="wiki", version="1.0.0", notes=None, **spec):
    source = {"kind": "HelmRepository", "name": "charts"}
    body = release(name, notes, **spec)
    body["spec"]["chart"]["spec"] |= {"version": version, "sourceRef": source}
    return body


@pytest.fixture
def run(tmp_path):
    program("helm")
    charts = {
        f"wiki-{v}.tgz": archive(chart_files(TEMPLATES, "wiki", v)) for v in ("1.0.0", "1.1.0")
    }
    write_files(tmp_path / "charts", charts)

    def command(name, *trees, format="json", flags=()):
        for number, tree in enumerate(trees):
            is_files = all(isinstance(text, str) for text in tree.values())
            write_files(tmp_path / f"{number}", tree if is_files else files_of(tree))
        options = [f"--entry={ENTRY}", "--charts=charts", f"--format={format}", *flags]
        return render(name, *range(len(trees)), *options, cwd=tmp_path)

    return command


@pytest.fixture
def templated(monkeypatch, tmp_path):
    """The name of the release in each run of helm, with nothing cached."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    names, real = [], template._run

    def noting(helm, run):
        names.append(run.name)
        return real(helm, run)

    monkeypatch.setattr(template, "_run", noting)
    return names


def actions(result):
    return {change["id"]: change["action"] for change in result.json["changes"]}


def findings(result):
    return {f"{f['severity']} {f['code']} {f['id']}" for f in result.json["findings"]}


def test_a_release_that_stays_the_same_is_rendered_once(run, templated):
    run("diff", app(wiki(), wiki("docs")), app(wiki(values={"a": 1}), wiki("docs")))
    # A rendering is two runs, since the chart asks for an API: one without it, and one with it.
    assert Counter(templated) == {"docs": 2, "wiki": 4}


def test_an_upgrade_that_takes_the_claim_of_another_release_gives_it_two_owners(run):
    others = wiki("docs"), wiki("blog")
    result = run("diff", app(wiki(), *others), app(wiki(values={"claim": "docs"}), *others))
    assert "warning two-owners PersistentVolumeClaim/data/docs" in findings(result)


def test_a_claim_that_leaves_git_and_stays_in_a_chart_is_no_orphan(run):
    result = run("diff", app(wiki(), claim("wiki", MARK)), app(wiki()))
    assert not [found for found in findings(result) if "orphaned" in found]


def test_a_release_on_two_clusters_is_rendered_for_each(run):
    def tree(**values):
        keeping = wiki(values=values, upgrade={"preserveValues": True})
        return {ENTRY: [keeping], "clusters/prod": [wiki(values=values)]}

    result = run("diff", tree(claim="old"), tree(a=1), flags=["--entry=clusters/prod"])
    deleted = [change for change in result.json["changes"] if change["action"] == "deleted"]
    assert [(change["cluster"], change["id"]) for change in deleted] == [
        ("prod", "PersistentVolumeClaim/data/old")
    ]


def test_a_version_label_is_no_change(run):
    result = run("diff", app(wiki()), app(wiki(version="1.x")))
    assert actions(result) == {"HelmRelease/data/wiki": "configured"}
    assert result.json["complete"]


def test_a_charts_objects_are_shown_under_their_release(run):
    before, after = (app(wiki(values={"claim": n}), config("a", value=n)) for n in ("x", "y"))
    result = run("diff", before, after, format="text")
    assert result.out.startswith("Blocked: this change destroys data")
    assert [line for line in result.out.splitlines() if re.match(r"[a-z]+ \S+ on main", line)] == [
        "configured HelmRelease/data/wiki on main",
        "deleted PersistentVolumeClaim/data/x on main (in HelmRelease/data/wiki, chart wiki 1.0.0)",
        "created PersistentVolumeClaim/data/y on main (in HelmRelease/data/wiki, chart wiki 1.0.0)",
        "configured ConfigMap/data/a on main",
    ]


def test_a_chart_in_git_is_followed_into_a_kustomization_that_does_not_change(run):
    def tree(name):
        source = {"kind": "GitRepository", "name": "flux-system", "namespace": "flux-system"}
        releases = [
            release(n, chart=None)
            | {"spec": {"chart": {"spec": {"chart": n, "sourceRef": source}}}}
            for n in ("wiki", "docs")
        ]
        files = chart_files(TEMPLATES | {"values.yaml": f"claim: {name}"})
        return (
            files_of(app(*releases))
            | {f"wiki/{path}": text for path, text in files.items()}
            | {f"docs/{path}": text for path, text in chart_files(TEMPLATES).items()}
        )

    result = run("diff", tree("old"), tree("new"))
    assert actions(result)["PersistentVolumeClaim/data/old"] == "deleted"
    assert "HelmRelease/data/wiki" in [change.get("release") for change in result.json["changes"]]
    assert "note change-skipped HelmRelease/data/wiki" in findings(result)


@pytest.mark.parametrize(
    "evidence",
    [definition("example.com", "Queue"), thing("example.com/v1", "Queue", "q", None, "far")],
    ids=["a CRD", "an object in an unrelated Kustomization"],
)
def test_a_chart_sees_the_apis_of_the_tree(run, evidence):
    program("kustomize")

    def tree(*objects):
        appliers = [flux("app"), flux("api", targetNamespace="far")]
        return {ENTRY: appliers, "app": [config(), *objects], "api": [evidence]}

    assert 'queues: "true"' in run("diff", tree(), tree(wiki()), format="text").out


@pytest.mark.parametrize("versions", [("0.9.0", "1.0.0"), ("1.0.0", "1.2.0")])
def test_with_one_side_missing_no_object_is_guessed_at(run, versions):
    result = run("diff", *(app(wiki(version=version)) for version in versions))
    assert actions(result) == {"HelmRelease/data/wiki": "configured"}
    assert not result.json["complete"]


def test_removing_a_release_is_complete_only_if_its_chart_is_opened(run):
    assert run("diff", app(config(), wiki()), app(config())).json["complete"]
    assert not run("diff", app(config(), wiki(version="0.9.0")), app(config())).json["complete"]


def test_without_helm_the_hints_decide(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    result = run("diff", app(wiki(values={"persistence": {"size": "1Gi"}})), app(wiki()))
    assert "error release-uninstalled HelmRelease/data/wiki" in findings(result)
    assert "helm is not on PATH" in result.out
    assert "--fetch" not in result.out
    assert not result.json["complete"]


def test_a_folder_cannot_tell_two_digests_of_one_tag_apart(run):
    def tree(digest):
        spec = {"url": "oci://example.com/wiki", "ref": {"tag": "1.0.0", "digest": digest}}
        source = thing("source.toolkit.fluxcd.io/v1", "OCIRepository", "wiki", spec=spec)
        return app(source, release(chart=None, chartRef={"kind": "OCIRepository", "name": "wiki"}))

    assert not run("diff", tree("sha256:a"), tree("sha256:b")).json["complete"]


def test_a_release_that_moves_between_kustomizations_may_lose_its_claim(run):
    def tree(first, second):
        return {ENTRY: [flux("a"), flux("b")], "a": [config(), *first], "b": [config("b"), *second]}

    result = run("diff", tree([wiki()], []), tree([], [wiki()]))
    assert findings(result) == {"error release-uninstalled HelmRelease/data/wiki"}
    assert "may delete PersistentVolumeClaim/data/wiki" in result.out


@pytest.mark.parametrize("route", ["valuesFrom", "postBuild"])
def test_nothing_that_a_chart_makes_of_a_secret_is_printed(run, route):
    def tree(password):
        source = secret(stringData={"password": password})
        if route == "valuesFrom":
            path = {"valuesKey": "password", "targetPath": "password"}
            return app(source, wiki(valuesFrom=[{"kind": "Secret", "name": "key"} | path]))
        source["metadata"]["namespace"] = "flux-system"
        variables = {"substituteFrom": [{"kind": "Secret", "name": "key"}]}
        found = app(wiki(values={"password": "${password}"}), postBuild=variables)
        return found | {ENTRY: [*found[ENTRY], source]}

    passwords = ["Tr0ub4dor3x", "c0rrectH0rse"]
    text = run("diff", *map(tree, passwords), format="text").out
    assert "backwards: (hidden, new value)" in text
    for password in passwords:
        twice = base64.b64encode(base64.b64encode(password.encode())).decode()
        forms = [password, password[::-1], twice, hashlib.sha256(password.encode()).hexdigest()]
        assert [form for form in forms if form in text] == []


def test_an_audit_lists_a_charts_data_and_asks_for_the_mark_on_its_release(run):
    result = run("audit", app(wiki(), wiki("docs", notes=MARK)))
    assert {row["id"]: (row["owner"], row["risks"]) for row in result.json["data"]} == {
        "PersistentVolumeClaim/data/docs": ("HelmRelease/data/docs", []),
        "PersistentVolumeClaim/data/wiki": ("HelmRelease/data/wiki", ["unprotected"]),
    }
    assert findings(result) == {"error unprotected HelmRelease/data/wiki"}
    assert result.json["complete"]
