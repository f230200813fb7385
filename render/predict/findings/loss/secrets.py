"""`secret-overwritten`: Flux and a controller both write a Secret's data."""

from collections.abc import Iterable, Iterator
from typing import Any

from render.flux.markers import IF_NOT_PRESENT
from render.kube.kinds import BLANK_VALUES, SECRET
from render.kube.marks import REPLICATE_FROM, SECRET_SOURCE
from render.kube.objects import Body, ObjectId, annotations, dig, group_kind, list_at, object_id
from render.predict.apiserver.normal import secret_data
from render.predict.findings.wording import ALREADY_SO, finding
from render.predict.load.tree import Key
from render.predict.model.ignore import ignored_paths
from render.predict.model.index import Index
from render.predict.model.result import ClusterResult
from render.predict.model.state import Copy
from render.predict.verdict import Action, Finding, FindingCode, Severity

_WRITERS = {
    REPLICATE_FROM: "the replicator",
    "reflector.v1.k8s.emberstack.com/reflects": "the reflector",
    SECRET_SOURCE: "whoever fills it",
}


def secret_overwritten(result: ClusterResult) -> Iterator[Finding]:
    already = dict(_clashes(result.base))
    clashes = dict(_clashes(result.head))
    for changed in result.objects.values():
        # A placeholder that was applied once has been filled since, by whomever.
        if changed.key.id.group_kind == SECRET and changed.before and changed.before.if_not_present:
            for owner, copy in result.head.owners.get(changed.key, {}).items():
                keys = written_keys(copy, result.head.appliers[owner].spec.ignore)
                if any(secret_data(copy.body)[name] in BLANK_VALUES for name in keys):
                    clashes.setdefault(changed.key, "whoever fills it")
    for key, writer in clashes.items():
        yield finding(
            result,
            key,
            FindingCode.SECRET_OVERWRITTEN,
            Severity.ERROR,
            f"declares keys that {writer} writes too. Every reconcile resets them to what Git has.",
            f"Annotate it `{IF_NOT_PRESENT}`, or declare none of those keys.",
            intended=ALREADY_SO if key in already else None,
        )


def source_deleted(result: ClusterResult) -> Iterator[Finding]:
    """Mirrors the replicator's ResourceDeleted, which clears the copies of a deleted Secret."""
    gone = {
        (f"{key.id.namespace}/{key.id.name}", key.remote): key
        for key, changed in result.objects.items()
        if key.id.group_kind == SECRET and changed.action is Action.DELETED
    }
    for key in result.head.owners if gone else ():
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
    """The keys that Flux writes again at every reconcile."""
    if secret.if_not_present or secret.excluded:
        return set()
    ignored = set(ignored_paths(ignore, secret.body))
    names = () if ("data",) in ignored else secret_data(secret.body)
    return {name for name in names if ("data", name) not in ignored}


def annotated_writer(secret: Body) -> str | None:
    return next((who for name, who in _WRITERS.items() if annotations(secret).get(name)), None)


def _clashes(side: Index) -> Iterator[tuple[Key, str]]:
    targets = {
        Key(ObjectId(*SECRET, key.id.namespace, name), key.remote): (key, names)
        for key in side.owners
        if key.id.kind in ("Certificate", "ExternalSecret")
        for name, names in _target(side.body(key))
    }
    for key, owners in side.owners.items():
        if key.id.group_kind != SECRET:
            continue
        for owner, copy in owners.items():
            keys = written_keys(copy, side.appliers[owner].spec.ignore)
            if keys and (writer := annotated_writer(copy.body)):
                yield key, writer
            elif keys and key in targets and (not targets[key][1] or keys & targets[key][1]):
                yield key, str(targets[key][0])


def _target(body: Body) -> Iterator[tuple[str, set[str]]]:
    """The Secret that an object has a controller write, and which keys; none stands for all."""
    if group_kind(body) == ("cert-manager.io", "Certificate"):
        yield str(dig(body, "spec", "secretName")), {"tls.crt", "tls.key", "ca.crt"}
    elif group_kind(body) == ("external-secrets.io", "ExternalSecret"):
        name = str(dig(body, "spec", "target", "name") or object_id(body).name)
        policy = dig(body, "spec", "target", "creationPolicy")
        merged = {str(dig(entry, "secretKey")) for entry in list_at(body, "spec", "data")}
        if policy != "None" and (policy != "Merge" or merged):
            yield name, merged if policy == "Merge" else set()
