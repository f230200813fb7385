"""`render diff` against helm-controller: hooks, `lookup`, adoption and remediation."""

import json
from dataclasses import dataclass, field

import pytest

from render.flux.helm_release import HelmRelease
from tests.conformance import tagged
from tests.conformance.compare import faults
from tests.conformance.runs import diff_here
from tests.support.scenarios import parse_scenario
from tests.support.trees import ENTRY, MARK, claim, files_of, namespace, thing, workload

KEEP = {"helm.sh/resource-policy": "keep"}
PASSING_HOOK = {"helm.sh/hook": "pre-upgrade", "helm.sh/hook-delete-policy": "hook-succeeded"}
IF_ABSENT = """{{ if not (lookup "v1" "PersistentVolumeClaim" .Release.Namespace "NAME") }}
BODY
{{ end }}"""
ROLLBACK = {"upgrade": {"remediation": {"retries": 1}}}
UNINSTALL = {"upgrade": {"remediation": {"retries": 1, "strategy": "uninstall"}}}
REINSTALL = {"install": {"remediation": {"retries": 1}}}
RENAMED = {"releaseName": "other"}


@dataclass(frozen=True)
class Release:
    """One side: a HelmRelease, and the objects of its chart. They name no namespace."""

    objects: list
    spec: dict = field(default_factory=dict)
    template: str = "BODY"


@dataclass(frozen=True)
class Change:
    base: Release | None
    head: Release | None
    in_git: list = field(default_factory=list)
    """Marked objects that the base applies from Git, and that the head leaves to the chart."""


def bare(body):
    return body | {"metadata": {k: v for k, v in body["metadata"].items() if k != "namespace"}}


def side(*objects, selects="a", **spec):
    """Another `selects` is an update that the API server refuses."""
    return Release([bare(body) for body in (*objects, workload(app=selects))], spec)


def unless_found(name, notes=None):
    guarded = Release([bare(claim("own", notes))], template=IF_ABSENT.replace("NAME", name))
    return Change(guarded, guarded)


CASES = {
    "dropped": Change(side(claim(notes=MARK)), side()),
    "kept-and-dropped": Change(side(claim(notes=KEEP)), side()),
    "uninstalled": Change(side(claim(), claim("kept", KEEP)), None),
    "kept-too-late": Change(side(claim()), side(claim(notes=KEEP), **RENAMED)),
    "refused": Change(side(claim()), side(selects="b")),
    "refused-and-uninstalled": Change(
        side(claim(notes=KEEP), claim("dropped")), side(claim(), selects="b", **UNINSTALL)
    ),
    "adopted": Change(None, side(claim()), [claim(notes=MARK)]),
    "adopted-and-rolled-back": Change(
        side(), side(claim(), selects="b", **ROLLBACK), [claim(notes=MARK)]
    ),
    "adopted-by-a-refused-install": Change(
        None, side(claim(storageClassName="fast"), **REINSTALL), [claim(notes=MARK)]
    ),
    "hook": Change(*[side(claim(notes={"helm.sh/hook": "pre-install,pre-upgrade"} | KEEP))] * 2),
    "turned-into-a-hook": Change(side(claim()), side(claim(notes={"helm.sh/hook": "pre-install"}))),
    "hook-that-goes-on-success": Change(
        side(claim(notes={"helm.sh/hook": "pre-install"})), side(claim(notes=PASSING_HOOK))
    ),
    "hook-of-the-uninstall": Change(
        side(claim(notes={"helm.sh/hook": "pre-install,post-delete"})), None
    ),
    "rendered-only-if-absent": unless_found("own"),
    "kept-and-rendered-only-if-absent": unless_found("own", KEEP),
    "only-in-the-first-revision": Change(
        *[Release([bare(claim("own"))], template="{{ if eq $.Release.Revision 1 }}\nBODY{{ end }}")]
        * 2
    ),
    "rendered-unless-another-exists": unless_found("other"),
}


def tree(tag, release, version, in_git):
    home = f"app-{tag}"
    objects = [namespace(home)]
    objects += [body | {"metadata": body["metadata"] | {"namespace": home}} for body in in_git]
    files = {tagged.BOOTSTRAP_FILE: "\n---\n".join(map(json.dumps, tagged.bootstrap(tag))) + "\n"}
    if release:
        chart = {"spec": {"chart": "./chart", "sourceRef": tagged.git_source(tag)}}
        spec = {"interval": "1h", "timeout": "1m", "chart": chart} | release.spec
        objects += [thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", "app", None, home, spec=spec)]
        files["chart/Chart.yaml"] = f"{{apiVersion: v2, name: app, version: {version}}}\n"
        for number, body in enumerate(release.objects):
            text = release.template.replace("BODY", json.dumps(body))
            files[f"chart/templates/{number}.yaml"] = text + "\n"
    return files | files_of({ENTRY: [tagged.kustomization(tag, "app", "app")], "app": objects})


def scenario(tag, change):
    trees = {
        "before": tree(tag, change.base, "1.0.0", change.in_git),
        "after": tree(tag, change.head, "2.0.0", []),
    }
    sections = (f"-- {s}/{path} --\n{text}" for s in trees for path, text in trees[s].items())
    return parse_scenario(tag, "-- expect --\n", *sections)


@pytest.fixture(scope="module")
def outcomes(lab, runner):
    scenarios = [scenario(f"r{number:03}", change) for number, change in enumerate(CASES.values())]
    return dict(zip(CASES, runner.together(lab, scenarios, at_once=10), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_helm_controller_deletes_what_is_predicted(name, outcomes):
    assert outcomes[name].faults == []
    assert outcomes[name].plays[0].start.not_ready == {}


def test_a_predictor_that_ignores_keep_is_caught(outcomes, monkeypatch):
    [played] = outcomes["kept-and-dropped"].plays
    monkeypatch.setattr(HelmRelease, "deletes", lambda *_: True)
    [fault] = faults(played, diff_here(played.repository, played.arguments))
    assert fault.startswith("false certain loss of PersistentVolumeClaim/")
