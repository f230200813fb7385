"""`secret-regenerated` and `sealed-elsewhere`: Secrets that a controller makes for an object."""

from collections import defaultdict
from collections.abc import Iterator

from render.kube.data import generates_secret, never_refreshes
from render.kube.embedded import made_object
from render.kube.kinds import SEALED_SECRET
from render.kube.objects import Body, annotations, mapping_at, object_id
from render.kube.references import products
from render.predict.findings.wording import finding, intent, listed, will_be
from render.predict.load.tree import Key
from render.predict.model.result import ClusterResult, ObjectResult
from render.predict.verdict import Action, Finding, FindingCode, Severity

_AUTOGENERATE = "secret-generator.v1.mittwald.de/autogenerate"
_SCOPE = "sealedsecrets.bitnami.com/"


def secret_regenerated(result: ClusterResult) -> Iterator[Finding]:
    new_by_name: dict[str, set[Key]] = defaultdict(set)
    new_by_namespace: dict[str, set[Key]] = defaultdict(set)
    for key, changed in result.objects.items():
        if changed.action is Action.CREATED and _generates(result.head.body(key)):
            new_by_name[key.id.name].add(key)
            new_by_namespace[key.id.namespace].add(key)
    for key, changed in result.objects.items():
        if not _generates(result.base.body(key)):
            continue
        if changed.action is Action.DELETED:
            heirs = new_by_name[key.id.name] | new_by_namespace[key.id.namespace]
            why = f"is replaced by {listed(sorted(heirs))}" if heirs else None
        else:
            why = _why_drawn_again(result, changed)
        if why:
            yield finding(
                result,
                key,
                FindingCode.SECRET_REGENERATED,
                Severity.WARNING,
                f"{why}, so its password or key is generated again. Whatever stored the old one, "
                "such as a database, refuses the new one.",
                "First move the live value into your secret store, and read it from there.",
                intended=intent(result, key),
            )


def _why_drawn_again(result: ClusterResult, changed: ObjectResult) -> str | None:
    old, new = (made_object(side.body(changed.key)) for side in (result.base, result.head))
    if not _generates(new):
        return None
    if changed.risk:
        return f"{will_be(changed.risk.certain)} deleted and created again"
    refreshes = generates_secret(new) and not never_refreshes(new)
    is_drawn = refreshes or products(old) != products(new)
    return "changes" if changed.action is Action.CONFIGURED and is_drawn else None


def _generates(body: Body) -> bool:
    return generates_secret(made_object(body)) or _AUTOGENERATE in annotations(body)


def sealed_elsewhere(result: ClusterResult) -> Iterator[Finding]:
    changed = [key for key in result.objects if key.id.group_kind == SEALED_SECRET]
    sealed = _sealed_in_base(result) if changed else {}
    for key in changed:
        body = result.head.body(key)
        known = (sealed[text] for text in _ciphertexts(body) if text in sealed)
        scopes = next((scopes for scopes in known if _scope(body) not in scopes), None)
        if scopes:
            scope, source = min(scopes.items())
            yield finding(
                result,
                key,
                FindingCode.SEALED_ELSEWHERE,
                Severity.ERROR,
                f"has the ciphertext of {source}, which was sealed for {scope}. The controller "
                f"cannot open it for {_scope(body)}, so it writes no Secret.",
                "Seal the values again with `kubeseal`, under the new name and namespace.",
            )


def _sealed_in_base(result: ClusterResult) -> dict[str, dict[str, Key]]:
    """Map each ciphertext to the SealedSecrets that have it, by their scopes."""
    found: dict[str, dict[str, Key]] = defaultdict(dict)
    for key in result.base.owners:
        if key.id.group_kind == SEALED_SECRET:
            body = result.base.body(key)
            for ciphertext in _ciphertexts(body):
                found[ciphertext][_scope(body)] = key
    return found


def _ciphertexts(body: Body) -> list[str]:
    return [str(text) for text in mapping_at(body, "spec", "encryptedData").values() if text]


def _scope(body: Body) -> str:
    """Mirrors EncryptionLabel, which is part of what is encrypted."""
    name, notes = object_id(body), annotations(body)
    if notes.get(_SCOPE + "cluster-wide") == "true":
        return "the whole cluster"
    if notes.get(_SCOPE + "namespace-wide") == "true":
        return f"namespace {name.namespace}"
    return f"{name.namespace}/{name.name}"
