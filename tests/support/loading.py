"""Repositories held in memory, for the loader. A file is text, bytes, an object or a list."""

import json
import textwrap

from render.predict.judge import predict
from render.predict.load import Side, load_transitions
from tests.support.commands import program
from tests.support.trees import Judgement, flux, thing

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
    return Side(label, contents(files))


def git_source(name="flux-system", url=URL, **spec):
    spec = {"url": url, "ref": {"branch": "main"}} | spec
    api = "source.toolkit.fluxcd.io/v1"
    return thing(api, "GitRepository", name, namespace="flux-system", spec=spec)


def bootstrap(path="clusters/main", **source):
    return [git_source(**source), flux("flux-system", path)]


def repository(files, **spec):
    """A bootstrapped cluster with one Kustomization, `app`, at ./app."""
    return {SYNC: bootstrap(), "clusters/main/app.yaml": flux("app", **spec)} | files


def transitions(base, head, entries=(), **options):
    return load_transitions(side(base, "base"), side(head, "head"), entries, **options)


def units(tree):
    return {name.name: unit for name, unit in tree.units.items()}


def built(files, name="app", base=None, **spec):
    """The head's build of one Kustomization, where the base has none."""
    [transition] = transitions(base or {SYNC: bootstrap()}, repository(files, **spec))
    return units(transition.head)[name].build


def kustomized(files, **spec):
    program("kustomize")
    return built(files, **spec)


def ids(build):
    assert (build.failure, build.opaque) == (None, None)
    return sorted(map(str, build.objects))


def only(build):
    assert (build.failure, build.opaque) == (None, None)
    [found] = build.objects.values()
    return found


def verdict(base, head, entries=(), **options):
    return Judgement(predict(transitions(base, head, entries, **options)))
