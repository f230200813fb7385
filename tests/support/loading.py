"""Repositories held in memory, for the loader. A file is text, bytes, an object or a list."""

import json
import textwrap
from dataclasses import dataclass

from render.files.snapshot import Snapshot
from render.kube.kinds import KUSTOMIZATION
from render.predict.build.outcome import Built
from render.predict.judge import predict
from render.predict.model.reconcilers import BUILDERS
from render.predict.options import Options
from render.predict.start.transitions import load_transitions, load_whole
from render.predict.verdict import FoundBy, Verdict
from tests.support.commands import program
from tests.support.trees import ENTRY, files_of, flux, thing

URL = "https://git.example.com/team/fleet"
SYNC = "clusters/main/flux-system/gotk-sync.yaml"


def content_of(value):
    if isinstance(value, bytes):
        return value
    if isinstance(value, str):
        return textwrap.dedent(value).encode()
    documents = value if isinstance(value, list) else [value]
    return "\n---\n".join(json.dumps(one, ensure_ascii=False) for one in documents).encode() + b"\n"


def contents(files):
    """None leaves a file out."""
    return {path: content_of(value) for path, value in files.items() if value is not None}


def side(files, label="side"):
    return Snapshot(label, contents(files))


def git_source(name="flux-system", url=URL, **spec):
    spec = {"url": url, "ref": {"branch": "main"}} | spec
    api = "source.toolkit.fluxcd.io/v1"
    return thing(api, "GitRepository", name, namespace="flux-system", spec=spec)


def bootstrap(path="clusters/main", **source):
    return [git_source(**source), flux("flux-system", path)]


def repository(files, **spec):
    """A bootstrapped cluster with one Kustomization, `app`, at ./app."""
    return {SYNC: bootstrap(), "clusters/main/app.yaml": flux("app", **spec)} | files


def options_for(entries, **options):
    return Options(entries=dict.fromkeys(entries, FoundBy.FLAG), searches=not entries, **options)


def transitions(base, head, entries=()):
    options = options_for(entries)
    return load_transitions(side(base, "base"), side(head, "head"), BUILDERS, options)


def clusters(snapshot, entries=()):
    return {one.cluster: one.head for one in load_whole(snapshot, BUILDERS, options_for(entries))}


def by_name(appliers):
    return {key.id.name: applier for key, applier in appliers.items()}


def built(files, name="app", base=None, **spec):
    """The head's build of one Kustomization, where the base has none."""
    [transition] = transitions(base or {SYNC: bootstrap()}, repository(files, **spec))
    return by_name(transition.head)[name].build


def kustomized(files, **spec):
    program("kustomize")
    return built(files, **spec)


def ids(build):
    assert isinstance(build, Built), build
    return sorted(map(str, build.objects))


def only(build):
    assert isinstance(build, Built), build
    [found] = build.objects.values()
    return found


@dataclass(frozen=True)
class Judgement:
    """A Verdict in forms that are short to compare. Objects go by name alone."""

    verdict: Verdict

    @property
    def actions(self):
        """Less Kustomizations and the bootstrap. An uncertain action ends in a question mark."""
        return {
            change.id.name: change.action + ("" if change.certain else "?")
            for change in self.verdict.changes
            if change.id.group_kind != KUSTOMIZATION and change.id.name != "flux-system"
        }

    def _with(self, *severities):
        findings = self.verdict.findings
        return {f"{f.code} {f.id.name}" for f in findings if f.severity in severities}

    @property
    def errors(self):
        return self._with("error")

    @property
    def warnings(self):
        return self._with("warning")

    @property
    def notes(self):
        return self._with("note")

    @property
    def alarms(self):
        return self._with("error", "warning")

    def finding(self, code, name):
        [found] = [f for f in self.verdict.findings if (f.code, f.id.name) == (code, name)]
        return found


def verdict(base, head, entries=(), **options):
    return Judgement(
        predict(side(base, "base"), side(head, "head"), options_for(entries, **options))
    )


def bootstrapped(tree):
    """The files of a {folder: [objects]}. A folder with no objects still exists."""
    return files_of(tree) | {SYNC: bootstrap()} if tree and ENTRY in tree else files_of(tree or {})


def judge(base, head, **options):
    return verdict(bootstrapped(base), bootstrapped(head), **options)
