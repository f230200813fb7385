"""Where the cluster is behind the base or ahead of it, told without building anything."""

import re
from collections.abc import Iterator

from render.files.commits import CommitSnapshot
from render.files.snapshot import Snapshot
from render.flux.markers import FORCE_ENABLED
from render.flux.status import why_not_ready
from render.kube.data import DATA_KINDS, DataKind
from render.kube.marks import LOCAL_CONFIG
from render.kube.objects import ObjectId, dig, object_id
from render.predict.build.kustomize.inputs import KustomizationInputs
from render.predict.build.outcome import Deferred
from render.predict.load.tree import Applier, Appliers, Key
from render.predict.start.live.bodies import as_written
from render.predict.start.live.cluster import APPLIERS, LiveCluster
from render.yaml.search import read_loosely

_HEADER = re.compile(rb"(?m)^kind: (\w+)\r?\nmetadata:(.*\n(?: .*\n)*)")
_NAME = re.compile(rb"(?:\n  |^ \{)(name): ([\w.-]+)[\s,}]")
_NAMESPACE = re.compile(rb"(?:\n  |, )(namespace): ([\w.-]+)[\s,}]")
_DOUBTS = (b"$patch", b"whenScaled", LOCAL_CONFIG.encode(), FORCE_ENABLED.key.encode())
"""With these, data may go although the files still declare its object."""


def why_behind(live: LiveCluster, applier: Applier) -> str | None:
    """Tell why it has not applied what its source serves."""
    body, source = live.find(applier.key.id), applier.spec.source
    if body is None or applier.key.remote:
        return None
    if applier.spec.suspend:
        return "it is suspended"
    served = dig(source and live.find(source), "status", "artifact", "revision")
    applied = dig(body, "status", "lastAppliedRevision")
    lags = served and applied and served != applied
    return why_not_ready(body) or (f"it is at {applied}, not at {served}" if lags else None)


def is_ahead(base: Snapshot, head: Snapshot, commit: str) -> bool:
    """Whether a commit came after the base, and the head lacks it, as far as the clone shows."""
    start, tip = (s.commit if isinstance(s, CommitSnapshot) else "HEAD" for s in (base, head))
    # Of two folders in one working tree, neither is a commit.
    if not (base.repository and start and (isinstance(base, CommitSnapshot) or base is head)):
        return False
    follows_base, is_in_head = (
        base.repository.ask("merge-base", "--is-ancestor", *pair) is not None
        for pair in ((start, commit), (commit, str(tip)))
    )
    return follows_base and not is_in_head and commit != base.repository.commit(start)


def differing_builds(live: LiveCluster, base: Appliers) -> set[Key]:
    """A cluster can look settled on a revision before the base, so readiness is not enough."""
    return {
        key
        for key, applier in base.items()
        if isinstance(applier.build, Deferred)
        and not key.remote
        and (why_behind(live, applier) or _may_delete(live, applier))
    }


def _may_delete(live: LiveCluster, applier: Applier) -> bool:
    """Whether something that matters may have left its files, or may be forced or upgraded."""
    inputs, listed = applier.inputs, live.inventories.get(applier.key.id, ())
    matter = [name for name in listed if live.is_worth_reading(name.group_kind)]
    if not (matter and inputs):
        return False
    if not isinstance(inputs, KustomizationInputs):
        return any(inputs.origins)  # a chart in Git changes with no trace in the HelmRelease
    text = b"\n".join(file.content for file in inputs.build.files)
    is_editable = any(DATA_KINDS.get(name.group_kind, DataKind()).destroyed_by for name in matter)
    if is_editable or applier.spec.force or any(doubt in text for doubt in _DOUBTS):
        return True

    def spellings(name: ObjectId) -> list[ObjectId]:
        is_placed = not inputs.build.is_plain and name.namespace.encode() in text
        return [name, name._replace(namespace="")] if is_placed else [name]

    spelled = {one for file in inputs.build.resources for one in _spelled(file.content)}
    matter = [
        name
        for name in matter
        if name.group_kind in APPLIERS or not any(one[1:] in spelled for one in spellings(name))
    ]
    kinds = {name.kind.encode() for name in matter}
    declared = {
        object_id(body): body
        for file in inputs.build.resources
        if any(kind in file.content for kind in kinds)
        for body, _ in read_loosely(file.content, file.origin)
        if isinstance(body, dict)
    }
    for name in matter:
        body = next(filter(None, map(declared.get, spellings(name))), None)
        actual = live.find(name) if name.group_kind in APPLIERS else None
        if not body or (actual and as_written(actual, body, None).get("spec") != body.get("spec")):
            return True
    return False


def _spelled(content: bytes) -> Iterator[tuple[str, str, str]]:
    """List the kind, namespace and name of what is written the usual way, without parsing it."""
    for kind, metadata in _HEADER.findall(content):
        fields = dict(_NAME.findall(metadata) + _NAMESPACE.findall(metadata))
        yield (
            kind.decode(),
            fields.get(b"namespace", b"").decode(),
            fields.get(b"name", b"").decode(),
        )
