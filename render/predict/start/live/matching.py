"""Which cluster of the repository a context is, and which of its entries only the cluster shows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from render.diagnostics import Code, refusal, suggest
from render.files.paths import clean
from render.flux.kustomization import Kustomization
from render.flux.sources import GitRepository, address
from render.flux.status import inventory
from render.graph import reachable
from render.kube.kinds import KUSTOMIZATION
from render.kube.objects import Body, ObjectId, dig, mapping_at
from render.predict.build.outcome import Manifest, known_objects
from render.predict.load.clusters import Walks
from render.predict.load.entries.find import Entry
from render.predict.load.tree import Key
from render.predict.start.live.bodies import as_written
from render.predict.start.live.cluster import LiveCluster
from render.predict.verdict import FoundBy


def match_clusters(
    contexts: Sequence[tuple[str | None, LiveCluster]], clusters: Mapping[str, Walks]
) -> dict[str, LiveCluster]:
    """Map the name of each cluster that has a context to it. Raises InputError."""
    matched: dict[str, LiveCluster] = {}
    for wanted, live in contexts:
        if wanted is not None and wanted not in clusters:
            cause = f"--live names cluster '{wanted}', which this repository does not have"
            raise refusal(None, Code.USAGE, cause, suggest(wanted, clusters))
        name = _match(live, {wanted: clusters[wanted]} if wanted else clusters)
        if matched.setdefault(name, live) is not live:
            cause = f"--live gives cluster '{name}' more than one context"
            raise refusal(None, Code.USAGE, cause, "run once for each of them")
    return matched


def _match(live: LiveCluster, clusters: Mapping[str, Walks]) -> str:
    context = f"context '{live.context}'"
    if live.of_kind(KUSTOMIZATION) is None and any("kustomize" in x for x in live.forbidden):
        cause = f"the user of {context} may not list Flux's Kustomizations"
        fix = "bind the ClusterRole of docs/ci/live-role.yaml to that user"
        raise refusal(None, Code.CLUSTER_UNREADABLE, cause, fix)
    reasons = {name: _why_not(live, walks) for name, walks in clusters.items()}
    names = [name for name, reason in reasons.items() if not reason]
    if names[1:]:
        cause = f"{context} fits several clusters: {', '.join(names)}"
        raise refusal(None, Code.USAGE, cause, f"name one, as in --live {names[0]}={live.context}")
    if not names:
        what = f"cluster '{next(iter(reasons))}' of " if len(reasons) == 1 else ""
        why = "; ".join(list(dict.fromkeys(map(str, reasons.values())))[:3])
        cause = f"{context} does not sync {what}this repository: {why}"
        fix = "give the context of that cluster; `kubectl config get-contexts` lists them"
        raise refusal(None, Code.WRONG_CLUSTER, cause, fix)
    return names[0]


def _why_not(live: LiveCluster, walks: Walks) -> str | None:
    if not live.of_kind(KUSTOMIZATION):
        return "it has no Flux Kustomization"
    entries = [entry for walk in walks for entry in walk.entries]
    roots = [root for entry in entries for root in _roots(live, entry, walks)]
    if not roots:
        paths = sorted({f"./{entry.path}" for entry in entries})
        return f"none of its Kustomizations applies {' or '.join(paths)}"
    reasons = [_why_foreign(live, root, walks) for root in roots]
    return reasons[0] if all(reasons) else None


def _roots(live: LiveCluster, entry: Entry, walks: Walks) -> list[Body]:
    """Find the Kustomizations that sync an entry, or else those that someone applied from it."""
    running = live.of_kind(KUSTOMIZATION) or {}
    found = [body for body in running.values() if _syncs(body, entry)]
    if found or entry.found_by is not FoundBy.UNREFERENCED:
        return found
    for walk in walks:
        for key, child in walk.appliers.items():
            is_child = child.parent == Key(entry.kustomization.id) and key.id in running
            if is_child and _path(running[key.id]) == _path(child.manifest.body):
                found.append(running[key.id])
    return found


def _why_foreign(live: LiveCluster, root: Body, walks: Walks) -> str | None:
    """Tell why it reads another repository. Only without URLs does its inventory decide."""
    spec = Kustomization.parse(root)
    known = {url for walk in walks for url in walk.shared.own.follows}
    actual = address(dig(live.find(spec.source), "spec", "url"))
    if actual and known and not any("${" in url for url in known):
        return None if actual in known else f"{spec.id} reads {actual}, not {min(known)}"
    if _applies_only_unknown_objects(spec.id, root, walks):
        return f"{spec.id} applies nothing that is in this repository"
    return None


def _applies_only_unknown_objects(root_id: ObjectId, root: Body, walks: Walks) -> bool:
    appliers = [applier for walk in walks for applier in walk.appliers.values()]
    if any(applier.key == Key(root_id) and applier.parent for applier in appliers):
        return False  # this repository applies it
    built = {(name.kind, name.name) for one in appliers for name in known_objects(one.build)}
    listed = {(name.kind, name.name) for name in inventory(root) or {}}
    return bool(listed) and built.isdisjoint(listed)


def add_live_entries(live: LiveCluster, walks: Walks) -> None:
    """Give each entry that Git does not declare its live spec, and add those made by hand."""
    _use_live_specs(live, walks)
    by_hand = _made_by_hand(live, walks)
    for body in by_hand:
        walks.base.shared.own.ids.add(Kustomization.parse(body).source)
    for walk in walks:
        added = [
            Entry(walk.resolver.root, _path(body), _manifest(body), FoundBy.LIVE, implied=True)
            for body in by_hand
        ]
        walk.follow([*walk.entries, *added])


def _use_live_specs(live: LiveCluster, walks: Walks) -> None:
    before = {entry.folder: entry.kustomization.body for entry in walks.base.entries}
    for walk in walks:
        entries = []
        for entry in walk.entries:
            # The head may give it a new spec, through a FluxInstance.
            is_edited = before.get(entry.folder) not in (None, entry.kustomization.body)
            entries.append(entry if is_edited else _as_running(entry, live, walks))
        walk.follow(entries)


def _made_by_hand(live: LiveCluster, walks: Walks) -> list[Body]:
    """Find the topmost Kustomizations that read this repository, and that no tree leads to."""
    origins = {_origin(live, source) for source in walks.base.shared.own.ids}
    unlisted = {}
    for name, body in (live.of_kind(KUSTOMIZATION) or {}).items():
        source = Kustomization.parse(body).source
        is_ours = source.kind != "ExternalArtifact" and _origin(live, source) in origins
        if is_ours and not _is_listed(name, walks, live):
            unlisted[name] = body
    # `--entry` may name a part of what a Kustomization applies.
    above = {one for entry in walks.base.entries for one in _lineage(entry.kustomization.id, live)}
    return [
        body
        for name, body in unlisted.items()
        if name not in above and unlisted.keys().isdisjoint(_lineage(name, live)[1:])
    ]


def _as_running(entry: Entry, live: LiveCluster, walks: Walks) -> Entry:
    if entry.implied:
        for body in (live.of_kind(KUSTOMIZATION) or {}).values():
            if _syncs(body, entry) and not _why_foreign(live, body, walks):
                return replace(entry, kustomization=_manifest(body), named=True)
    return entry


def _is_listed(name: ObjectId, walks: Walks, live: LiveCluster) -> bool:
    """Tell whether a tree has the applier, or has one whose inventory leads to it."""
    return any(Key(one) in walk.appliers for one in _lineage(name, live) for walk in walks)


def _lineage(name: ObjectId, live: LiveCluster) -> list[ObjectId]:
    """List an applier, then those whose inventories lead to it."""
    return list(reachable([name], lambda one: live.parents.get(one, ())))


def _origin(live: LiveCluster, source: ObjectId) -> object:
    """Two GitRepositories of one branch serve the same commits."""
    repository = GitRepository.parse(mapping_at(live.find(source), "spec"))
    return (repository.address, repository.follows) if repository.address else source


def _manifest(body: Body) -> Manifest:
    return Manifest(Kustomization.parse(body).id, as_written(body, None, None))


def _syncs(body: Body, entry: Entry) -> bool:
    return _path(body) == entry.path and not dig(body, "spec", "kubeConfig")


def _path(body: Body) -> str:
    return clean(dig(body, "spec", "path"))
