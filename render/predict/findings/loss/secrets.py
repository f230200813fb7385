"""`secret-overwritten`: Flux and a controller both write a Secret's data."""

from collections.abc import Iterable, Iterator
from typing import Any

from render.flux.markers import IF_NOT_PRESENT
from render.kube.kinds import BLANK_VALUES, SECRET
from render.kube.marks import REPLICATE_FROM, SECRET_SOURCE
from render.kube.objects import Body, annotations
from render.kube.secret_writers import written_secret
from render.predict.apiserver.normal import secret_data
from render.predict.findings.wording import ALREADY_SO, Remedy, finding
from render.predict.load.tree import Key
from render.predict.model.ignore import ignored_paths
from render.predict.model.index import Index
from render.predict.model.result import ClusterResult
from render.predict.model.state import Copy
from render.predict.verdict import Action, Finding, FindingCode, Severity

APPLY_ONCE = Remedy(
    f"Annotate it with `{IF_NOT_PRESENT}`.",
    "Flux leaves a Secret's other keys alone, so it is also enough to declare none of those keys.",
)
_WHOEVER = "whoever fills it"
_WRITERS = {
    REPLICATE_FROM: "the replicator",
    "reflector.v1.k8s.emberstack.com/reflects": "the reflector",
    SECRET_SOURCE: _WHOEVER,
}


def secret_overwritten(result: ClusterResult) -> Iterator[Finding]:
    already = dict(_clashes(result.base))
    blanked = {key: _WHOEVER for key in result.objects if _is_blanked(result, key)}
    for key, writer in (blanked | dict(_clashes(result.head))).items():
        yield finding(
            result,
            key,
            FindingCode.SECRET_OVERWRITTEN,
            Severity.ERROR,
            f"declares keys that {writer} writes too. Every reconcile resets them to what Git has.",
            *APPLY_ONCE,
            intended=ALREADY_SO if key in already else None,
        )


def _is_blanked(result: ClusterResult, key: Key) -> bool:
    """Tell whether a placeholder that was applied once, and filled since, is applied again."""
    before = result.objects[key].before
    if key.id.group_kind != SECRET or not (before and before.if_not_present):
        return False
    return any(
        secret_data(copy.body)[name] in BLANK_VALUES
        for owner, copy in result.head.owners.get(key, {}).items()
        for name in written_keys(copy, result.head.appliers[owner].spec.ignore)
    )


def source_deleted(result: ClusterResult) -> Iterator[Finding]:
    """Mirrors the replicator's ResourceDeleted, which clears the copies of a deleted Secret."""
    gone = {
        (f"{key.id.namespace}/{key.id.name}", key.remote): key
        for key, changed in result.objects.items()
        if key.id.group_kind == SECRET and changed.action is Action.DELETED
    }
    if not gone:
        return
    for key in result.head.owners:
        named = annotations(result.head.body(key)).get(REPLICATE_FROM)
        if key.id.group_kind == SECRET and (source := gone.get((str(named), key.remote))):
            yield finding(
                result,
                key,
                FindingCode.SECRET_OVERWRITTEN,
                Severity.WARNING,
                f"is a copy of {source}, which is deleted. The replicator then clears the copy.",
                "Point the copy at another source first.",
            )


def written_keys(secret: Copy, ignore: Iterable[Any] = ()) -> set[str]:
    """List the keys that Flux writes again at every reconcile."""
    if secret.if_not_present or secret.excluded:
        return set()
    ignored = set(ignored_paths(ignore, secret.body))
    names = () if ("data",) in ignored else secret_data(secret.body)
    return {name for name in names if ("data", name) not in ignored}


def annotated_writer(secret: Body) -> str | None:
    return next((who for name, who in _WRITERS.items() if annotations(secret).get(name)), None)


def _clashes(side: Index) -> Iterator[tuple[Key, str]]:
    """List each Secret of which Flux and a controller write the same key, with that controller."""
    targets = {
        Key(written.name, key.remote): (key, written)
        for key in side.owners
        if (written := written_secret(side.body(key)))
    }
    for key, owners in side.owners.items():
        if key.id.group_kind != SECRET:
            continue
        for owner in owners.keys() & side.appliers.keys():
            keys = written_keys(owners[owner], side.appliers[owner].spec.ignore)
            if keys and (writer := annotated_writer(owners[owner].body)):
                yield key, writer
            elif key in targets and targets[key][1].has_any(keys):
                yield key, str(targets[key][0])
